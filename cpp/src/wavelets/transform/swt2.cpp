#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "wavelets/transform/tiled_transform.hpp"

namespace texgeo {
namespace {

template <class T>
void transform_images(Images images, const Transform& transform, std::span<T> subbands) {
  const Index size = swt2_size(images, transform);
  require(std::ssize(subbands) == size, "the output needs ", size, " values");
  const Index count = 3 * transform.levels;
  const double cost = 2 * transform_cost(transform);
  // Details ignore an offset if the high-pass filter sums to 0, as nearly all do. Doubles keep it,
  // since they would show the last digits of that sum.
  const auto& highpass = transform.wavelet.highpass;
  const bool keep_offset = std::is_same_v<T, double> ||
                           std::abs(std::accumulate(highpass.begin(), highpass.end(), 0.0)) > 1e-10;
  for_each_image(images, cost, [&](Index i) {
    Plane<T> plane = read_plane<T>(images[i], keep_offset);
    fill_gaps(plane);
    const Index pixels = plane.rows * plane.cols;
    T* result = subbands.data() + i * count * pixels;
    const auto tiles = cut_tiles(plane.rows, plane.cols, transform);
    parallel_for(std::ssize(tiles), cost * static_cast<double>(tiles[0].area()), [&](Index t) {
      std::array<T*, 3 * max_wavelet_levels> targets{};
      for (Index s = 0; s < count; ++s) {
        targets[s] = result + s * pixels + tiles[t].rows.begin * plane.cols + tiles[t].cols.begin;
      }
      transform_tile<T>(plane, transform, tiles[t], targets, plane.cols, 0);
    });
    if (plane.valid.empty()) return;
    parallel_for(count, static_cast<double>(pixels), [&](Index s) {
      for (Index pixel = 0; pixel < pixels; ++pixel) {
        if (plane.valid[pixel] == 0)
          result[s * pixels + pixel] = std::numeric_limits<T>::quiet_NaN();
      }
    });
  });
}

}  // namespace

Wavelet db4() {
  Wavelet wavelet{
      {-0.010597401785069032, 0.0328830116668852, 0.030841381835560764, -0.18703481171909309,
       -0.027983769416859854, 0.6308807679298589, 0.7148465705529157, 0.2303778133088965},
      {}};
  wavelet.highpass.assign(wavelet.lowpass.rbegin(), wavelet.lowpass.rend());
  for (std::size_t k = 0; k < wavelet.highpass.size(); k += 2) wavelet.highpass[k] *= -1;
  return wavelet;
}

Index swt2_size(Images images, const Transform& transform) {
  check_transform(transform);
  check_planes(images);
  Index size = 0;
  for (const Image& image : images) {
    require(image.rows == images[0].rows && image.cols == images[0].cols,
            "the images differ in size; transform them one at a time");
    size += 3 * transform.levels * image.rows * image.cols;
  }
  return size;
}

void swt2(Images images, const Transform& transform, std::span<float> subbands) {
  transform_images(images, transform, subbands);
}

void swt2(Images images, const Transform& transform, std::span<double> subbands) {
  transform_images(images, transform, subbands);
}

}  // namespace texgeo
