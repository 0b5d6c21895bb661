#include "image/plane.hpp"

#include <cmath>
#include <functional>

#include "image/flat_areas.hpp"
#include "image/pixels.hpp"
#include "runtime/check.hpp"

namespace texgeo {

void check_planes(Images images, Index least_rows, Index least_cols) {
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    require(image.slices == 1, "image ", i, " is a volume; pass its slices as images");
    require(image.rows >= least_rows && image.cols >= least_cols, "image ", i, " is ", image.rows,
            "×", image.cols, "; the least size is ", least_rows, "×", least_cols);
    require(image.cols <= max_plane_pixels / image.rows, "image ", i, " has more than ",
            max_plane_pixels, " pixels, the limit; cut it into tiles");
  }
  check_images(images);
}

template <class T>
Plane<T> read_plane(const Image& image) {
  Plane<T> plane(image.rows, image.cols);
  const auto copy = [&](const double* grey, Index first, Index count) {
    std::copy_n(grey, count, plane.values.data() + first);
    return pixel_kernels().summarize(grey, count).count;
  };
  plane.has_gaps = reduce_blocks(image, copy, std::plus()) < pixel_count(image);
  return plane;
}

template Plane<float> read_plane(const Image&);
template Plane<double> read_plane(const Image&);

Plane<float> standardize(const Image& image, FlatAreas flat_areas) {
  const Index size = pixel_count(image);
  const Summary summary = summarize(image);
  const auto count = static_cast<double>(summary.count);
  Plane<float> plane(image.rows, image.cols);
  plane.has_gaps = summary.count < size;
  float* values = plane.values.data();

  // Centring comes before rounding to single precision, so a large offset costs no digits. Halves
  // keep the range finite.
  const double half_range = summary.high / 2 - summary.low / 2;
  const double gain = std::isnormal(half_range) ? 0.5 / half_range : 0;
  const double mean = summary.sum / count;
  const double centre = std::isfinite(mean) ? mean : summary.low + half_range;
  const auto rescale = [&](const double* grey, Index first, Index length) {
    return pixel_kernels().rescale(grey, length, centre, gain, values + first);
  };
  const Sums sums = reduce_blocks(image, rescale, [](const Sums& a, const Sums& b) {
    return Sums{a.first + b.first, a.second + b.second};
  });
  // The centre misses the mean when the sum overflowed, or was rounded to whole numbers.
  const double excess = sums.first / count, squares = sums.second - excess * sums.first;
  if (!(squares > 0)) return plane;

  if (flat_areas == FlatAreas::leave_out) {
    if (const auto textured = textured_pixels(plane, summary.count); !textured.empty()) {
      plane.values = {};
      Image rest = image;
      rest.mask = textured.data();
      return standardize(rest, FlatAreas::keep);
    }
  }
  const auto factor = static_cast<float>(std::sqrt(count / squares));
  parallel_for(ceil_div(size, pixel_block), 0.1 * pixel_block, [&](Index block) {
    float* first = values + block * pixel_block;
    std::transform(first, first + std::min(pixel_block, size - block * pixel_block), first,
                   [factor, shift = static_cast<float>(excess)](float value) {
                     return (value - shift) * factor;
                   });
  });
  return plane;
}

}  // namespace texgeo
