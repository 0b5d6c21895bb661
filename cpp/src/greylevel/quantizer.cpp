#include "greylevel/quantizer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "greylevel/order_statistics.hpp"
#include "greylevel/pairing.hpp"
#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/extremes.hpp"

namespace texgeo {
namespace {

ValueRange range_of(const Image& image) {
  constexpr Index worth_threads = Index{1} << 20;
  if (ValueRange range; pixel_count(image) < worth_threads &&
                        level_kernels().find_extremes(image, &range.low, &range.high)) {
    return range;
  }
  const Summary summary = summarize(along_memory(image, {.offsets = {}}).image);
  return {summary.low, summary.high};
}

ValueRange span_of(const Quantization& quantization, const Image& image) {
  if (quantization.quantize == Quantize::fixed) return quantization.range;
  if (quantization.quantize != Quantize::robust) return range_of(image);
  const auto [low, high] = robust_range({&image, 1});
  return {low, high};
}

// Bins of equal width from `low` on, with `scale` of them to a step of 2.
Bins equal_bins(double low, double high, double scale, PixelType stored) {
  scale = std::min(scale, std::numeric_limits<double>::max());
  // A value within rounding error of an edge counts as on it, so that a picture has the same levels
  // as integers and as floats in [0, 1].
  const double magnitude = std::max(std::abs(low), std::abs(high));
  const double error = stored == PixelType::float32 && magnitude <= 1 ? 0x1p-24 : 0x1p-50;
  return {.kind = Bins::equal,
          .levels = 1,
          .missing = outside,
          .half_low = low / 2,
          .scale = scale,
          .nudge = std::min(error * magnitude * scale, 0x1p-10),
          .whole_span = 0,
          .edges = nullptr};
}

Bins bins_of_width(double width, double origin, double high, PixelType stored) {
  Bins bins = equal_bins(origin, high, 2 / width, stored);
  const double top = (high / 2 - bins.half_low) * bins.scale + bins.nudge;
  require(top < max_levels, "bins of width ", width, " from ", origin, " to ", high,
          " exceed the limit of ", max_levels, " levels; give a greater bin_width");
  bins.levels = static_cast<int>(std::max(top, 0.0)) + 1;
  return bins;
}

}  // namespace

void check_quantization(const Quantization& quantization) {
  const auto& [levels, quantize, range, bin_width, origin, equal_probability, edges] = quantization;
  const Index count = edges.empty() ? levels : std::ssize(edges) + 1;
  require(count >= 1 && count <= max_levels, "levels is ", count, ", and the limit is 1 to ",
          max_levels, "; use value_range to quantise to fewer levels");
  require(quantize <= Quantize::robust, "the way to quantise is unknown");
  require(quantize != Quantize::fixed ||
              (std::isfinite(range.low) && std::isfinite(range.high) && range.low < range.high),
          "value_range is (", range.low, ", ", range.high,
          "); give two finite values, the lower first");
  require(std::ranges::count(std::array{bin_width.has_value(), equal_probability, !edges.empty()},
                             true) <= 1,
          "bin_width, equal_probability and edges each set the bins; give one of them");
  require(!bin_width || (std::isfinite(*bin_width) && *bin_width > 0), "bin_width is ",
          bin_width.value_or(0), "; give a positive number");
  require(!bin_width || quantize != Quantize::none,
          "bin_width is given, but value_range says that the values are levels; give a range");
  require(!origin || (bin_width && std::isfinite(*origin)), "origin is ", origin.value_or(0),
          "; give a finite number and a bin_width, or use value_range");
  require(!equal_probability || quantize >= Quantize::image,
          "levels of equal probability come from the values; give value_range=\"region\" or "
          "\"image\", or the edges themselves as levels");
  require(std::ranges::is_sorted(edges) &&
              std::ranges::none_of(edges, [](double edge) { return std::isnan(edge); }),
          "the edges of the levels are not in rising order; sort them, and leave out NaN");
}

Quantizer::Quantizer(const Quantization& quantization, const Image& image, PixelType stored)
    : edges_(quantization.equal_probability
                 ? equal_probability_edges({&image, 1}, quantization.levels)
                 : quantization.edges) {
  bins_.levels = static_cast<int>(quantization.levels);
  if (quantization.equal_probability || !edges_.empty()) {
    bins_.kind = Bins::edged;
    bins_.levels = static_cast<int>(edges_.size()) + 1;
    return;
  }
  if (quantization.quantize == Quantize::none) return;
  const auto [low, high] = span_of(quantization, image);
  bins_.kind = Bins::equal;  // of scale 0 so far, which puts every value in the first
  if (quantization.bin_width && low <= high) {
    bins_ = bins_of_width(*quantization.bin_width, quantization.origin.value_or(low), high, stored);
  } else if (low < high) {
    const int levels = bins_.levels;
    bins_ = equal_bins(low, high, levels / (high / 2 - low / 2), stored);
    bins_.levels = levels;
    const auto is_whole = [](double x) { return x == std::floor(x) && std::abs(x) <= 1 << 20; };
    if (is_whole(low) && is_whole(high)) bins_.whole_span = static_cast<int>(high - low);
  }
}

void Quantizer::read(const Image& image, Index first, Index count, Level* out,
                     Level missing) const {
  Bins bins = bins_;
  bins.missing = missing;
  bins.edges = edges_.data();
  require(level_kernels().quantize(image, bins, first, count, out),
          "an image holds values other than the levels 0 to ", bins.levels - 1,
          "; pass value_range=(low, high) or value_range=\"image\" to quantise it");
}

ValueRange value_range(Images images) {
  check_images(images);
  std::vector<ValueRange> ranges(images.size());
  for_each_image(images, 0.3, [&](Index i) { ranges[i] = range_of(images[i]); });
  ValueRange all{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
  for (const auto& [low, high] : ranges) all = {std::min(all.low, low), std::max(all.high, high)};
  return all;
}

std::vector<double> equal_probability_edges(Images images, Index levels) {
  check_quantization({.levels = levels});
  check_images(images);
  std::vector<Index> starts{0};
  for (const Image& image : images) starts.push_back(starts.back() + pixel_count(image));
  require(starts.back() <= max_ranked_values, "there are ", starts.back(),
          " pixels, and the limit for levels of equal probability is ", max_ranked_values,
          "; find the edges from a sample");
  const Buffer<double> values(starts.back());
  for_each_image(images, 0.5, [&](Index i) {
    const Index pixels = pixel_count(images[i]);
    parallel_for(ceil_div(pixels, pixel_block), 0.5 * pixel_block, [&](Index block) {
      const Index first = block * pixel_block;
      pixel_kernels().read(images[i], first, std::min(pixel_block, pixels - first),
                           &values[starts[i] + first]);
    });
  });
  if (images.empty()) return std::vector<double>(levels - 1);
  const RankedValues ranked({values.data(), static_cast<std::size_t>(starts.back())});
  if (ranked.count() == 0) return std::vector<double>(levels - 1);
  // A value has level k or more if at least k / levels of the values are smaller.
  std::vector<Index> ranks;
  for (Index k = 1; k < levels; ++k) ranks.push_back(ceil_div(k * ranked.count(), levels) - 1);
  std::vector<double> edges(ranks.size());
  ranked.select(ranks, edges);
  return edges;
}

}  // namespace texgeo
