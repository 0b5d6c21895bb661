#include "images/pixels.hpp"

#include <algorithm>

#include "runtime/check.hpp"

namespace texgeo {
namespace {

Summary merge(const Summary& a, const Summary& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.sum + b.sum, a.count + b.count};
}

}  // namespace

void check_images(Images images) {
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    require_image(image.slices > 0 && image.rows > 0 && image.cols > 0 && image.channels > 0, i,
                  "is empty (", image.rows, "×", image.cols, "); the least size is 1×1");
    require_image(image.data != nullptr, i, "has a null data pointer");
    require_image(image.type <= PixelType::float64, i, "has an unknown pixel type");
    require_image(image.cols <= max_pixels / image.slices / image.rows, i, "has more than ",
                  max_pixels, " pixels, the limit; cut it into tiles");
    require_image(image.channels <= max_channels, i, "has ", image.channels,
                  " channels, and the limit is ", max_channels,
                  "; channels belong on the last axis");
  }
}

Summary summarize(const Image& image) {
  const auto& kernels = pixel_kernels();
  const auto block = [&](const double* grey, Index, Index count) {
    return kernels.summarize(grey, count);
  };
  return reduce_blocks(image, block, merge);
}

}  // namespace texgeo
