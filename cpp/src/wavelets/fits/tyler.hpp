// Tyler's fixed point for vectors in working memory.
#pragma once

#include <vector>

#include "kernels/wavelets/scatter.hpp"

namespace texgeo {

/// For signatures, whose parameters are then good to 1e-3.
inline constexpr double signature_tolerance = 3e-4;

struct TylerFit {
  /// Row-major, on the scale of the norms that the last sweep left. Empty if no vector counts.
  std::vector<double> scatter;
  /// The largest ratio of a component's variance to its variance given the others. It is infinite
  /// if the vectors lie in a subspace, or so nearly that the scatter was regularised.
  double inflation = 1;
  /// Besides the one for the sample covariance.
  int sweeps = 0;
  /// If false, the scatter is the sample covariance of the vectors that are not zero.
  bool settled = true;
};

struct TylerOptions {
  /// Bounds the estimated error, as a Frobenius norm in whitened coordinates.
  double tolerance = signature_tolerance;
  /// Saves sweeps where the fixed point exists, and changes where the iteration ends otherwise.
  bool accelerate = false;
  /// Lets an iteration that stalls end unsettled.
  bool may_give_up = false;
};

/// Threads share the parts.
template <class T>
TylerFit estimate_tyler(std::span<const Vectors<T>> parts, const TylerOptions& options);

template <class T>
const ScatterFunctions<T>& scatter_functions() {
  if constexpr (std::is_same_v<T, float>) {
    return scatter_kernels().floats;
  } else {
    return scatter_kernels().doubles;
  }
}

}  // namespace texgeo
