// The loops over the pixels and cells of one level of a Gaussian pyramid.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// What is averaged over a cell. With the gradient g = |g| z and the Hessian's traceless part
/// h = (f_xx − f_yy) + 2i f_xy as complex numbers, a turn changes only the phases.
enum CellChannel : std::uint8_t {  // NOLINT(cppcoreguidelines-use-enum-class): indexes planes
  /// |g|
  gradient_length,
  /// The positive and the negative part of the Laplacian.
  dark_blobs,
  bright_blobs,
  /// |h|
  anisotropy,
  /// The positive and the negative part of the second derivative along the level line.
  concave_contours,
  convex_contours,
  /// |Im h z̄²|, the rate at which level lines converge.
  convergence,
  /// The value itself.
  brightness,
  /// The real and imaginary parts of |g| zᵏ for k = 1, 2, 3, 4, 6 and 8, and then of h.
  first_harmonic
};

inline constexpr Index harmonics = 7;
inline constexpr Index cell_channels = first_harmonic + 2 * harmonics;

struct CellJob {
  /// The first pixel, before and after smoothing. The latter has a margin of one pixel.
  const float *pixels, *smoothed;
  /// Of the pixels. Rows hold a multiple of 16 values.
  Index stride, rows, cols;
  /// 2 or 4
  Index side;
  /// Receives a plane of cols / side means a row for each channel, `step` apart.
  float* cells;
  Index step;
};

/// Sums over the values whose mark is 1, of d = value − centre.
struct TailSums {
  float absolute, squares, cubes, low, high;
};

/// The counts are multiples of 16.
struct PyramidKernels {
  void (*average_cells)(const CellJob& job);
  /// Writes ln(value + floor).
  void (*logarithms)(const float* values, float floor, Index count, float* out);
  /// Writes |re + i im| / (length + floor), and returns Σ |re + i im|.
  float (*coherences)(const float* re, const float* im, const float* lengths, float floor,
                      Index count, float* out);
  /// Returns Σ a · b.
  float (*dot)(const float* a, const float* b, Index count);
  TailSums (*tails)(const float* values, const float* marks, float centre, Index count);
  /// Writes, as 16 planes `step` apart, the 4×4 patch that starts at each of `count` pixels, less
  /// its mean and divided by √(its sum of squares + floor).
  void (*normalize_patches)(const float* pixels, Index stride, Index count, float floor,
                            float* planes, Index step);
};

TEXGEO_KERNELS(PyramidKernels, pyramid)

}  // namespace texgeo
