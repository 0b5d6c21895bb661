// A pair of filters along one axis.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// Output (row, col) is the sum over k of weight[k] · input[row · input_stride + col + offsets[k]].
template <class T>
struct FilterJob {
  const T* input;
  Index input_stride;
  const Index* offsets;
  const T *lowpass, *highpass;
  Index taps;
  Index rows, cols;
  /// Either may be null.
  T *low, *high;
  Index output_stride;
  /// Outputs no larger than this become 0.
  T noise;
};

struct FilterKernels {
  void (*floats)(const FilterJob<float>&);
  void (*doubles)(const FilterJob<double>&);
};

TEXGEO_KERNELS(FilterKernels, filter)

}  // namespace texgeo
