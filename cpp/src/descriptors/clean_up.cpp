#include "descriptors/clean_up.hpp"

#include <array>
#include <cmath>

#include "images/pixels.hpp"
#include "images/plane.hpp"

namespace texgeo {
namespace {

// In units of Background::spread; about 20 deviations of a normal law.
constexpr double hot = 12;
// A bright speck spills over into its neighbours, which tells it from a fault of the sensor.
constexpr double spill = 0.1;
// More than one pixel in this many is part of the texture.
constexpr Index rarity = 500;

struct Background {
  double median = 0;
  // Nine tenths of the pixels are this close to the median.
  double spread = 0;
};

Background sample_background(const Image& image) {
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

std::vector<Index> find_hot_pixels(const Plane<double>& plane, Background background) {
  const auto excess = [&](Index row, Index col) {
    return std::abs(plane.values[row * plane.cols + col] - background.median);
  };
  std::vector<Index> found;
  for (Index row = 0; row < plane.rows; ++row) {
    for (Index col = 0; col < plane.cols; ++col) {
      if (!(excess(row, col) > hot * background.spread)) continue;
      const double bound = std::max(spill * excess(row, col), 3 * background.spread);
      Index bright = 0;
      for (Index r = std::max<Index>(row - 1, 0); r < std::min(row + 2, plane.rows); ++r) {
        for (Index c = std::max<Index>(col - 1, 0); c < std::min(col + 2, plane.cols); ++c)
          bright += excess(r, c) > bound ? 1 : 0;
      }
      if (bright == 1) found.push_back(row * plane.cols + col);
    }
  }
  if (std::ssize(found) > 1 + plane.rows * plane.cols / rarity) found.clear();
  return found;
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

}  // namespace

CleanMask find_artefacts(const Image& image, const CleanUp& steps) {
  if (!steps.hot_pixels && !steps.frames) return {};
  const Background background = sample_background(image);
  if (!(background.spread > 0)) return {};
  const Summary range = summarize(image);
  const bool has_outliers =
      steps.hot_pixels && std::max(range.high - background.median, background.median - range.low) >
                              hot * background.spread;
  // A frame is the darkest or the brightest value, and not the background.
  const auto may_frame = [&](double value) {
    return steps.frames && value != background.median &&
           (pixel_at(image, 0) == value || pixel_at(image, pixel_count(image) - 1) == value);
  };
  if (!has_outliers && !may_frame(range.low) && !may_frame(range.high)) return {};

  const Plane<double> plane = read_plane<double>(image, true);
  const Index size = pixel_count(image);
  CleanMask mask{std::vector<std::uint8_t>(size, 1), {}};
  if (has_outliers) mask.hot_pixels = find_hot_pixels(plane, background);
  for (const Index index : mask.hot_pixels) mask.usable[index] = 0;
  for (const double value : {range.low, range.high}) {
    if (may_frame(value)) mark_frame(plane, value, mask.usable);
  }
  const Index kept = std::ranges::count(mask.usable, 1);
  if (kept == size || 2 * kept < size) return {};
  for (Index i = 0; image.mask != nullptr && i < size; ++i) {
    if (image.mask[i] == 0) mask.usable[i] = 0;
  }
  return mask;
}

}  // namespace texgeo
