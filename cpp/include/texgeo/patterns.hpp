// Rotation-invariant uniform local binary patterns.
#pragma once

#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

/// `points` neighbours on a circle, read with bilinear interpolation.
struct Ring {
  double radius = 1;
  Index points = 8;
};

inline constexpr Index max_ring_points = 256;
inline constexpr double max_ring_radius = 1024;

/// For each image and ring, points + 2 shares: of the pixels with 0 to `points` neighbours at least
/// as bright as they are, all in one arc, and then of the other pixels. A pixel counts if its ring
/// is inside the image and reads nothing that is left out. With no such pixel, the shares are 0.
/// Leaving flat areas out, as the default classifier does, also interpolates scattered gaps.
std::vector<double> binary_patterns(Images images, std::span<const Ring> rings,
                                    FlatAreas flat_areas = FlatAreas::keep);

}  // namespace texgeo
