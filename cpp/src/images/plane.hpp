// A grey image in working memory.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/buffer.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// The most pixels of an image that is copied into a Plane.
inline constexpr Index max_plane_pixels = Index{1} << 30;

template <class T>
struct Plane {
  /// Zeros after the last row, so that a vector may start at any pixel.
  static constexpr Index slack = 16;

  Plane(Index rows, Index cols) : rows(rows), cols(cols), values(rows * cols + slack) {
    std::fill_n(values.data() + rows * cols, slack, 0);
  }

  Index rows, cols;
  Buffer<T> values;
  /// Set by standardize: the mean and the deviation that the values had.
  double mean = 0, deviation = 0;
  /// Whether some values are NaN.
  bool has_gaps = false;
  /// Set by fill_gaps: 0 where a value was made up. Empty when none was.
  std::vector<std::uint8_t> valid;
};

/// The plane as an image, whose mask leaves out the values that were made up.
inline Image view(const Plane<float>& plane) {
  Image image = view(plane.values.data(), plane.rows, plane.cols);
  if (!plane.valid.empty()) image.mask = plane.valid.data();
  return image;
}

/// Refuses what check_images does, volumes, and images outside the sizes that a Plane can take.
void check_planes(Images images, Index least_rows = 1, Index least_cols = 1);

/// The grey values, with NaN for those left out. Without `keep_offset` a typical value is taken
/// from all, which saves the digits of a faint texture.
template <class T>
Plane<T> read_plane(const Image& image, bool keep_offset = true);

/// The grey values at mean 0 and deviation 1, with NaN for those left out. A constant image
/// gives zeros.
Plane<float> standardize(const Image& image, FlatAreas flat_areas);

/// Replaces each NaN by its mirror image across the nearest edge of its gap, along its row or its
/// column. Filtering a rectangle within a gap then equals filtering it alone, with symmetric
/// borders.
template <class T>
void fill_gaps(Plane<T>& plane);

/// How interpolate_gaps weighs the 8 neighbours of a gap.
struct Interpolation {
  /// By rows. The middle one has no use.
  std::array<float, 9> weights{1, 1, 1, 1, 0, 1, 1, 1, 1};
  /// A gap with fewer given neighbours stays NaN.
  int least_neighbours = 1;
  /// Gaps this near the plane's edge stay NaN.
  Index border = 0;
};

/// For the gaps that are mostly surrounded.
inline constexpr Interpolation scattered_gaps{
    .weights = {1, 4, 1, 4, 0, 4, 1, 4, 1}, .least_neighbours = 4, .border = 1};

/// Replaces each NaN at the edge of a gap by the mean of its given neighbours. Unlike fill_gaps,
/// this reads nothing far away.
void interpolate_gaps(Plane<float>& plane, Interpolation rule);

/// The index in [0, size) that `index` has on an axis mirrored at both ends.
inline Index mirror(Index index, Index size) {
  if (index >= 0 && index < size) return index;
  index = (index < 0 ? -1 - index : index) % (2 * size);
  return std::min(index, 2 * size - 1 - index);
}

}  // namespace texgeo
