// Descriptors of the texture around each place in an image: for cells, and for single pixels.
#pragma once

#include "texgeo/image.hpp"

namespace texgeo {

/// Local descriptors are for square cells of this side.
inline constexpr Index cell_side = 4;
/// A cell's descriptor depends on pixels at most this far from the cell.
inline constexpr Index cell_reach = 28;
/// A pixel's features, and the label that they give, depend on pixels at most this far away.
inline constexpr Index pixel_reach = 28;
inline constexpr Index max_bands = 32;

/// Values are read as (value − centre) / spread.
struct ValueScale {
  double centre = 0, spread = 1;
};

/// The local mean, the logarithms of the means of 24 derivative channels, the covariances of the
/// 3×3 neighbourhood and of the pixel with each of the 2 finest scales, and a mean and a log
/// variance for each band.
constexpr Index local_size(Index bands) { return 1 + 24 + 3 * 45 + 2 * bands; }

/// Writes local_size(bands) values for each cell, by rows, from a Gaussian window of deviation 3
/// pixels. `scales` has one for grey values, then one for each band to describe: all of the
/// image's, evenly spaced ones if it has more, or none. A cell gives NaN if its window holds no
/// pixel, or if `wanted` is given and holds 0 for it.
void local_descriptors(const Image& image, std::span<const ValueScale> scales,
                       std::span<float> cells, std::span<const std::uint8_t> wanted = {});

/// Of the grey values: the Hessian's eigenvalues and the gradient's length at deviations of 1, 2.2
/// and 4.6 pixels, the widest blur, and the local contrast at the first two. Then each band, or
/// else the grey value, as it is and at the first two.
constexpr Index pixel_feature_count(Index bands) { return 12 + 3 * (bands > 0 ? bands : 1); }

/// Writes pixel_feature_count(bands) values for each of `pixels`, which are row · cols + col.
/// `scales` is as above, but if the image has more bands, each takes the mean of a run of them.
/// A pixel that is left out gives NaN.
void pixel_features(const Image& image, std::span<const ValueScale> scales,
                    std::span<const Index> pixels, std::span<float> features);

}  // namespace texgeo
