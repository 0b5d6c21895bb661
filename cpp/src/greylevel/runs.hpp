// A label image as runs of pixels, sorted by label.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

/// Columns [begin, end) of a line, which is a row counted through all the slices.
struct Run {
  std::int32_t line, begin, end;
};

/// The runs that cover an image of fewer than 2³¹ pixels.
std::vector<Run> whole_lines(const Image& image);

/// Refuses labels that do not suit the image, or LabelRuns.
void check_labels(const Image& image, const Image& labels);

struct LabelRuns {
  /// `image` holds integers, has one channel and has fewer than 2³¹ pixels.
  explicit LabelRuns(const Image& image);

  /// The runs of labels[region], in row-major order.
  [[nodiscard]] std::span<const Run> of(Index region) const {
    return {runs.data() + starts[region], runs.data() + starts[region + 1]};
  }

  std::vector<std::uint64_t> labels;  ///< rising, without 0
  std::vector<Index> starts;
  std::vector<Run> runs;
};

}  // namespace texgeo
