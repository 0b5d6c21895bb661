// Generalized Gaussian and Weibull fits of samples in working memory.
#pragma once

#include "kernels/wavelets/samples.hpp"
#include "texgeo/fits.hpp"

namespace texgeo {

/// A sample in parts that threads can share. Each is padded to sample_padding; zeros are left out.
using SampleParts = std::span<const std::span<float>>;

// All give NaN for an empty sample. The likelihood fits overwrite the sample.
ScaleShape match_ggd(const MomentSums& magnitudes);
/// Given the sample's `size` with its zeros, the likelihood counts them if they are rare enough to
/// be small values that were rounded.
ScaleShape estimate_ggd(SampleParts parts, GgdMethod method, double size = 0);
ScaleShape estimate_weibull(SampleParts parts);

}  // namespace texgeo
