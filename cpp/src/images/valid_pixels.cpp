#include <cmath>
#include <functional>

#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "texgeo/descriptors.hpp"

namespace texgeo {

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
