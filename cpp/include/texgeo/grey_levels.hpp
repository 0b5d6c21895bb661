// The features of the Image Biomarker Standardisation Initiative (IBSI), for regions and windows.
//
// Results hold one record after another, each with one value for every tag. With Directions::each
// a tag of co-occurrence or run lengths has one value for each direction instead. An undefined
// feature is NaN. Levels count from 1 in the formulas, and entropies are in bits.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "texgeo/haralick.hpp"

namespace texgeo {

inline constexpr Index max_distance = 1024;
/// The most pixels in a neighbourhood or a window. A window whose directions are merged counts
/// once for each.
inline constexpr Index max_neighbourhood = 32767;
/// The most pixels in a region, times its 4 or 13 directions.
inline constexpr Index max_region_pairs = (Index{1} << 31) - 1;
/// The longest side of a region whose run lengths are asked for.
inline constexpr Index max_run_length = 65535;
/// The most levels for cm_mcc, whose time grows with their cube.
inline constexpr Index max_correlated_levels = 1024;

/// How the matrices of the 4 directions of an image, or the 13 of a volume, are combined.
enum class Directions : std::uint8_t {
  average,  ///< The mean of their features.
  merge,    ///< The features of their sum.
  each      ///< A value for each.
};

/// How a volume is read. An image of one slice has 2-D neighbours in any case; in a map it is
/// the window that tells.
enum class Slices : std::uint8_t {
  volume,   ///< With 3-D neighbours.
  average,  ///< With 2-D neighbours; the mean of the slices' features.
  merge     ///< With 2-D neighbours; the features of the sum of the slices' matrices.
};

struct GreyLevelOptions {
  /// IBSI's tags, such as "cm_contrast", or their families: "stat", "ih", "cm", "rlm", "szm",
  /// "dzm", "ngt" and "ngl". Empty means all. Haralick's 14th feature is "cm_mcc", in no family.
  std::vector<std::string> features{};
  Quantization quantization{};
  Directions directions = Directions::average;
  Slices slices = Slices::volume;
  /// The step between the pixels of a pair, and the Chebyshev radius of a neighbourhood.
  Index distance = 1;
  /// The greatest difference of levels at which a neighbour is dependent.
  Index tolerance = 0;
};

/// The tags of a record's values: `features` with the families spelled out, each tag once.
std::vector<std::string> grey_level_tags(std::span<const std::string> features);

/// The unit steps, in the order of Directions::each.
std::vector<Offset> unit_directions(bool volume);

/// The records of each positive value of `labels`, which has the image's size and one channel of
/// integers. Zone distances end at a label's edge, whatever the image's mask leaves out.
Regions grey_level_regions(const Image& image, const Image& labels,
                           const GreyLevelOptions& options);

/// The records of each image, taken as one region.
std::vector<double> grey_level_images(Images images, const GreyLevelOptions& options);

/// Checks the arguments, and returns the size of the result: pixels × the values of a record.
Index grey_level_map_size(const Image& image, Window window, const GreyLevelOptions& options);

/// The records of the window around each pixel, as far as it lies in the image, with the levels of
/// the whole image. A record depends on those levels alone, to the last bit. Maps have no distance
/// zones.
void grey_level_map(const Image& image, Window window, const GreyLevelOptions& options,
                    std::span<double> records);

}  // namespace texgeo
