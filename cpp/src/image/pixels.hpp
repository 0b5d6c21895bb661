// Checks and whole-image statistics.
#pragma once

#include "kernels/pixels.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

inline constexpr Index max_pixels = Index{1} << 36;
inline constexpr Index max_channels = 1024;
/// As many doubles as stay in the first-level cache between two passes.
inline constexpr Index pixel_block = 2048;

inline Index pixel_count(const Image& image) { return image.slices * image.rows * image.cols; }

/// Refuses images that are empty, null or past the limits.
void check_images(Images images);

/// The range, sum and number of the grey values that are not left out.
Summary summarize(const Image& image);

}  // namespace texgeo
