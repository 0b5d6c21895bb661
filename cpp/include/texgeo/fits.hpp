// Fits of distributions. A sample is an Image: all of its pixels that are not left out.
#pragma once

#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

struct ScaleShape {
  double scale, shape;
};

/// Fitted shapes are clamped to these bounds.
inline constexpr double min_shape = 0.1;
inline constexpr double max_ggd_shape = 20;
inline constexpr double max_weibull_shape = 50;

/// The most components of a vector.
inline constexpr Index max_dimension = 256;

enum class GgdMethod : std::uint8_t { moments, maximum_likelihood };

/// Fits the density ∝ exp(−|x/scale|^shape) to each sample. Values under 1e-12 of the largest are
/// left out as zeros. A sample with nothing left gives NaN.
std::vector<ScaleShape> fit_ggd(Images samples, GgdMethod method = GgdMethod::moments);

/// Fits a Weibull law to each sample by maximum likelihood. Values under 1e-24 of the largest are
/// left out as zeros. A sample with nothing left gives NaN.
std::vector<ScaleShape> fit_weibull(Images samples);

/// Tyler's scatter matrix, with trace p, of each sample of p columns and one vector a row, as
/// [sample][p][p]. The data are not centred. `tolerance` bounds the estimated error in whitened
/// coordinates. Zero vectors and vectors with a value left out are left out; a sample with none
/// left gives the identity.
std::vector<double> fit_tyler(Images samples, double tolerance = 1e-4);

}  // namespace texgeo
