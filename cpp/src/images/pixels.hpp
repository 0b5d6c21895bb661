// Checks and whole-image statistics.
#pragma once

#include <algorithm>

#include "kernels/images/pixels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

inline constexpr Index max_pixels = Index{1} << 36;
inline constexpr Index max_channels = 1024;
/// As many doubles as stay in the first-level cache between two passes.
inline constexpr Index pixel_block = 2048;

inline Index pixel_count(const Image& image) { return image.slices * image.rows * image.cols; }

/// Refuses images that are empty, null or past the limits.
void check_images(Images images);

/// Folds block(grey, first, count) over the image's grey values with `merge`, in a fixed order.
template <class Block, class Merge>
auto reduce_blocks(const Image& image, const Block& block, const Merge& merge) {
  constexpr Index part_size = 32 * pixel_block;
  const Index size = pixel_count(image);
  const auto part = [&](Index i) {
    const Buffer<double> grey(pixel_block);
    const Index end = std::min(size, (i + 1) * part_size);
    const auto from = [&](Index first) {
      const Index count = std::min(pixel_block, end - first);
      pixel_kernels().read(image, first, count, grey.data());
      return block(grey.data(), first, count);
    };
    auto result = from(i * part_size);
    for (Index first = i * part_size + pixel_block; first < end; first += pixel_block) {
      result = merge(result, from(first));
    }
    return result;
  };
  return parallel_reduce(ceil_div(size, part_size), 0.3 * part_size, part, merge);
}

/// The range, sum and number of the grey values that are not left out.
Summary summarize(const Image& image);

}  // namespace texgeo
