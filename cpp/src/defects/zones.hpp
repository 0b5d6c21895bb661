// How far each cell is from the edges of an image and from its gaps.
#pragma once

#include "defects/cells.hpp"
#include "texgeo/defects.hpp"

namespace texgeo {

/// Marks a cell with no valid pixel.
inline constexpr std::uint8_t no_zone = 255;

/// Gives the zones of cells of 4, 8 and 16 pixels, from the number of valid pixels in the smallest.
std::array<std::vector<std::uint8_t>, 3> find_zones(const Cells& counts);

}  // namespace texgeo
