#include "texgeo/layers.hpp"

#include <algorithm>
#include <array>

#include "images/pixels.hpp"
#include "runtime/check.hpp"

namespace texgeo {

void to_layers(const Image& image, std::span<const double> records, std::span<float> layers) {
  check_images({&image, 1});
  const Index pixels = pixel_count(image), values = std::ssize(records) / pixels;
  require(std::ssize(records) == pixels * values && layers.size() == records.size(),
          "the records and the layers need the same number of values for each of ", pixels,
          " pixels");
  constexpr Index block = 256;  // Its records stay in the cache while each layer is taken out.
  parallel_for(ceil_div(pixels, block), static_cast<double>(block * values), [&](Index b) {
    const Index first = b * block, count = std::min(block, pixels - first);
    std::array<double, block> grey;
    pixel_kernels().read(image, first, count, grey.data());
    for (Index v = 0; v < values; ++v) {
      const double* from = &records[first * values + v];
      float* to = &layers[v * pixels + first];
      // A grey value times 0 is NaN at a pixel that is left out, and otherwise 0.
      for (Index i = 0; i < count; ++i) to[i] = static_cast<float>(from[i * values] + grey[i] * 0);
    }
  });
}

}  // namespace texgeo
