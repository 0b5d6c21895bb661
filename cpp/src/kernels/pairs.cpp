#include "kernels/pairs.hpp"

#include "kernels/level_vectors.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// Neighbours often share a cell, so distant parts of the list take turns.
template <class Code, class Count>
[[gnu::noinline]] void increment(const Code* __restrict codes, Index count,
                                 Count* __restrict table) {
  constexpr int parts = 8;
  const Index part = count / parts;
  for (const Code* end = codes + part; codes < end; ++codes) {
#pragma GCC unroll 8
    for (int p = 0; p < parts; ++p) ++table[codes[p * part]];
  }
}

// Increments the cells that encode(i) gives for the vector of pairs from i on. A lane of all ones
// is left out.
//
// In flat and masked areas each increment would wait for the one before. So each lane counts its
// commonest cell in a register, and sends those pairs to a spare cell that is put right afterwards.
template <class Code, class Count, class Encode>
void count_cells(Index count, Count* table, Index cells, const Encode& encode) {
  using V = Vec<Code>;
  constexpr Index block = 4096, step = lanes<Code>;
  const V none = ~V{},
          spare = min(lane_numbers<V>(), V{} + static_cast<Code>(min(cells, step) - 1));
  alignas(vector_bytes) Code codes[block];
  V diverted{};
  for (Index start = 0; start < count; start += block) {
    const Index size = min(block, count - start);
    const auto sample = [&](Index sixths) {
      return encode(start + size / step * sixths / 6 * step);
    };
    const V vote = sample(1) == sample(5) ? sample(1) : sample(3);
    const V common = vote == none ? spare : vote;
    V hits{};
    for (Index i = 0; i < size; i += step) {
      const V code = encode(start + i), kept = code == common ? none : code;
      hits = code == common ? hits + 1 : hits;
      diverted = kept == none ? diverted + 1 : diverted;
      store(codes + i, kept == none ? spare : kept);
    }
    increment(codes, size, table);
    for (int lane = 0; lane < step; ++lane) table[common[lane]] += hits[lane];
  }
  for (int lane = 0; lane < step; ++lane) table[spare[lane]] -= diverted[lane];
}

template <class Count>
void count_pairs(const Stretch& stretch, const Partners<Count>& partners) {
  const auto count = [&]<class Code>(Code levels) {
    using V = Vec<Code>;
    count_cells<Code>(stretch.count, partners.matrix, levels * levels,
                      [=, firsts = partners.firsts, seconds = stretch.seconds](Index i) {
                        const V a = load_levels<Code>(firsts + i);
                        const V b = load_levels<Code>(seconds + i);
                        return max(a, b) < levels ? a * levels + b : ~V{};
                      });
  };
  stretch.levels < 256 ? count(static_cast<std::uint16_t>(stretch.levels))
                       : count(static_cast<std::uint32_t>(stretch.levels));
}

// Adds to each matrix what the sums over the other partner have gained.
template <class Count>
void sum_triples(Triples& triples, int levels, Count* one, Count* other) {
  using V = Vec<std::uint16_t>;
  constexpr int width = Triples::width, together = 4;
  alignas(vector_bytes) std::uint16_t sums[2][Triples::planes * width];
  for (int c = 0; c < width; c += lanes_of<V>) {
    for (int a = 0; a <= levels; a += together) {
      V over_b[together] = {};
      for (int b = 0; b <= levels; ++b) {
        V over_a = a == 0 ? V{} : load(sums[1] + b * width + c);
#pragma GCC unroll 4
        for (int k = 0; k < together; ++k) {
          const V cells = load(triples.cells + ((a + k) * Triples::side + b) * width + c);
          over_b[k] += in_register(cells);
          over_a += cells;
        }
        store(sums[1] + b * width + c, over_a);
      }
      for (int k = 0; k < together; ++k) store(sums[0] + (a + k) * width + c, over_b[k]);
    }
  }
  for (int k = 0; k < 2; ++k) {
    for (int i = 0; i < levels * width; i += lanes_of<V>) {
      const V now = load(sums[k] + i);
      store(sums[k] + i, now - load(triples.sums[k] + i));
      store(triples.sums[k] + i, now);
    }
    Count* __restrict matrix = k == 0 ? one : other;
    if (levels == width) {
      for (int i = 0; i < width * width; ++i) matrix[i] += sums[k][i];
      continue;
    }
    for (int copy = 0; copy + levels <= width; copy += levels) {
      for (int a = 0; a < levels; ++a) {
        for (int c = 0; c < levels; ++c) matrix[a * levels + c] += sums[k][a * width + copy + c];
      }
    }
  }
}

template <class Count>
void count_triples(const Stretch& stretch, const Partners<Count>& one, const Partners<Count>& other,
                   Triples& triples) {
  using Code = std::uint16_t;
  using V = Vec<Code>;
  const auto levels = static_cast<Code>(stretch.levels);
  // With few levels a row of the table has room for several copies, which neighbours use in turn.
  const auto copies = static_cast<Code>(Triples::width / levels);
  const V copy = lane_numbers<V>() % copies * levels;
  count_cells<Code>(stretch.count, triples.cells, Triples::width,
                    [=, a = one.firsts, b = other.firsts, c = stretch.seconds](Index i) {
                      const V row = load(a + i) * Code{Triples::side} + load(b + i);
                      const V second = load(c + i);
                      return second < levels ? row * Code{Triples::width} + second + copy : ~V{};
                    });
  sum_triples(triples, levels, one.matrix, other.matrix);
}

}  // namespace

const PairKernels pair{{count_pairs, count_triples}, {count_pairs, count_triples}};

}  // namespace texgeo::TEXGEO_ISA
