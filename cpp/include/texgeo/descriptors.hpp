// The vectors on which the default classifier and the segmenter decide.
//
// Both read 8 derivative channels at each of 3 scales of an undecimated binomial wavelet frame:
// the slopes along 4 directions, the positive and negative Laplacian, and the 2 saddles. A channel
// is the square root of a magnitude. A covariance is given by the upper triangle of its logarithm.
#pragma once

#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

inline constexpr Index derivative_channels = 24;

/// The logarithms of the channels' means, then the covariance of the pixel and of each channel
/// over its mean.
inline constexpr Index derivative_size = derivative_channels + 25 * 26 / 2;

/// Gives derivative_size values for each image, which is first brought to mean 0 and deviation 1.
std::vector<double> derivative_descriptors(Images images);

inline constexpr Index colour_size = 10;

/// Gives colour_size values for each image: the covariance of brightness and two colour
/// differences, and the size and direction of the mean differences, all relative to the contrast.
/// More than 4 channels are averaged in thirds. An image without colour gives NaN.
std::vector<double> colour_descriptors(Images images);

/// Gives each image a mask without its rare, isolated hot pixels and without any black or white
/// frame. The mask is empty if there are none.
std::vector<std::vector<std::uint8_t>> usable_pixels(Images images);

/// Writes 0 for each pixel that the image leaves out, else 1.
void valid_pixels(const Image& image, std::span<std::uint8_t> valid);

/// Writes the grey values as the descriptors read them: at mean 0 and deviation 1, with mirrored
/// neighbours in place of pixels that are left out or flat. `valid` gets 0 for those, else 1.
void standard_pixels(const Image& image, std::span<float> values, std::span<std::uint8_t> valid);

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
constexpr Index local_size(Index bands) { return 1 + derivative_channels + 3 * 45 + 2 * bands; }

/// Writes local_size(bands) values for each cell, by rows, from a Gaussian window of deviation 3
/// pixels. `scales` has one for grey values, then one for each band to describe: the first of up to
/// 4 channels, or evenly spaced ones of more. A cell gives NaN if its window holds no pixel, or if
/// `wanted` is given and holds 0 for it.
void local_descriptors(const Image& image, std::span<const ValueScale> scales,
                       std::span<float> cells, std::span<const std::uint8_t> wanted = {});

}  // namespace texgeo
