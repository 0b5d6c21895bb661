#include "descriptors/scaled_image.hpp"

#include <cmath>

#include "descriptors/bands.hpp"
#include "images/pixels.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

// Outliers are clipped here, so that they swamp nothing beyond their own windows.
constexpr float clip = 1e3;

void clip_values(float* values, Index count) {
  for (Index i = 0; i < count; ++i) values[i] = std::clamp(values[i], -clip, clip);
}

// Returns how many of the pixels are not left out.
Index read_scaled(const Image& image, ValueScale scale, Index first, Index count, float* values) {
  const Buffer<double> grey(count);
  pixel_kernels().read(image, first, count, grey.data());
  const auto sums =
      pixel_kernels().rescale(grey.data(), count, scale.centre, 1 / scale.spread, values);
  clip_values(values, count);
  return static_cast<Index>(sums.count);
}

Image run_of_bands(const Image& image, Index run, Index run_count, BandRuns runs) {
  const auto start = [&](Index k) { return k * image.band_count() / run_count; };
  Image bands = band_of(image, start(run));
  bands.channels = runs == BandRuns::mean ? start(run + 1) - start(run) : 1;
  bands.bands = Bands::spectral;
  return bands;
}

// Replaces luma by the plain mean. Blue has little weight in luma, but may be a stain that holds
// all of the texture.
void average_colours(std::span<const Plane<float>> bands, std::span<const ValueScale> scales,
                     Index first, Index count, float* grey) {
  const auto [centre, spread] = scales[0];
  for (Index i = 0; i < count; ++i) {
    double sum = 0;
    for (Index b = 0; b < 3; ++b)
      sum += bands[b].values[first + i] * scales[1 + b].spread + (scales[1 + b].centre - centre);
    grey[i] = static_cast<float>(sum * (1 / (3 * spread)));
  }
  clip_values(grey, count);
}

}  // namespace

void grow_into_gaps(Plane<float>& plane) {
  if (!plane.has_gaps) return;
  const Index size = plane.rows * plane.cols;
  float* values = plane.values.data();
  plane.valid.resize(size);
  std::transform(values, values + size, plane.valid.begin(),
                 [](float value) { return !std::isnan(value); });
  for (Index ring = 0; ring < derivative_reach; ++ring) interpolate_gaps(plane, {});
  std::replace_if(values, values + size, [](float value) { return std::isnan(value); }, 0.F);
}

Index check_scales(const Image& image, std::span<const ValueScale> scales) {
  check_planes({&image, 1});
  for (const auto [centre, spread] : scales) {
    require(std::isfinite(centre) && std::isnormal(spread) && spread > 0,
            "a scale needs a finite centre and a positive spread");
  }
  const Index bands = std::ssize(scales) - 1;
  require(bands >= 0 && bands <= std::min(image.band_count(), max_bands), "cannot describe ", bands,
          " bands of an image with ", image.band_count(), "; the limit is ", max_bands);
  return bands;
}

ScaledImage::ScaledImage(const Image& image, std::span<const ValueScale> scales,
                         const Patch& window, BandRuns runs)
    : grey(window.rows, window.cols) {
  const Index count = std::ssize(scales) - 1, cols = window.cols;
  for (Index b = 0; b < count; ++b) bands.emplace_back(window.rows, cols);
  const auto read_row = [&](Index row) {
    const Index first = (window.top + row) * image.cols + window.left;
    float* line = &grey.values[row * cols];
    const Index valid = read_scaled(image, scales[0], first, cols, line);
    for (Index b = 0; b < count; ++b) {
      float* band = &bands[b].values[row * cols];
      read_scaled(run_of_bands(image, b, count, runs), scales[1 + b], first, cols, band);
      if (valid == cols) continue;
      for (Index col = 0; col < cols; ++col) band[col] = std::isnan(line[col]) ? NAN : band[col];
    }
    if (count == 3 && image.is_rgb()) average_colours(bands, scales, row * cols, cols, line);
    return valid;
  };
  const Index valid =
      parallel_reduce(window.rows, static_cast<double>(cols * (1 + count)), read_row, std::plus());
  is_blank = valid == 0;
  grey.has_gaps = valid < window.area();
  for (auto& band : bands) band.has_gaps = grey.has_gaps;
}

}  // namespace texgeo
