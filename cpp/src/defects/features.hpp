// The cell vectors of an image, in working memory.
#pragma once

#include "defects/cells.hpp"
#include "texgeo/defects.hpp"

namespace texgeo {

struct Surface {
  /// In the order of SurfaceFeature. A cell with no valid pixel holds anything.
  std::array<Cells, surface_feature_count> features;
  /// For cells of 4, 8 and 16 pixels: the zone of each, or no_zone if it has no valid pixel.
  std::array<std::vector<std::uint8_t>, 3> zones;
  /// 0 for each pixel that is left out. Empty when none is.
  std::vector<std::uint8_t> valid;
};

/// The cells of each feature have the side cell_side · 2^level.
inline constexpr std::array<Index, surface_feature_count> feature_levels{0, 1, 2, 2, 1, 2,
                                                                         0, 0, 1, 0, 0, 0};

/// Checks its arguments.
Surface describe_surface(const Image& image, ValueScale scale);

}  // namespace texgeo
