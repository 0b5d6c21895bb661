// Reading an image of any type and layout.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// Of the values that are not NaN. With none, low is +∞ and high is −∞.
struct Summary {
  double low, high, sum;
  Index count;
};

struct Sums {
  double first, second;
};

struct PixelKernels {
  /// Writes the grey values of `count` pixels, from pixel `first` in row-major order, with NaN for
  /// those left out.
  void (*read)(const Image& image, Index first, Index count, double* grey);
  Summary (*summarize)(const double* values, Index count);
  /// Writes (values − centre) · gain, and returns the sums of them and their squares, NaN aside.
  Sums (*rescale)(const double* values, Index count, double centre, double gain, float* out);
};

TEXGEO_KERNELS(PixelKernels, pixel)

}  // namespace texgeo
