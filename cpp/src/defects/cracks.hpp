// Follows faint lines from cell to cell.
#pragma once

#include "defects/cells.hpp"

namespace texgeo {

/// Turns the cells of SurfaceFeature::lines into those of thin_cracks, at any resolution.
Cells follow_cracks(const Cells& lines);

}  // namespace texgeo
