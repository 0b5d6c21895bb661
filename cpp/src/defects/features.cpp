#include "defects/features.hpp"

#include <cmath>

#include "defects/block.hpp"
#include "defects/cracks.hpp"
#include "defects/reflectance.hpp"
#include "defects/zones.hpp"
#include "kernels/defects/surface.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

// Added before the logarithms, so that neither what remains of uneven light nor the rounding of a
// darker exposure is a change of texture.
constexpr float least_magnitude = 5e-3F, least_square = 2e-5F;

Cells cells_of(const Plane<float>& plane, Index depth) {
  return {ceil_div(plane.rows, cell_side), ceil_div(plane.cols, cell_side), depth};
}

template <class Body>
void for_each_block(const Plane<float>& plane, const Body& body) {
  const Index across = ceil_div(plane.cols, block_side);
  parallel_for(ceil_div(plane.rows, block_side) * across, 4e4, [&](Index i) {
    body(Block(plane, i / across * block_side, i % across * block_side));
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

// The logarithms of the first `depth` means, for cells that hold side × side of those of `sums`.
Cells log_means(const Cells& sums, Index side, Index depth, float floor) {
  Cells means = sum_blocks(sums, side);
  average_windows(means);
  means.depth = depth;
  const std::vector<float> ones(means.count(), 1);
  parallel_for(depth, static_cast<double>(means.count()), [&](Index k) {
    surface_kernels().relative_log(means.plane(k), ones.data(), means.count(), floor);
  });
  return means;
}

}  // namespace

Surface describe_surface(const Image& image, ValueScale scale) {
  check_planes({&image, 1});
  require(std::isfinite(scale.centre) && std::isnormal(scale.spread) && scale.spread > 0,
          "a scale needs a finite centre and a positive spread");
  Reflectance reflectance = divide_by_light(image, scale);
  Surface surface;
  const auto feature = [&](SurfaceFeature name) -> Cells& {
    return surface.features[static_cast<Index>(name)];
  };
  using enum SurfaceFeature;
  const Plane<float>& whole = reflectance.grey;
  const Plane<float> half = halve(whole), quarter = halve(half);

  Cells grain_sums = cells_of(whole, grain_filters + 1);
  feature(fine_texture) = cells_of(whole, magnitudes + 2);
  feature(lines) = cells_of(whole, 2 * line_directions);
  feature(spots) = cells_of(whole, 2);
  for_each_block(whole, [&](const Block& block) {
    block.sum_texture(feature(fine_texture));
    block.sum_grain(grain_sums);
    block.find_lines(feature(lines));
    block.find_spots(feature(spots));
  });
  feature(medium_texture) = cells_of(half, magnitudes + 2);
  Cells wide_lines = cells_of(half, 2 * line_directions);
  for_each_block(half, [&](const Block& block) {
    block.sum_texture(feature(medium_texture));
    block.find_lines(wide_lines);
  });
  feature(coarse_texture) = cells_of(quarter, magnitudes + 2);
  for_each_block(quarter, [&](const Block& block) { block.sum_texture(feature(coarse_texture)); });

  feature(thin_cracks) = follow_cracks(feature(lines));
  feature(wide_cracks) = follow_cracks(wide_lines);
  feature(weave) = log_means(feature(fine_texture), 4, magnitudes, least_magnitude);
  feature(grain) = log_means(grain_sums, 2, grain_filters, least_square);
  feature(wide_grain) = log_means(grain_sums, 4, grain_filters, least_square);
  for (const auto texture : {fine_texture, medium_texture, coarse_texture})
    average_windows(feature(texture));
  feature(tone) = cells_of(whole, 1);
  std::copy_n(feature(fine_texture).plane(magnitudes), feature(tone).count(),
              feature(tone).plane(0));
  feature(colour) = std::move(reflectance.colour);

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
