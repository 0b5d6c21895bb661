// Sums over a sample of magnitudes, in which 0 marks a value that is left out.
#pragma once

#include "kernels/images/moments.hpp"
#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// The length of each array that the fitting kernels read is a multiple of this.
inline constexpr Index sample_padding = 64;

/// Of the finite values.
struct SampleRange {
  /// The least value, or 0 if none is negative.
  double lowest;
  /// Of the magnitudes above 0.
  double smallest, largest;
};

struct LogMoments {
  MomentSums moments;
  double largest;
};

/// Σ zᵏ exp(power · z) for k from 0 to 3.
struct PowerSums {
  double of[4];
};

struct SampleKernels {
  /// Writes |x| / unit, or 0 where x is not finite or that is at most `least`.
  SampleRange (*narrow)(const double* values, Index count, double unit, double least, float* out);
  /// Of |x|.
  MomentSums (*moments)(const float* values, Index count);
  /// Replaces each x by ln|x|. What is left out becomes a large negative number.
  LogMoments (*take_logs)(float* values, Index count);
  /// With z = log − shift.
  PowerSums (*power_sums)(const float* logs, Index count, float power, float shift);
};

TEXGEO_KERNELS(SampleKernels, sample)

}  // namespace texgeo
