#include "defects/features.hpp"

#include <cmath>
#include <numbers>

#include "defects/light.hpp"
#include "defects/zones.hpp"
#include "descriptors/channels.hpp"
#include "kernels/defects/surface.hpp"
#include "kernels/descriptors/derivatives.hpp"
#include "kernels/images/filter.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

constexpr Index block_side = 64;
constexpr Index magnitudes = 24, directions = 8;
// A line is this long, and is compared with the lines this far to either side.
constexpr Index line_length = 11, line_spacing = 2;
constexpr Index line_reach = line_length / 2, margin = line_reach + line_spacing;
// Added before the logarithm, so that what remains of uneven light is no change of weave.
constexpr float least_magnitude = 5e-3F;

// Filters one block of a plane, and writes what each of its cells holds.
class Block {
 public:
  Block(const Plane<float>& plane, Index top, Index left)
      : plane_(plane),
        patch_{top, left, round_up(std::min(block_side, plane.rows - top), cell_side),
               round_up(std::min(block_side, plane.cols - left), derivative_padding)},
        stride_(patch_.cols + 2 * margin),
        pixels_((patch_.rows + 2 * margin) * stride_),
        response_(patch_.rows * stride_),
        cells_(2 * cell_count()) {
    copy_patch(plane, {top - margin, left - margin, patch_.rows + 2 * margin, stride_},
               pixels_.data());
  }

  // The sums over valid pixels of the derivatives' magnitudes, of the values, and of 1.
  void sum_texture(Cells& sums) const {
    const Index step = patch_.area() + derivative_padding;
    const Buffer<float> planes((magnitudes + 2) * step);
    float *values = &planes[magnitudes * step], *weights = values + step;
    derive_patch(plane_, patch_, planes.data(), step);
    copy_patch(plane_, patch_, values);
    mark_patch(plane_, patch_, weights);
    for (Index k = 0; k < magnitudes + 2; ++k) {
      const float* a = &planes[k * step];  // a channel is the square root of a magnitude
      derivative_kernels().sum_cells(a, k < magnitudes ? a : weights, weights, patch_.rows,
                                     patch_.cols, cells_.data());
      put(cells_.data(), sums, k);
    }
  }

  void find_lines(Cells& extremes) const {
    const Index rows = patch_.rows + 2 * line_reach, cols = patch_.cols + 2 * line_reach;
    const Buffer<float> ridges(2 * rows * stride_);
    for (const Index steep : {0, 1}) {
      const Index across = line_spacing * (steep == 1 ? 1 : stride_);
      filter(&pixels_[line_spacing * (stride_ + 1)], std::array<Index, 3>{-across, 0, across},
             std::array{0.5F, -1.F, 0.5F}, rows, cols, &ridges[steep * rows * stride_]);
    }
    std::array<float, line_length> weights;
    weights.fill(1.F / line_length);
    for (Index d = 0; d < directions; ++d) {
      const double angle = std::numbers::pi * static_cast<double>(d) / directions;
      const double down = std::sin(angle), right = std::cos(angle);
      const double longer = std::max(std::abs(down), std::abs(right));
      std::array<Index, line_length> offsets;
      for (Index i = -line_reach; i <= line_reach; ++i) {
        const double along = static_cast<double>(i) / longer;
        offsets[i + line_reach] = std::lround(along * down) * stride_ + std::lround(along * right);
      }
      const bool steep = 4 * d > directions && 4 * d < 3 * directions;
      filter(&ridges[(steep ? rows * stride_ : 0) + line_reach * (stride_ + 1)], offsets, weights,
             patch_.rows, patch_.cols, response_.data());
      put_extremes(extremes, 2 * d);
    }
  }

  void find_spots(Cells& extremes) const {
    std::array<Index, 9> offsets;
    std::array<float, 9> weights;
    for (Index k = 0; k < 9; ++k) {
      offsets[k] = (k / 3 - 1) * stride_ + k % 3 - 1;
      weights[k] = offsets[k] == 0 ? 1 : -0.125F;
    }
    filter(&pixels_[margin * (stride_ + 1)], offsets, weights, patch_.rows, patch_.cols,
           response_.data());
    put_extremes(extremes, 0);
  }

 private:
  [[nodiscard]] Index cell_count() const { return patch_.area() / (cell_side * cell_side); }

  void filter(const float* from, std::span<const Index> offsets, std::span<const float> weights,
              Index rows, Index cols, float* to) const {
    filter_kernels().floats({from, stride_, offsets.data(), weights.data(), nullptr,
                             std::ssize(weights), rows, cols, to, nullptr, stride_, 0});
  }

  void put_extremes(Cells& cells, Index k) const {
    float *greatest = cells_.data(), *least = greatest + cell_count();
    surface_kernels().cell_extremes(response_.data(), stride_, patch_.rows, patch_.cols, greatest,
                                    least);
    put(greatest, cells, k);
    put(least, cells, k + 1);
  }

