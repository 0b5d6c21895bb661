#include <algorithm>

#include "greylevel/pairing.hpp"
#include "greylevel/sliding.hpp"
#include "images/pixels.hpp"

namespace texgeo {

Index haralick_map_size(const Image& image, const Pairing& pairing, Window window,
                        Features features) {
  check_pairing(pairing);
  check_features(features);
  check_window_area(window, max_window_pixels, "1023 a side in an image, 101 in a volume");
  return check_map(image, window, std::ssize(features));
}

void haralick_map(const Image& image, const Pairing& pairing, Window window, Features features,
                  std::span<double> records) {
  haralick_map_size(image, pairing, window, features);
  check_records(records, pixel_count(image), features);
  const Quantizer quantizer(pairing.quantization(), image);
  // A window this wide already covers the image from every pixel.
  const Window clipped{std::min(window.slices, 2 * image.slices - 1),
                       std::min(window.rows, 2 * image.rows - 1),
                       std::min(window.cols, 2 * image.cols - 1)};
  const FeatureSet set(features);
  const SlidingMapper mapper(set, pairing.levels, window, clipped);
  const Index cost = (clipped.slices * clipped.rows + 4) * std::ssize(pairing.offsets);
  for_each_tile(image, clipped, static_cast<double>(cost), [&](const Tile& tile) {
    mapper.map(image, tile, tile.levels(image, quantizer).data(), pairing.offsets, records.data(),
               std::ssize(features));
  });
}

}  // namespace texgeo
