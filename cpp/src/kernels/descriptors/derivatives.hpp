// Rectified derivatives, and sums of products over cells.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// Rows hold a multiple of this many values.
inline constexpr Index derivative_padding = 16;

struct DerivativeKernels {
  /// Writes the 8 channels of one scale, `plane` apart, from differences over `spacing` pixels.
  void (*rectify)(const float* smooth, Index stride, Index spacing, Index rows, Index cols,
                  float* channels, Index plane);
  /// Writes the sum of a · b · weights over each 4×4 cell, by rows.
  void (*sum_cells)(const float* a, const float* b, const float* weights, Index rows, Index cols,
                    float* sums);
};

TEXGEO_KERNELS(DerivativeKernels, derivative)

}  // namespace texgeo