  void put(const float* values, Cells& cells, Index k) const {
    const Index left = patch_.left / cell_side, cols = patch_.cols / cell_side;
    float* to = cells.plane(k) + patch_.top / cell_side * cells.cols + left;
    for (Index row = 0; row < patch_.rows / cell_side; ++row)
      std::copy_n(values + row * cols, std::min(cols, cells.cols - left), to + row * cells.cols);
  }

  const Plane<float>& plane_;
  Patch patch_;
  Index stride_;
  Buffer<float> pixels_, response_, cells_;
};

// Writes the texture's sums, and the lines and spots unless they are null.
void describe_level(const Plane<float>& plane, Cells& texture, Cells* lines, Cells* spots) {
  const Index rows = ceil_div(plane.rows, cell_side), cols = ceil_div(plane.cols, cell_side);
  texture = {rows, cols, magnitudes + 2};
  if (lines != nullptr) *lines = {rows, cols, 2 * directions};
  if (spots != nullptr) *spots = {rows, cols, 2};
  const Index across = ceil_div(plane.cols, block_side);
  parallel_for(ceil_div(plane.rows, block_side) * across, 4e4, [&](Index i) {
    const Block block(plane, i / across * block_side, i % across * block_side);
    block.sum_texture(texture);
    if (lines != nullptr) block.find_lines(*lines);
    if (spots != nullptr) block.find_spots(*spots);
  });
}

// Filters with (1 3 3 1) / 8 and keeps every other value. A pixel is valid if any of its 4 is.
Plane<float> halve(const Plane<float>& plane) {
  Plane<float> half(ceil_div(plane.rows, 2), ceil_div(plane.cols, 2));
  if (!plane.valid.empty()) half.valid.resize(half.rows * half.cols);
  const auto mix = [](float a, float b, float c, float d) { return (a + d + 3 * (b + c)) / 8; };
  parallel_for(half.rows, static_cast<double>(plane.cols), [&](Index row) {
    const Index width = 2 * half.cols + 2;
    const Buffer<float> lines(4 * width);
    float* line = lines.data();
    copy_patch(plane, {2 * row - 1, -1, 4, width}, line);
    for (Index i = 0; i < width; ++i)
      line[i] = mix(line[i], line[width + i], line[2 * width + i], line[3 * width + i]);
    float* to = &half.values[row * half.cols];
    for (Index i = 0; i < half.cols; ++i)
      to[i] = mix(line[2 * i], line[2 * i + 1], line[2 * i + 2], line[2 * i + 3]);
    if (half.valid.empty()) return;
    for (Index r = 2 * row; r < std::min(2 * row + 2, plane.rows); ++r) {
      for (Index col = 0; col < plane.cols; ++col)
        half.valid[row * half.cols + col / 2] |= plane.valid[r * plane.cols + col];
    }
  });
  return half;
}

Cells weave_of(const Cells& texture_sums) {
  Cells weave = sum_blocks(texture_sums);
  average_windows(weave);
  weave.depth = magnitudes;
  const std::vector<float> ones(weave.count(), 1);
  for (Index k = 0; k < magnitudes; ++k)
    surface_kernels().relative_log(weave.plane(k), ones.data(), weave.count(), least_magnitude);
  return weave;
}

}  // namespace

Surface describe_surface(const Image& image, ValueScale scale) {
  check_planes({&image, 1});
  require(std::isfinite(scale.centre) && std::isnormal(scale.spread) && scale.spread > 0,
          "a scale needs a finite centre and a positive spread");
  Reflectance reflectance = divide_by_light(image, scale);
  Surface surface;
  auto& [fine, medium, coarse, weave, thin_lines, wide_lines, spots, tone, colour] =
      surface.features;

  describe_level(reflectance.grey, fine, &thin_lines, &spots);
  const Plane<float> half = halve(reflectance.grey);
  describe_level(half, medium, &wide_lines, nullptr);
  describe_level(halve(half), coarse, nullptr, nullptr);
  weave = weave_of(fine);
  for (Cells* texture : {&fine, &medium, &coarse}) average_windows(*texture);
  tone = {fine.rows, fine.cols, 1};
  std::copy_n(fine.plane(magnitudes), fine.count(), tone.plane(0));
  colour = std::move(reflectance.colour);

  surface.valid = std::move(reflectance.grey.valid);
  surface.zones = find_zones(reflectance.counts);
  return surface;
}

std::vector<CellVectors> surface_features(const Image& image, ValueScale scale) {
  const Surface surface = describe_surface(image, scale);
  std::vector<CellVectors> features(surface_feature_count);
  parallel_for(surface_feature_count, static_cast<double>(image.rows * image.cols), [&](Index f) {
    const Cells& cells = surface.features[f];
    const auto& zones = surface.zones[feature_levels[f]];
    features[f] = {cell_side << feature_levels[f], cells.rows, cells.cols, cells.depth, {}, zones};
    features[f].values.resize(cells.depth * cells.count());
    for (Index k = 0; k < cells.depth; ++k) {
      std::transform(zones.begin(), zones.end(), cells.plane(k),
                     &features[f].values[k * cells.count()],
                     [](std::uint8_t zone, float value) { return zone == no_zone ? NAN : value; });
    }
  });
  return features;
}

}  // namespace texgeo
