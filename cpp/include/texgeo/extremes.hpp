// A range of grey values that a few far pixels do not stretch.
#pragma once

#include <utility>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

/// The most pixels at each end that can lie outside a robust range.
inline constexpr Index max_far_pixels = 1024;

/// What a robust range depends on. It can be gathered from the tiles of an image in any order.
struct Extremes {
  /// Rising: the max_far_pixels + 1 least and greatest grey values, or all if they are fewer.
  std::vector<double> values;
  /// The number of pixels that are not left out.
  Index count = 0;
};

Extremes extremes(Images images);
Extremes merge(const Extremes& a, const Extremes& b);

/// The least and the greatest grey value, far pixels aside. With no pixel, they are +∞ and −∞.
///
/// The range starts without a thousandth of the pixels at each end: at least one of 64 or more,
/// and at most max_far_pixels. It then takes in every next value that lies within 1.5 times its
/// width. Those that it never reaches are far.
std::pair<double, double> robust_range(const Extremes& extremes);
std::pair<double, double> robust_range(Images images);

}  // namespace texgeo
