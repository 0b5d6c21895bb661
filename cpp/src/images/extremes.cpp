#include "texgeo/extremes.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "images/pixels.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double widest_gap = 1.5;

Index far_pixels_among(Index count) {
  return count < 64 ? 0 : std::clamp<Index>(count / 1000, 1, max_far_pixels);
}

// Keeps the `keep` least of more than 2 · keep values, then the `keep` greatest. The innermost of
// each end lie at keep − 1 and at keep.
void drop_middle(std::vector<double>& values, Index keep) {
  std::nth_element(values.begin(), values.begin() + keep - 1, values.end());
  std::nth_element(values.begin() + keep, values.end() - keep, values.end());
  values.erase(values.begin() + keep, values.end() - keep);
}

Extremes merge_keeping(const Extremes& a, const Extremes& b, Index keep) {
  Extremes both{std::vector<double>(a.values.size() + b.values.size()), a.count + b.count};
  std::ranges::merge(a.values, b.values, both.values.begin());
  if (std::ssize(both.values) > 2 * keep) {
    both.values.erase(both.values.begin() + keep, both.values.end() - keep);
  }
  return both;
}

// Of the pixels from `first` to before `end`.
Extremes gather(const Image& image, Index first, Index end, Index keep) {
  constexpr Index block = 1024;
  Extremes found;
  std::vector<double>& values = found.values;
  double below = infinity, above = -infinity;
  const Buffer<double> grey(block);
  for (; first < end; first += block) {
    const Index count = std::min(block, end - first);
    pixel_kernels().read(image, first, count, grey.data());
    found.count += pixel_kernels().summarize(grey.data(), count).count;
    const Index outside = pixel_kernels().keep_outside(grey.data(), count, below, above);
    values.insert(values.end(), grey.data(), grey.data() + outside);
    if (std::ssize(values) > 4 * keep) {
      drop_middle(values, keep);
      below = values[keep - 1];
      above = values[keep];
    }
  }
  if (std::ssize(values) > 2 * keep) drop_middle(values, keep);
  std::ranges::sort(values);
  return found;
}

Extremes gather(Images images, Index keep) {
  constexpr Index part_size = Index{1} << 20;
  const auto both = [&](const Extremes& a, const Extremes& b) { return merge_keeping(a, b, keep); };
  Extremes all;
  for (const Image& image : images) {
    const Index size = pixel_count(image);
    const auto part = [&](Index i) {
      return gather(image, i * part_size, std::min(size, (i + 1) * part_size), keep);
    };
    all = both(all, parallel_reduce(ceil_div(size, part_size), part_size, part, both));
  }
  return all;
}

}  // namespace

Extremes extremes(Images images) {
  check_images(images);
  return gather(images, max_far_pixels + 1);
}

Extremes merge(const Extremes& a, const Extremes& b) {
  return merge_keeping(a, b, max_far_pixels + 1);
}

std::pair<double, double> robust_range(const Extremes& extremes) {
  const std::vector<double>& values = extremes.values;
  if (values.empty()) return {infinity, -infinity};
  const Index last = std::ssize(values) - 1;
  Index low = far_pixels_among(extremes.count), high = last - low;
  require(low <= high, "the extremes hold too few values for their count");
  while (true) {
    // Halves keep differences finite. One value has no width to judge a gap by.
    const auto gap = [&](Index from, Index to) { return values[to] / 2 - values[from] / 2; };
    const double below = low > 0 ? gap(low - 1, low) : infinity;
    const double above = high < last ? gap(high, high + 1) : infinity;
    const double nearest = std::min(below, above), width = gap(low, high);
    if (nearest == infinity || (width > 0 && nearest > widest_gap * width)) break;
    below < above ? --low : ++high;
  }
  return {values[low], values[high]};
}

std::pair<double, double> robust_range(Images images) {
  check_images(images);
  Index pixels = 0;
  for (const Image& image : images) pixels += pixel_count(image);
  return robust_range(gather(images, far_pixels_among(pixels) + 1));
}

}  // namespace texgeo
