// Saturated, padded and blank parts of an image.
#pragma once

#include "images/plane.hpp"

namespace texgeo {

/// A mask of the pixels outside flat areas, which are unions of 8×8 squares of one value.
///
/// It is empty when flat areas hold under a tenth of the `valid_count` pixels. It is also empty
/// when the rest is mostly thin, as in a drawing or a field of dots: there the flat areas are part
/// of the texture.
std::vector<std::uint8_t> textured_pixels(const Plane<float>& plane, Index valid_count);

}  // namespace texgeo
