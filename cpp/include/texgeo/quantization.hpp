// How values become grey levels, for every grey-level family.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

inline constexpr Index max_levels = 4096;

struct ValueRange {
  double low = 0, high = 0;
};

/// Which values the levels span.
enum class Quantize : std::uint8_t {
  none,    ///< The values are levels already, from 0.
  fixed,   ///< A given range; values outside go to the end levels.
  image,   ///< From the least to the greatest value of each image.
  region,  ///< The same for each region, in grey_level_regions. Elsewhere it means `image`.
  robust   ///< The robust_range of each image, which a few far pixels do not widen.
};

/// By default the range is cut into `levels` equal bins. Set at most one of `bin_width`,
/// `equal_probability` and `edges` for other bins.
struct Quantization {
  Index levels = 32;
  Quantize quantize = Quantize::region;
  ValueRange range{};
  /// Bins of this width, as many as reach the top of the range.
  std::optional<double> bin_width{};
  /// Where those bins start; by default at the bottom of the range.
  std::optional<double> origin{};
  /// A value's level is `levels` times the share of smaller values, rounded down.
  bool equal_probability = false;
  /// In rising order. A value's level is the number of edges below it.
  std::vector<double> edges{};
};

/// The least and greatest grey value of all the images; +∞ and −∞ if every pixel is left out.
ValueRange value_range(Images images);

/// The `levels` − 1 edges that give the images, taken together, levels of equal probability.
std::vector<double> equal_probability_edges(Images images, Index levels);

}  // namespace texgeo
