// The stationary wavelet transform.
#pragma once

#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

/// Decomposition filters of one even length, as PyWavelets lists them (dec_lo, dec_hi).
struct Wavelet {
  std::vector<double> lowpass, highpass;
};

/// The Daubechies wavelet with four vanishing moments.
Wavelet db4();

enum class Boundary : std::uint8_t {
  symmetric,  ///< the image is mirrored at its edges, repeating the edge pixel
  periodic,
};

inline constexpr Index max_wavelet_levels = 12;
inline constexpr Index max_filter_length = 256;

struct Transform {
  Wavelet wavelet = db4();
  Index levels = 2;
  Boundary boundary = Boundary::symmetric;
};

/// The number of values that swt2 writes: 3 · levels for each pixel.
Index swt2_size(Images images, const Transform& transform);

/// Writes the detail subbands of images of one size, as [image][subband][row][column]: finest
/// level first, each level horizontal, vertical, diagonal. Pixels that are left out give NaN, and
/// count as their mirror image for their neighbours.
void swt2(Images images, const Transform& transform, std::span<float> subbands);
void swt2(Images images, const Transform& transform, std::span<double> subbands);

}  // namespace texgeo
