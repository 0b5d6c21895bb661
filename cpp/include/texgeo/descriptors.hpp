// Two parts of a recipe on their own, and the local descriptors.
//
// The derivative and local descriptors read 8 derivative channels at each of 3 scales of an
// undecimated binomial wavelet frame: the slopes along 4 directions, the positive and negative
// Laplacian, and the 2 saddles. A channel is the square root of a magnitude. A covariance is given
// by the upper triangle of its logarithm.
#pragma once

#include <vector>

#include "texgeo/image.hpp"
#include "texgeo/local.hpp"
#include "texgeo/recipes.hpp"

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

/// Writes 0 for each pixel that the image leaves out, else 1.
void valid_pixels(const Image& image, std::span<std::uint8_t> valid);

}  // namespace texgeo
