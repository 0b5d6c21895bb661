#include "kernels/descriptors/derivatives.hpp"

#include <cmath>

#include "descriptors/channels.hpp"
#include "descriptors/logarithms.hpp"
#include "images/pixels.hpp"
#include "kernels/wavelets/scatter.hpp"
#include "runtime/check.hpp"
#include "texgeo/descriptors.hpp"

namespace texgeo {
namespace {

constexpr Index p = 1 + derivative_channels;
constexpr Index patch_side = 64;

// The lower triangle of the summed products of the pixel, the channels and the constant 1.
using Products = std::array<double, (p + 1) * (p + 1)>;

Products add(Products a, const Products& b) {
  for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
  return a;
}

Products sum_patch(const Plane<float>& plane, const Patch& patch) {
  // The gap keeps the planes from sharing cache sets.
  const Index step = patch.area() + derivative_padding;
  const Buffer<float> planes((p + 1) * step), scratch(sweep_scratch(p + 1));
  float* weights = &planes[p * step];
  copy_patch(plane, patch, planes.data());
  derive_patch(plane, patch, &planes[step], step);
  mark_patch(plane, patch, weights);
  Products sums{};
  scatter_kernels().floats.sweep({planes.data(), step, 1, p + 1, patch.area(), weights}, nullptr,
                                 scratch.data(), sums.data());
  return sums;
}

Products sum_plane(const Plane<float>& plane) {
  // Patches of equal size, whose area is a multiple of sample_padding.
  const Index down = ceil_div(plane.rows, patch_side), across = ceil_div(plane.cols, patch_side);
  const Index rows = round_up(ceil_div(plane.rows, down), sample_padding / derivative_padding);
  const Index cols = round_up(plane.cols, derivative_padding);
  const Index parts = std::min<Index>(down * across, 256);
  const auto sum_part = [&](Index part) {
    Products sums{};
    for (Index i = part; i < down * across; i += parts) {
      const Index left = i % across * patch_side;
      sums =
          add(sums,
              sum_patch(plane, {i / across * rows, left, rows, std::min(patch_side, cols - left)}));
    }
    return sums;
  };
  return parallel_reduce(parts,
                         10.0 * static_cast<double>(plane.rows * cols) / static_cast<double>(parts),
                         sum_part, add);
}

Plane<float> prepare_plane(const Image& image) {
  Plane<float> plane = standardize(image, FlatAreas::leave_out);
  fill_gaps(plane);
  return plane;
}

void describe(const Image& image, double* log_means, double* covariance) {
  Plane<float> plane = prepare_plane(image);
  // With no pixel, the image is all zeros, and is described like a flat one.
  if (std::ranges::none_of(plane.valid, std::identity())) plane.valid.clear();
  const Products sums = sum_plane(plane);
  const auto mean = [&](Index i, Index j) { return sums[i * (p + 1) + j] / sums.back(); };
  const auto unit = [&](Index i) { return i == 0 ? 1 : mean(p, i); };
  for (Index i = 0; i < p; ++i) {
    if (i > 0) log_means[i - 1] = std::log(mean(p, i));
    for (Index j = 0; j <= i; ++j) {
      covariance[i * p + j] = (mean(i, j) - mean(p, i) * mean(p, j)) / (unit(i) * unit(j));
    }
    covariance[i * p + i] += least_variance;
  }
}

}  // namespace

std::vector<double> derivative_descriptors(Images images) {
  check_planes(images);
  constexpr Index group = max_block_lanes, batch = 64 * group;
  std::vector<double> result(images.size() * derivative_size);
  const Buffer<double> covariances(std::min(batch, std::ssize(images)) * p * p);
  for (Index first = 0; first < std::ssize(images); first += batch) {
    const Index count = std::min(batch, std::ssize(images) - first);
    const auto vector = [&](Index i) { return &result[(first + i) * derivative_size]; };
    for_each_image(images.subspan(first, count), 12, [&](Index i) {
      describe(images[first + i], vector(i), &covariances[i * p * p]);
    });
    parallel_for(ceil_div(count, group), 2e5, [&](Index g) {
      write_logarithms(&covariances[g * group * p * p], p, std::min(group, count - g * group),
                       vector(g * group) + derivative_channels, derivative_size);
    });
  }
  return result;
}

void standard_pixels(const Image& image, std::span<float> values, std::span<std::uint8_t> valid) {
  check_planes({&image, 1});
  const Index size = pixel_count(image);
  require(std::ssize(values) == size && std::ssize(valid) == size, "each output needs ", size,
          " values");
  const Plane<float> plane = prepare_plane(image);
  std::copy_n(plane.values.data(), size, values.begin());
  std::ranges::fill(valid, 1);
  std::ranges::copy(plane.valid, valid.begin());
}

}  // namespace texgeo
