// One vector for a whole image, from a recipe of named parts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

/// An image is cleaned up and brought to mean 0 and deviation 1 once, and each part then adds its
/// values, so gain and offset change none of them. docs/classifier.md defines the names.
struct Recipe {
  std::vector<std::string> parts;
  /// "hot_pixels", "frames" and "flat_areas" are left out like masked pixels. "scattered_gaps"
  /// interpolates the missing pixels that are mostly surrounded.
  std::vector<std::string> clean_up;
  /// A larger image is cut into equal tiles of at most this side, whose vectors are averaged. With
  /// 0 it is described whole.
  Index tile = 0;
};

/// The recipe of Python's TextureClassifier and TextureDescriptor.
Recipe default_recipe();

/// What a part is computed from.
enum class Evidence : std::uint8_t {
  grey,
  /// The pixels that the clean-up removed. The values are NaN for an image with no valid pixel.
  removed,
  /// The differences between bands. The values are NaN for an image in which there are none.
  colour
};

struct PartLayout {
  Index size = 0;
  Evidence evidence = Evidence::grey;
};

PartLayout part_layout(std::string_view name);

/// The sum of the sizes of the parts.
Index descriptor_size(const Recipe& recipe);

/// A transformed copy of an image: a crop, then a mirroring, a turn and a zoom.
struct Copy {
  /// The share of each side to keep, and the place of that window, from 0 to 1. An image that is
  /// cut into tiles gives one of them to each copy.
  double crop = 1, down = 0.5, across = 0.5;
  bool mirrored = false;
  /// Anticlockwise, in degrees.
  double angle = 0;
  double zoom = 1;
};

inline constexpr Index least_descriptor_side = 8;

/// Gives descriptor_size values for each image, followed by as many for each of its `copies`.
std::vector<float> describe(Images images, const Recipe& recipe = default_recipe(),
                            std::span<const Copy> copies = {});

}  // namespace texgeo
