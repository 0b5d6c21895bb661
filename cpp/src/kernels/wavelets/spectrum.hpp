// Functions of symmetric positive definite matrices, through their eigenvalues.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

enum class SpectralFunction : std::uint8_t { log, sqrt, inverse_sqrt };

/// f(W M W) for `count` matrices M that are `step` apart. All are p × p and row-major.
struct SpectralJob {
  SpectralFunction function;
  Index p;
  const double* matrices;
  Index step, count;
  /// The symmetric W of each matrix, or null for the identity.
  const double* const* whitenings;
  /// Receives count × p × p values.
  double* results;
  /// About the relative error of the results.
  double tolerance = 1e-9;
};

constexpr Index spectral_scratch(Index p) { return p * p * 3 * 8; }

struct SpectrumKernels {
  /// Returns false if a matrix is not finite or is clearly not positive definite.
  bool (*apply)(const SpectralJob& job, double* scratch);
};

TEXGEO_KERNELS(SpectrumKernels, spectrum)

}  // namespace texgeo
