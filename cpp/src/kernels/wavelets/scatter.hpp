// One sweep of Tyler's iteration.
#pragma once

#include "kernels/wavelets/samples.hpp"

namespace texgeo {

/// Vectors whose components lie in overlapping or separate planes: component k of vector i is
/// data[i + (k / cols) · stride + k % cols].
template <class T>
struct Vectors {
  const T* data;
  Index stride, cols, dimension;
  /// A multiple of sample_padding.
  Index count;
  /// One for each vector; 0 leaves it out. A sweep replaces the others by |Wx|².
  T* norms;
};

/// The values of scratch that a sweep needs.
constexpr Index sweep_scratch(Index dimension) { return (dimension + 3) * (8 * dimension + 1024); }

template <class T>
struct ScatterFunctions {
  /// Writes the lower triangle of Σ y yᵀ/|y|² with y = Wx, for the lower-triangular `whitening` W.
  /// Without W it writes that of Σ x xᵀ. Both matrices are square and row-major.
  void (*sweep)(const Vectors<T>& vectors, const T* whitening, T* scratch, double* scatter);
  /// Lays `count` rows of `dimension` values out as planes `stride` apart, divided by `unit`, and
  /// sets their norms. It leaves out rows that hold NaN or are negligible, and shortens huge ones.
  void (*spread)(const double* rows, Index count, Index dimension, double unit, T* planes,
                 Index stride, T* norms);
};

struct ScatterKernels {
  ScatterFunctions<float> floats;
  ScatterFunctions<double> doubles;
};

TEXGEO_KERNELS(ScatterKernels, scatter)

}  // namespace texgeo
