#include "descriptors/channels.hpp"

#include <array>

#include "images/extend.hpp"
#include "kernels/descriptors/derivatives.hpp"
#include "kernels/images/filter.hpp"

namespace texgeo {

void copy_patch(const Plane<float>& plane, const Patch& patch, float* values) {
  copy_extended(plane.values.data(), plane.cols, {{0, plane.rows}, {0, plane.cols}},
                Boundary::symmetric, {{patch.top, patch.rows}, {patch.left, patch.cols}}, values,
                patch.cols);
}

void mark_patch(const Plane<float>& plane, const Patch& patch, float* weights) {
  std::fill_n(weights, patch.area(), 0.F);
  const Index begin = std::max<Index>(patch.left, 0);
  const Index count = std::min(patch.left + patch.cols, plane.cols) - begin;
  const Index end_row = std::min(patch.top + patch.rows, plane.rows);
  for (Index row = std::max<Index>(patch.top, 0); row < end_row && count > 0; ++row) {
    float* line = weights + (row - patch.top) * patch.cols + (begin - patch.left);
    if (plane.valid.empty()) {
      std::fill_n(line, count, 1.F);
    } else {
      std::copy_n(&plane.valid[row * plane.cols + begin], count, line);
    }
  }
}

void smooth(const float* from, std::span<const float> taps, Index spacing, Index rows, Index cols,
            Index stride, float* to) {
  const Index count = std::ssize(taps), radius = count / 2 * spacing;
  const Buffer<float> between((rows + 2 * radius) * stride);
  const Buffer<Index> offsets(count);
  const auto pass = [&](const float* input, Index step, Index lines, float* output) {
    for (Index k = 0; k < count; ++k) offsets[k] = k * step;
    filter_kernels().floats({.input = input,
                             .input_stride = stride,
                             .offsets = offsets.data(),
                             .lowpass = taps.data(),
                             .highpass = nullptr,
                             .taps = count,
                             .rows = lines,
                             .cols = cols,
                             .low = output,
                             .high = nullptr,
                             .output_stride = stride,
                             .noise = 0});
  };
  pass(from - radius * stride - radius, spacing, rows + 2 * radius, between.data());
  pass(between.data(), spacing * stride, rows, to);
}

void derive_patch(const Plane<float>& plane, const Patch& patch, float* channels, Index step) {
  static constexpr std::array narrow{0.25F, 0.5F, 0.25F};
  static constexpr std::array wide{0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
  struct Scale {
    std::span<const float> taps;
    Index spacing;
  };
  // The smoothing accumulates to deviations of 0.7, 1.2 and 2.3 pixels.
  constexpr std::array<Scale, 3> scales{{{narrow, 1}, {wide, 1}, {wide, 2}}};

  Index margin = derivative_reach;
  const Patch padded{patch.top - margin, patch.left - margin, patch.rows + 2 * margin,
                     patch.cols + 2 * margin};
  const Buffer<float> level(padded.area());
  copy_patch(plane, padded, level.data());
  const auto corner = [&](Index inset) { return level.data() + inset * (padded.cols + 1); };
  for (const auto& [taps, spacing] : scales) {
    margin -= std::ssize(taps) / 2 * spacing;
    float* first = corner(derivative_reach - margin);
    smooth(first, taps, spacing, patch.rows + 2 * margin, patch.cols + 2 * margin, padded.cols,
           first);
    derivative_kernels().rectify(corner(derivative_reach), padded.cols, spacing, patch.rows,
                                 patch.cols, channels, step);
    channels += 8 * step;
  }
}

}  // namespace texgeo
