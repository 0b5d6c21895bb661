// The vectors on which the default classifier and the segmenter decide.
//
// Both read 8 derivative channels at each of 3 scales of an undecimated binomial wavelet frame:
// the slopes along 4 directions, the positive and negative Laplacian, and the 2 saddles. A channel
// is the square root of a magnitude. A covariance is given by the upper triangle of its logarithm.
#pragma once

#include <vector>

#include "texgeo/image.hpp"
#include "texgeo/local.hpp"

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

}  // namespace texgeo
