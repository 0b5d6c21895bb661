// Values on a grid of square cells.
#pragma once

#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {

/// `depth` planes with a value for each cell.
struct Cells {
  Cells() = default;
  Cells(Index rows, Index cols, Index depth)
      : rows(rows),
        cols(cols),
        depth(depth),
        step(round_up(rows * cols, 32) + 16),
        values(depth * step) {}

  [[nodiscard]] Index count() const { return rows * cols; }
  [[nodiscard]] float* plane(Index k) const { return &values[k * step]; }

  Index rows = 0, cols = 0, depth = 0;
  /// An odd number of cache lines, so that the planes do not evict each other.
  Index step = 0;
  Buffer<float> values;
};

/// Writes `count` sums of `Length` values in a row.
template <int Length>
void add_runs(const float* values, Index count, float* sums) {
  for (Index i = 0; i < count; ++i, values += Length)
    sums[i] = std::accumulate(values + 1, values + Length, values[0]);
}

/// Sums each plane over blocks of side × side cells. The side is 2 or 4.
Cells sum_blocks(const Cells& cells, Index side);

/// The last plane holds weights, and the others weighted sums. Turns those into means over a
/// binomial window of 3×3 cells, or NaN where it has no weight, and drops the weights.
void average_windows(Cells& cells);

/// How a plane goes on past the centres of its outer cells.
enum class Beyond : std::uint8_t { constant, linear };

/// Writes rows [begin, end) of the first plane enlarged `factor` times, each cut to `width` values.
/// It is bilinear between the centres of cells. The factor is even.
void enlarge(const Cells& cells, Index factor, Index begin, Index end, Index width, float* out,
             Beyond beyond = Beyond::constant);

}  // namespace texgeo
