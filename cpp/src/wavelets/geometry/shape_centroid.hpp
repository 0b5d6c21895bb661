// The centroid of generalized Gaussian or unit-mean Weibull laws.
#pragma once

#include "texgeo/signatures.hpp"

namespace texgeo {

struct ShapeCentroid {
  ScaleShape law;
  double mean_divergence;
};

/// `laws` has at least one member. The scales of Weibull laws are ignored.
ShapeCentroid shape_centroid(Family family, std::span<const ScaleShape> laws);

}  // namespace texgeo
