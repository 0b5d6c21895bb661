// An image with its lighting divided out.
#pragma once

#include "defects/cells.hpp"
#include "images/plane.hpp"
#include "texgeo/local.hpp"

namespace texgeo {

struct Reflectance {
  /// log(grey / light + ¼), with its gaps filled.
  Plane<float> grey;
  /// For cells of cell_side: the number of valid pixels, and SurfaceFeature::colour.
  Cells counts, colour;
};

/// The light is estimated from cells of 16 pixels, so in a window of deviation 23 pixels.
Reflectance divide_by_light(const Image& image, ValueScale scale);

}  // namespace texgeo
