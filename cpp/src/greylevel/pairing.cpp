#include "greylevel/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

ValueRange range_of(const Image& image) {
  const Summary summary = summarize(along_memory(image, {.offsets = {}}).image);
  return {summary.low, summary.high};
}

Quantizer make_quantizer(const Image& image, const Pairing& pairing) {
  const auto levels = static_cast<int>(pairing.levels);
  if (pairing.quantize == Quantize::none) return {levels, false, 0, 0, 0};
  const auto [low, high] = pairing.quantize == Quantize::fixed ? pairing.range : range_of(image);
  if (!(low < high)) return {levels, true, 0, 0, 0};
  const double scale = std::min(levels / (high / 2 - low / 2), std::numeric_limits<double>::max());
  // A value within rounding error of an edge counts as on it, so that a picture has the same levels
  // as integers and as floats in [0, 1].
  const double magnitude = std::max(std::abs(low), std::abs(high));
  const double error = image.type == PixelType::float32 && magnitude <= 1 ? 0x1p-24 : 0x1p-50;
  return {levels, true, low / 2, scale, std::min(error * magnitude * scale, 0x1p-10)};
}

}  // namespace

void check_pairing(const Pairing& pairing) {
  require(pairing.levels >= 1 && pairing.levels <= max_levels, "levels is ", pairing.levels,
          ", and the limit is 1 to ", max_levels, "; use value_range to quantise to fewer levels");
  require(!pairing.offsets.empty() && std::ssize(pairing.offsets) <= max_offsets, "there are ",
          pairing.offsets.size(), " offsets, and the limit is 1 to ", max_offsets);
  require(pairing.quantize <= Quantize::image, "the way to quantise is unknown");
  const auto [low, high] = pairing.range;
  require(pairing.quantize != Quantize::fixed ||
              (std::isfinite(low) && std::isfinite(high) && low < high),
          "value_range is (", low, ", ", high, "); give two finite values, the lower first");
}

bool fits(const Offset& offset, Index slices, Index rows, Index cols) {
  const auto within = [](Index step, Index size) { return -size < step && step < size; };
  return within(offset.slice, slices) && within(offset.row, rows) && within(offset.col, cols);
}

Oriented along_memory(const Image& image, const Pairing& pairing) {
  Oriented result{image, pairing};
  if (image.mask != nullptr) return result;  // a mask is always in row-major order
  Image& to = result.image;
  const auto try_axis = [&](Index& size, Index& stride, Index Offset::* step) {
    if (size < 16 || std::abs(stride) >= std::abs(to.col_stride)) return;
    std::swap(size, to.cols);
    std::swap(stride, to.col_stride);
    for (Offset& offset : result.pairing.offsets) std::swap(offset.*step, offset.col);
  };
  try_axis(to.slices, to.slice_stride, &Offset::slice);
  try_axis(to.rows, to.row_stride, &Offset::row);
  return result;
}

LevelReader::LevelReader(const Image& image, const Pairing& pairing)
    : image_(image), quantizer_(make_quantizer(image, pairing)) {}

void LevelReader::read(Index first, Index count, Level* out) const {
  require(level_kernels().quantize(image_, quantizer_, first, count, out),
          "an image holds values other than the levels 0 to ", quantizer_.levels - 1,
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

}  // namespace texgeo
