// A window of an image, in the units that a segmenter learned.
#pragma once

#include <vector>

#include "descriptors/channels.hpp"
#include "texgeo/local.hpp"

namespace texgeo {

/// How fewer scales than bands cover them: each takes the first band of its run, or the run's mean.
enum class BandRuns : std::uint8_t { first, mean };

/// Gives gaps the mean of their neighbours, ring by ring. Unlike fill_gaps, this reads nothing far
/// away, so tiles agree with the whole image.
void grow_into_gaps(Plane<float>& plane);

/// Refuses an image and scales that do not fit each other. Returns the number of bands to describe.
Index check_scales(const Image& image, std::span<const ValueScale> scales);

/// The grey values and the bands, each with NaN for every pixel that is left out.
struct ScaledImage {
  /// `window` lies within the image.
  ScaledImage(const Image& image, std::span<const ValueScale> scales, const Patch& window,
              BandRuns runs);

  Plane<float> grey;
  std::vector<Plane<float>> bands;
  bool is_blank = false;
};

}  // namespace texgeo
