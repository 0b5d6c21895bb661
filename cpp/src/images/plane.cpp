#include "images/plane.hpp"

#include <array>
#include <cmath>
#include <functional>

#include "images/flat_areas.hpp"
#include "images/pixels.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

// Of a few pixels from the middle of the image.
Summary summarize_middle(const Image& image) {
  std::array<double, 128> grey;
  const Index size = pixel_count(image), count = std::min<Index>(size, grey.size());
  pixel_kernels().read(image, (size - count) / 2, count, grey.data());
  return pixel_kernels().summarize(grey.data(), count);
}

double centre_of(const Summary& summary) {
  if (summary.count == 0) return 0;
  const double mean = summary.sum / static_cast<double>(summary.count);
  return std::isfinite(mean) ? mean : summary.low / 2 + summary.high / 2;
}

// Writes the grey values in single precision. Centring comes before rounding, so a large offset
// costs no digits.
MomentSums rescale(const Image& image, double centre, double gain, float* values) {
  const auto block = [&](const double* grey, Index first, Index count) {
    return pixel_kernels().rescale(grey, count, centre, gain, values + first);
  };
  return reduce_blocks(image, block, std::plus());
}

// Of the values (grey − centre) · gain.
struct Centred {
  double centre, gain;
  MomentSums moments;
};

// Writes the grey values with a mean near 0 and a moderate deviation, or zeros if they are equal.
Centred read_centred(const Image& image, float* values) {
  // Halves keep the range finite.
  const auto gain_of = [](const Summary& summary) {
    const double half_range = summary.high / 2 - summary.low / 2;
    return std::isnormal(half_range) ? 0.5 / half_range : 0;
  };
  // A few pixels usually serve, which saves reading the image twice.
  if (const Summary part = summarize_middle(image); gain_of(part) > 0) {
    const MomentSums moments = rescale(image, centre_of(part), gain_of(part), values);
    const bool centred = moments.first * moments.first < 0.5 * moments.count * moments.second;
    if (centred && moments.second < 1e30) return {centre_of(part), gain_of(part), moments};
  }
  const Summary whole = summarize(image);
  const double centre = centre_of(whole), gain = gain_of(whole);
  return {centre, gain, rescale(image, centre, gain, values)};
}

}  // namespace

void check_planes(Images images, Index least_rows, Index least_cols) {
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    require_image(image.slices == 1, i, "is a volume; pass its slices as images");
    require_image(image.rows >= least_rows && image.cols >= least_cols, i, "is ", image.rows, "×",
                  image.cols, "; the least size is ", least_rows, "×", least_cols);
    require_image(image.cols <= max_plane_pixels / image.rows, i, "has more than ",
                  max_plane_pixels, " pixels, the limit; cut it into tiles");
  }
  check_images(images);
}

template <class T>
Plane<T> read_plane(const Image& image, bool keep_offset) {
  Plane<T> plane(image.rows, image.cols);
  const double centre = keep_offset ? 0 : centre_of(summarize_middle(image));
  const auto copy = [&](const double* grey, Index first, Index count) {
    if constexpr (std::is_same_v<T, float>) {
      return pixel_kernels().rescale(grey, count, centre, 1, &plane.values[first]).count;
    } else {
      return pixel_kernels().rescale_doubles(grey, count, centre, 1, &plane.values[first]).count;
    }
  };
  plane.has_gaps =
      reduce_blocks(image, copy, std::plus()) < static_cast<double>(pixel_count(image));
  return plane;
}

template Plane<float> read_plane(const Image&, bool);
template Plane<double> read_plane(const Image&, bool);

Plane<float> standardize(const Image& image, FlatAreas flat_areas) {
  const Index size = pixel_count(image);
  Plane<float> plane(image.rows, image.cols);
  float* values = plane.values.data();
  const auto [centre, gain, moments] = read_centred(image, values);
  const auto [count, sum, squares] = moments;
  plane.mean = centre;
  plane.has_gaps = count < static_cast<double>(size);
  const double variance = (squares - sum * sum / count) / count;
  if (!(variance > 0)) return plane;

  if (flat_areas == FlatAreas::leave_out) {
    if (const auto textured = textured_pixels(plane, static_cast<Index>(count));
        !textured.empty()) {
      plane.values = {};
      Image rest = image;
      rest.mask = textured.data();
      return standardize(rest, FlatAreas::keep);
    }
  }
  plane.mean += sum / count / gain;
  plane.deviation = std::sqrt(variance) / gain;
  const auto mean = static_cast<float>(sum / count);
  const auto factor = static_cast<float>(1 / std::sqrt(variance));
  parallel_for(ceil_div(size, pixel_block), 0.1 * pixel_block, [=](Index block) {
    float* first = values + block * pixel_block;
    std::transform(first, first + std::min(pixel_block, size - block * pixel_block), first,
                   [=](float value) { return (value - mean) * factor; });
  });
  return plane;
}

}  // namespace texgeo
