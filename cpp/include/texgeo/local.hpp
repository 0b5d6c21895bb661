// Descriptors of the texture around each place in an image.
#pragma once

#include "texgeo/image.hpp"

namespace texgeo {

/// Local descriptors are for square cells of this side.
inline constexpr Index cell_side = 4;
/// A cell's descriptor depends on pixels at most this far from the cell.
inline constexpr Index cell_reach = 28;
inline constexpr Index max_bands = 32;

/// Values are read as (value − centre) / spread.
struct ValueScale {
  double centre = 0, spread = 1;
};

/// The local mean, the logarithms of the channels' means, the covariances of the 3×3 neighbourhood
/// and of the pixel with each of the 2 finest scales, and a mean and a log variance for each band.
constexpr Index local_size(Index bands) { return 1 + 24 + 3 * 45 + 2 * bands; }

/// Writes local_size(bands) values for each cell, by rows, from a Gaussian window of deviation 3
/// pixels. `scales` has one for grey values, then one for each band to describe: the first of up to
/// 4 channels, or evenly spaced ones of more. A cell gives NaN if its window holds no pixel, or if
/// `wanted` is given and holds 0 for it.
void local_descriptors(const Image& image, std::span<const ValueScale> scales,
                       std::span<float> cells, std::span<const std::uint8_t> wanted = {});

}  // namespace texgeo
