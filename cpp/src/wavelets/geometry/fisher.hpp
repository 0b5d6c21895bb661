// The Fisher information of the shape laws.
#pragma once

#include <Eigen/Core>

#include "texgeo/signatures.hpp"

namespace texgeo {

/// In the coordinates (ln scale, ln shape). The unit-mean Weibull law has no free scale, and gets
/// 1 there.
Eigen::Matrix2d shape_information(Family family, double shape);

}  // namespace texgeo
