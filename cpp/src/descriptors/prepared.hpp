// An image as every part of a recipe reads it.
#pragma once

#include <vector>

#include "descriptors/clean_up.hpp"
#include "images/plane.hpp"
#include "texgeo/recipes.hpp"

namespace texgeo {

/// More spectral bands are averaged into this many groups of neighbours.
inline constexpr Index band_groups = 16;

/// What the clean-up left out, in shares of the pixels that were given.
struct Removed {
  double dark_pixels = 0, bright_pixels = 0;
  /// Frames and flat areas: all of them, and those darker and brighter than the texture.
  double areas = 0, dark_areas = 0, bright_areas = 0;
};

/// All planes have their gaps filled; `grey.valid` tells where.
struct PreparedImage {
  /// At mean 0 and deviation 1, or zeros if the image is flat.
  Plane<float> grey;
  /// Red − green and blue − yellow, in the units of `grey`. Spectral bands are averaged in thirds
  /// for them. There are none if both are 0 throughout.
  std::vector<Plane<float>> opponents;
  /// Of a spectral image: each band less the mean grey value, in the units of `grey`.
  std::vector<Plane<float>> bands;
  /// The number of valid pixels.
  Index count = 0;
  Removed removed;
  /// What it was read from. A transformed copy keeps its original's.
  Image source;
};

/// Without `colour`, only the grey values are read.
PreparedImage prepare_image(const Image& image, const CleanUp& steps, bool colour);

/// Returns the copy at mean 0 and deviation 1. It shares the original's `removed`, since resampling
/// would blur a hot pixel into the texture. A crop that misses all texture gives the whole.
PreparedImage make_copy(const PreparedImage& image, const Copy& copy);

}  // namespace texgeo
