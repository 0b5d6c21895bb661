// The filters behind the cell vectors, on a block of pixels that stays in the cache.
#pragma once

#include <span>

#include "defects/cells.hpp"
#include "descriptors/channels.hpp"

namespace texgeo {

inline constexpr Index block_side = 64;
inline constexpr Index magnitudes = 24, grain_filters = 8, line_directions = 8;

/// Filters one block of a plane, and writes its cells into grids for the whole plane.
class Block {
 public:
  Block(const Plane<float>& plane, Index top, Index left);

  /// The sums over valid pixels of the derivatives' magnitudes, of the values, and of 1.
  void sum_texture(Cells& sums) const;
  /// The sums over valid pixels of the squares of the 3×3 filters, and of 1.
  void sum_grain(Cells& sums) const;
  /// The greatest and the least response in each direction.
  void find_lines(Cells& extremes) const;
  void find_spots(Cells& extremes) const;

 private:
  [[nodiscard]] Index cell_count() const;
  /// These write response_. `from` has rows stride_ apart.
  void filter(const float* from, std::span<const Index> offsets, std::span<const float> taps) const;
  void filter_neighbours(const std::array<float, 9>& taps) const;
  void put_sums(const float* a, const float* b, Cells& cells, Index k) const;
  void put_extremes(Cells& cells, Index k) const;
  void put(const float* values, Cells& cells, Index k) const;

  const Plane<float>& plane_;
  Patch patch_;
  /// Of pixels_, which has a margin.
  Index stride_;
  Buffer<float> pixels_, weights_, response_, cells_;
};

}  // namespace texgeo
