// Covariances as vectors: the tangent space at the identity.
#pragma once

#include "runtime/buffer.hpp"
#include "wavelets/geometry/blocks.hpp"

namespace texgeo {

/// Added to each variance, so that stripes and flat areas have a logarithm.
inline constexpr double least_variance = 1e-4;

/// How closely to take the logarithm of a matrix that was summed in single precision.
inline constexpr double single_tolerance = 1e-6;

/// Writes the upper triangle of the logarithm of each p × p matrix, `step` values apart.
template <class T>
void write_logarithms(const double* matrices, Index p, Index count, T* vectors, Index step,
                      double tolerance = 1e-9) {
  const Buffer<double> logs(count * p * p);
  apply_spectral(
      {SpectralFunction::log, p, matrices, p * p, count, nullptr, logs.data(), tolerance});
  for (Index i = 0; i < count; ++i) {
    T* out = vectors + i * step;
    for (Index row = 0; row < p; ++row) {
      for (Index col = row; col < p; ++col) *out++ = static_cast<T>(logs[(i * p + row) * p + col]);
    }
  }
}

}  // namespace texgeo
