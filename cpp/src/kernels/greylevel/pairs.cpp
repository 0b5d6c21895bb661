#include "kernels/greylevel/pairs.hpp"

#include "kernels/greylevel/increment.hpp"
#include "kernels/greylevel/level_vectors.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// Adds `unit` to the cells that encode(i) gives for the vector of pairs from i on. A lane of all
// ones is left out.
//
// In flat and masked areas each increment would wait for the one before. So each lane counts its
// commonest cell in a register, and sends those pairs to a spare cell that is put right afterwards.
template <class Code, class Count, class Encode>
void count_cells(Index count, Count unit, Count* table, Index cells, const Encode& encode) {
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
    increment(codes, size, unit, table);
    for (int lane = 0; lane < step; ++lane) table[common[lane]] += unit * hits[lane];
  }
  for (int lane = 0; lane < step; ++lane) table[spare[lane]] -= unit * diverted[lane];
}

template <class Count>
void count_pairs(const Stretch& stretch, const Partners<Count>& partners) {
  const auto count = [&]<class Code>(Code levels) {
    using V = Vec<Code>;
    count_cells<Code>(stretch.count, Count{1}, partners.matrix, levels * levels,
                      [=, firsts = partners.firsts, seconds = stretch.seconds](Index i) {
                        const V a = load_levels<Code>(firsts + i);
                        const V b = load_levels<Code>(seconds + i);
                        return max(a, b) < levels ? a * levels + b : ~V{};
                      });
  };
  stretch.levels < 256 ? count(static_cast<std::uint16_t>(stretch.levels))
                       : count(static_cast<std::uint32_t>(stretch.levels));
}

using Sums = std::uint32_t[2][Triples::planes * Triples::width];

// Gives what the sums over each of the two firsts have gained since the last call.
void sum_triples(Triples& triples, int levels, Sums& sums) {
  using V = Vec<std::uint32_t>;
  constexpr Index width = Triples::width, together = 2, across = width / lanes_of<V>;
  for (Index a = 0; a <= levels; a += together) {
    V over_b[together][across] = {};
    for (Index b = 0; b <= levels; ++b) {
#pragma GCC unroll 8
      for (Index c = 0; c < across; ++c) {
        const Index at = b * width + c * lanes_of<V>;
        V over_a = a == 0 ? V{} : load(sums[1] + at);
#pragma GCC unroll 4
        for (Index k = 0; k < together; ++k) {
          const V cells = in_register(load(triples.cells + (a + k) * Triples::side * width + at));
          over_b[k][c] += cells;
          over_a += cells;
        }
        store(sums[1] + at, over_a);
      }
    }
    __builtin_memcpy(sums[0] + a * width, over_b, sizeof over_b);
  }
  for (int k = 0; k < 2; ++k) {
    for (Index i = 0; i < levels * width; i += lanes_of<V>) {
      const V now = load(sums[k] + i);
      store(sums[k] + i, now - load(triples.sums[k] + i));
      store(triples.sums[k] + i, now);
    }
  }
}

// Adds the 16 bits of each sum from bit `shift` on.
template <class Count>
void add_half(const std::uint32_t* sums, int shift, Index levels, Count* __restrict matrix) {
  constexpr Index width = Triples::width;
  const auto add = [&](Index to, Index from, Index count) {
    for (Index i = 0; i < count; ++i) matrix[to + i] += sums[from + i] >> shift & 0xFFFFU;
  };
  if (levels == width) return add(0, 0, width * width);
  for (Index copy = 0; copy + levels <= width; copy += levels) {
    for (Index a = 0; a < levels; ++a) add(a * levels, a * width + copy, levels);
  }
}

template <class Count>
void count_triples(const Stretch& stretch, const Partners<Count>* partners, int count,
                   Triples& triples) {
  using Code = std::uint16_t;
  using V = Vec<Code>;
  const auto levels = static_cast<Code>(stretch.levels);
  // With few levels a row of the table has room for several copies, which neighbours use in turn.
  const auto copies = static_cast<Code>(Triples::width / levels);
  const V copy = lane_numbers<V>() % copies * levels;
  for (int k = 0; k < count; k += 2) {
    const auto encode = [=, a = partners[k].firsts, b = partners[k + 1].firsts,
                         c = stretch.seconds](Index i) {
      const V row = load(a + i) * Code{Triples::side} + load(b + i), second = load(c + i);
      return (row * Code{Triples::width} + second + copy) | (V)(second == levels);
    };
    count_cells<Code>(stretch.count, 1U << 8 * k, triples.cells, Triples::width, encode);
  }
  alignas(vector_bytes) Sums sums;
  sum_triples(triples, levels, sums);
  for (int k = 0; k < count; ++k) add_half(sums[k % 2], k / 2 * 16, levels, partners[k].matrix);
}

}  // namespace

const PairKernels pair{{count_pairs, count_triples}, {count_pairs, count_triples}};

}  // namespace texgeo::TEXGEO_ISA
