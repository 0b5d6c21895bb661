// The smooth part of an image's brightness.
#pragma once

#include "defects/cells.hpp"

namespace texgeo {

/// Gives the light at each cell, from planes of its sum of grey values and its number of pixels.
/// It is a local linear regression in a binomial window of 9×9 cells, corrected once for curvature.
Cells estimate_light(Cells sums);

}  // namespace texgeo
