#include "image/pixels.hpp"

#include <algorithm>
#include <limits>

#include "runtime/buffer.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr Summary no_values{std::numeric_limits<double>::infinity(),
                            -std::numeric_limits<double>::infinity(), 0, 0};

Summary merge(const Summary& a, const Summary& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.sum + b.sum, a.count + b.count};
}

}  // namespace

void check_images(Images images) {
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    require(image.slices > 0 && image.rows > 0 && image.cols > 0 && image.channels > 0, "image ", i,
            " is empty (", image.rows, "×", image.cols, "); the least size is 1×1");
    require(image.data != nullptr, "image ", i, " has a null data pointer");
    require(image.type <= PixelType::float64, "image ", i, " has an unknown pixel type");
    require(image.cols <= max_pixels / image.slices / image.rows, "image ", i, " has more than ",
            max_pixels, " pixels, the limit; cut it into tiles");
    require(image.channels <= max_channels, "image ", i, " has ", image.channels,
            " channels, and the limit is ", max_channels, "; channels belong on the last axis");
  }
}

Summary summarize(const Image& image) {
  constexpr Index part_size = 32 * pixel_block;
  const auto& kernels = pixel_kernels();
  const Index size = pixel_count(image);
  const Index parts = ceil_div(size, part_size);
  const Buffer<Summary> partial(parts);
  parallel_for(parts, 0.3 * part_size, [&](Index part) {
    const Buffer<double> grey(pixel_block);
    const Index end = std::min(size, (part + 1) * part_size);
    Summary summary = no_values;
    for (Index first = part * part_size; first < end; first += pixel_block) {
      const Index count = std::min(pixel_block, end - first);
      kernels.read(image, first, count, grey.data());
      summary = merge(summary, kernels.summarize(grey.data(), count));
    }
    partial[part] = summary;
  });
  Summary whole = no_values;
  for (Index part = 0; part < parts; ++part) whole = merge(whole, partial[part]);
  return whole;
}

}  // namespace texgeo
