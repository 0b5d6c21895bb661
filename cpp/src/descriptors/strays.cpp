// Hot pixels and frames. Either would set the contrast by which a whole image is measured.
#include <array>
#include <cmath>
#include <functional>

#include "images/pixels.hpp"
#include "images/plane.hpp"
#include "runtime/check.hpp"
#include "texgeo/descriptors.hpp"

namespace texgeo {
namespace {

// In units of Level::spread; about 20 deviations of a normal law.
constexpr double hot = 12;
// A bright speck spills over into its neighbours, which tells it from a fault of the sensor.
constexpr double spill = 0.1;
// More than one pixel in this many is part of the texture.
constexpr Index rarity = 500;

struct Level {
  double median = 0;
  // Nine tenths of the pixels are this close to the median.
  double spread = 0;
};

Level sample_level(const Image& image) {
  constexpr Index runs = 32, run = 8;
  const Index size = pixel_count(image), length = std::min(run, size);
  std::array<double, runs * run> values{};
  for (Index i = 0; i < runs; ++i) {
    pixel_kernels().read(image, (size - length) * (2 * i + 1) / (2 * runs + 1), length,
                         &values[i * length]);
  }
  double* const first = values.data();
  const Index count =
      std::remove_if(first, first + runs * length, [](double v) { return std::isnan(v); }) - first;
  if (count < 2 * run) return {};
  const auto select = [&](Index rank) {
    std::nth_element(first, first + rank, first + count);
    return first[rank];
  };
  const double median = select(count / 2);
  for (Index i = 0; i < count; ++i) first[i] = std::abs(first[i] - median);
  return {median, select(count * 9 / 10)};
}

double pixel_at(const Image& image, Index index) {
  double value = 0;
  pixel_kernels().read(image, index, 1, &value);
  return value;
}

void mark_hot_pixels(const Plane<double>& plane, Level level, std::vector<std::uint8_t>& usable) {
  const auto excess = [&](Index row, Index col) {
    return std::abs(plane.values[row * plane.cols + col] - level.median);
  };
  std::vector<Index> found;
  for (Index row = 0; row < plane.rows; ++row) {
    for (Index col = 0; col < plane.cols; ++col) {
      if (!(excess(row, col) > hot * level.spread)) continue;
      const double bound = std::max(spill * excess(row, col), 3 * level.spread);
      Index bright = 0;
      for (Index r = std::max<Index>(row - 1, 0); r < std::min(row + 2, plane.rows); ++r) {
        for (Index c = std::max<Index>(col - 1, 0); c < std::min(col + 2, plane.cols); ++c)
          bright += excess(r, c) > bound ? 1 : 0;
      }
      if (bright == 1) found.push_back(row * plane.cols + col);
    }
  }
  if (std::ssize(found) > 1 + std::ssize(usable) / rarity) return;
  for (const Index index : found) usable[index] = 0;
}

// Marks the rows and columns at each edge that hold nothing but `value`.
void mark_frame(const Plane<double>& plane, double value, std::vector<std::uint8_t>& usable) {
  const auto mark_lines = [&](Index first, Index line_step, Index lines, Index step, Index length) {
    const auto is_blank = [&](Index line) {
      Index k = 0;
      while (k < length && plane.values[first + line * line_step + k * step] == value) ++k;
      return k == length;
    };
    Index count = 0;
    while (count < lines && is_blank(count)) ++count;
    // Blank lines inside the image too are stripes, or a grid.
    for (Index line = count; count > 0 && line < lines / 2; ++line) {
      if (is_blank(line)) return;
    }
    for (Index line = 0; line < count; ++line) {
      for (Index k = 0; k < length; ++k) usable[first + line * line_step + k * step] = 0;
    }
  };
  const Index rows = plane.rows, cols = plane.cols;
  mark_lines(0, cols, rows, 1, cols);
  mark_lines((rows - 1) * cols, -cols, rows, 1, cols);
  mark_lines(0, 1, cols, cols, rows);
  mark_lines(cols - 1, -1, cols, cols, rows);
}

std::vector<std::uint8_t> find_usable(const Image& image) {
  const Level level = sample_level(image);
  if (!(level.spread > 0)) return {};
  const Summary range = summarize(image);
  const bool has_outliers =
      std::max(range.high - level.median, level.median - range.low) > hot * level.spread;
  // A frame is the darkest or the brightest value, and not the background.
  const auto may_frame = [&](double value) {
    return value != level.median &&
           (pixel_at(image, 0) == value || pixel_at(image, pixel_count(image) - 1) == value);
  };
  if (!has_outliers && !may_frame(range.low) && !may_frame(range.high)) return {};

  const Plane<double> plane = read_plane<double>(image, true);
  std::vector<std::uint8_t> usable(pixel_count(image), 1);
  if (has_outliers) mark_hot_pixels(plane, level, usable);
  for (const double value : {range.low, range.high}) {
    if (may_frame(value)) mark_frame(plane, value, usable);
  }
  const Index kept = std::ranges::count(usable, 1);
  return kept == std::ssize(usable) || 2 * kept < std::ssize(usable) ? std::vector<std::uint8_t>()
                                                                     : usable;
}

}  // namespace

std::vector<std::vector<std::uint8_t>> usable_pixels(Images images) {
  check_planes(images);
  std::vector<std::vector<std::uint8_t>> masks(images.size());
  for_each_image(images, 2, [&](Index i) { masks[i] = find_usable(images[i]); });
  return masks;
}

void valid_pixels(const Image& image, std::span<std::uint8_t> valid) {
  check_images({&image, 1});
  require(std::ssize(valid) == pixel_count(image), "the output needs ", pixel_count(image),
          " values");
  const auto mark = [&](const double* grey, Index first, Index count) {
    std::transform(grey, grey + count, &valid[first], [](double v) { return !std::isnan(v); });
    return count;
  };
  reduce_blocks(image, mark, std::plus());
}

}  // namespace texgeo
