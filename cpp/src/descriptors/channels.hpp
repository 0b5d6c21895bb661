// The planes of values whose covariances describe a part of an image.
#pragma once

#include "images/plane.hpp"

namespace texgeo {

/// A rectangle, which may pass the image's edges. Its width is a multiple of derivative_padding.
struct Patch {
  Index top, left, rows, cols;

  [[nodiscard]] Index area() const { return rows * cols; }
};

/// A channel depends on pixels at most this far away.
inline constexpr Index derivative_reach = 9;

/// Copies a patch of `plane`, mirrored at the edges.
void copy_patch(const Plane<float>& plane, const Patch& patch, float* values);

/// Writes 1 for each pixel of the patch that is inside the image and valid, else 0.
void mark_patch(const Plane<float>& plane, const Patch& patch, float* weights);

/// Writes the derivative channels of a patch, `step` apart.
void derive_patch(const Plane<float>& plane, const Patch& patch, float* channels, Index step);

/// Filters rows and columns with `taps`, which are `spacing` apart. `from` and `to` point to the
/// first of rows × cols results, in arrays with rows `stride` apart and a margin for the taps.
void smooth(const float* from, std::span<const float> taps, Index spacing, Index rows, Index cols,
            Index stride, float* to);

}  // namespace texgeo
