// Hot pixels and frames. Either would set the contrast by which a whole image is measured.
#pragma once

#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

struct CleanUp {
  bool hot_pixels = false, frames = false, flat_areas = false, scattered_gaps = false;
};

struct CleanMask {
  /// The image's mask without the artefacts. It is empty if there are none.
  std::vector<std::uint8_t> usable;
  std::vector<Index> hot_pixels;
};

/// Finds rare, isolated hot pixels, and any black or white frame.
CleanMask find_artefacts(const Image& image, const CleanUp& steps);

}  // namespace texgeo
