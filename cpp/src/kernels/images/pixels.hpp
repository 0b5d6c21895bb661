// Reading an image of any type and layout.
#pragma once

#include "kernels/images/moments.hpp"
#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// Of the values that are not NaN. With none, low is +∞ and high is −∞.
struct Summary {
  double low, high, sum;
  Index count;
};

struct PixelKernels {
  /// Writes the grey values of `count` pixels, from pixel `first` in row-major order, with NaN for
  /// those left out.
  void (*read)(const Image& image, Index first, Index count, double* grey);
  Summary (*summarize)(const double* values, Index count);
  /// Moves the values below `low` or above `high` to the front, and returns their number.
  Index (*keep_outside)(double* values, Index count, double low, double high);
  /// Writes (values − centre) · gain, and returns their moments, NaN aside.
  MomentSums (*rescale)(const double* values, Index count, double centre, double gain, float* out);
  MomentSums (*rescale_doubles)(const double* values, Index count, double centre, double gain,
                                double* out);
};

TEXGEO_KERNELS(PixelKernels, pixel)

}  // namespace texgeo
