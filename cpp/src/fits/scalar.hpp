// Generalized Gaussian and Weibull fits of samples in working memory.
#pragma once

#include "kernels/samples.hpp"
#include "texgeo/fits.hpp"

namespace texgeo {

/// A sample in parts that threads can share. Each is padded to sample_padding; zeros are left out.
using SampleParts = std::span<const std::span<float>>;

inline Moments operator+(const Moments& a, const Moments& b) {
  return {a.count + b.count, a.first + b.first, a.second + b.second};
}

// All give NaN for an empty sample. The likelihood fits overwrite the sample.
ScaleShape match_ggd(const Moments& magnitudes);
ScaleShape estimate_ggd(SampleParts parts, GgdMethod method);
ScaleShape estimate_weibull(SampleParts parts);

}  // namespace texgeo
