#include "kernels/pairs.hpp"

#include "kernels/level_vectors.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr int code_block = 2048;

// A piece of one row of a stretch.
struct Segment {
  Index slice, row, col;
  Index start, count;  // within the stretch
};

template <class Visit>
void for_each_segment(const Stretch& stretch, const Visit& visit) {
  const Index rows = stretch.image->rows, cols = stretch.image->cols;
  Segment at{stretch.first / cols / rows, stretch.first / cols % rows, stretch.first % cols, 0, 0};
  for (; at.start < stretch.count; at.start += at.count) {
    at.count = min(min(cols - at.col, stretch.count - at.start), Index{code_block});
    visit(at);
    if ((at.col += at.count) < cols) continue;
    at.col = 0;
    if (++at.row < rows) continue;
    at.row = 0;
    ++at.slice;
  }
}

// The pixels of a segment whose partner lies inside the image.
struct Inside {
  Index begin, count;
};

inline Inside inside(const Image& image, const Segment& at, const Offset& offset) {
  const Index slice = at.slice - offset.slice, row = at.row - offset.row;
  if (slice < 0 || slice >= image.slices || row < 0 || row >= image.rows) return {0, 0};
  const Index begin = min(max(offset.col - at.col, Index{0}), at.count);
  return {begin, max(min(image.cols + offset.col - at.col, at.count) - begin, Index{0})};
}

// Gathers the cells that vector code works out, and increments them in long scalar loops.
template <class Code, class Count>
class Increments {
 public:
  explicit Increments(Count* table) : table_(table) {}

  /// Where to write the next cells: at most code_block, and one vector of slack.
  Code* end() { return codes_ + size_; }

  void commit(Index count) {
    // Flat and masked areas would make each increment wait for the one before.
    if (count >= 32 && all_equal(end(), count)) {
      table_[*end()] += static_cast<Count>(count);
    } else if ((size_ += count) >= code_block) {
      flush();
    }
  }

  // Neighbours often share a cell, so distant parts of the list take turns.
  void flush() {
    constexpr int parts = 8;
    Count* __restrict table = table_;
    const Code* __restrict codes = codes_;
    const Index part = size_ / parts;
    for (Index i = 0; i < part; ++i) {
#pragma GCC unroll 8
      for (int p = 0; p < parts; ++p) ++table[codes[p * part + i]];
    }
    for (Index i = part * parts; i < size_; ++i) ++table[codes[i]];
    size_ = 0;
  }

 private:
  static bool all_equal(const Code* codes, Index count) {
    if ((codes[0] ^ codes[count / 2]) | (codes[0] ^ codes[count - 1])) return false;
    Code difference = 0;
    for (Index i = 0; i < count; ++i) difference |= codes[i] ^ codes[0];
    return difference == 0;
  }

  Count* table_;
  Index size_ = 0;
  Code codes_[2 * code_block + level_slack];
};

template <class Count>
void count_pairs(const Stretch& stretch, const Partners<Count>& partners) {
  using Code = std::uint32_t;
  using V = Vec<Code>;
  const auto levels = static_cast<Code>(stretch.levels);
  const V lane = lane_numbers<V>();
  Increments<Code, Count> increments(partners.matrix);
  V left_out{};  // these pairs go to cell 0, and are taken off at the end
  for_each_segment(stretch, [&](const Segment& at) {
    const auto [begin, count] = inside(*stretch.image, at, partners.offset);
    const Level* firsts = partners.values + at.start + begin;
    const Level* seconds = stretch.values + at.start + begin;
    Code* codes = increments.end();
    for (Index i = 0; i < count; i += lanes<Code>) {
      const V first = load_levels<Code>(firsts + i), second = load_levels<Code>(seconds + i);
      const auto kept = max(first, second) < levels;
      store(codes + i, kept ? first * levels + second : V{});
      left_out += kept ? V{} : lane < static_cast<Code>(count - i) ? V{} + 1 : V{};
    }
    increments.commit(count);
  });
  increments.flush();
  partners.matrix[0] -= sum(left_out);
}

// Adds the two-way sums of the triples to the matrices, and clears the table.
template <class Count>
void sum_triples(std::uint16_t* table, int levels, const Partners<Count>* two) {
  using V = Vec<std::uint16_t>;
  constexpr int width = max_triple_levels;
  alignas(vector_bytes) std::uint16_t sums[2][(width + 1) * width] = {};
  for (int a = 0; a <= levels; ++a) {
    for (int c = 0; c < width; c += lanes_of<V>) {
      V over_b{};
      for (int b = 0; b <= levels; ++b) {
        std::uint16_t* cells = table + (a * (levels + 1) + b) * width + c;
        const V counts = load(cells);
        store(cells, V{});
        over_b += counts;
        store(sums[1] + b * width + c, load(sums[1] + b * width + c) + counts);
      }
      store(sums[0] + a * width + c, over_b);
    }
  }
  for (int k = 0; k < 2; ++k) {
    for (int a = 0; a < levels; ++a) {
      Count* __restrict row = two[k].matrix + a * levels;
      for (int copy = 0; copy + levels <= width; copy += levels) {
        for (int c = 0; c < levels; ++c) row[c] += sums[k][a * width + copy + c];
      }
    }
  }
}

template <class Count>
void count_triples(const Stretch& stretch, const Partners<Count>* two, std::uint16_t* table) {
  using Code = std::uint16_t;
  using V = Vec<Code>;
  const auto levels = static_cast<Code>(stretch.levels);
  const V lane = lane_numbers<V>(), none = V{} + levels;
  // With few levels a row of the table has room for several copies, which neighbours use in turn.
  const V copy = lane % static_cast<Code>(max_triple_levels / levels) * levels;
  const auto row_of = [&](V a, V b) {
    return (a * static_cast<Code>(levels + 1) + b) * Code{max_triple_levels};
  };
  const V unused = row_of(none, none) + lane;
  Increments<Code, std::uint16_t> increments(table);
  for_each_segment(stretch, [&](const Segment& at) {
    const Inside ranges[] = {inside(*stretch.image, at, two[0].offset),
                             inside(*stretch.image, at, two[1].offset)};
    const Level* firsts[] = {two[0].values + at.start, two[1].values + at.start};
    const Level* seconds = stretch.values + at.start;
    const Index count = at.count;
    Code* codes = increments.end();
    V position = lane;
    for (Index i = 0; i < count; i += lanes<Code>, position += Code{lanes<Code>}) {
      const auto partner = [&](int k) {
        const V along = position - static_cast<Code>(ranges[k].begin);
        return along < static_cast<Code>(ranges[k].count) ? load(firsts[k] + i) : none;
      };
      const V second = load(seconds + i);
      store(codes + i, second < none ? row_of(partner(0), partner(1)) + second + copy : unused);
    }
    increments.commit(count);
  });
  increments.flush();
  sum_triples(table, levels, two);
}

}  // namespace

const PairKernels pair{{count_pairs, count_triples}, {count_pairs, count_triples}};

}  // namespace texgeo::TEXGEO_ISA
