// The records of a map, as raster files store them.
#pragma once

#include <span>

#include "texgeo/image.hpp"

namespace texgeo {

/// Turns [pixel][value] into [value][pixel], with NaN at the pixels that `image` leaves out.
void to_layers(const Image& image, std::span<const double> records, std::span<float> layers);

}  // namespace texgeo
