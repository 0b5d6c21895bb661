#include "kernels/descriptors/derivatives.hpp"

#include <cmath>

#include "descriptors/channels.hpp"
#include "descriptors/logarithms.hpp"
#include "descriptors/parts/parts.hpp"
#include "kernels/wavelets/scatter.hpp"
#include "runtime/parallel.hpp"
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

}  // namespace

void add_derivatives(const PreparedImage& image, Descriptor& out) {
  const Products sums = sum_plane(image.grey);
  const auto mean = [&](Index i, Index j) { return sums[i * (p + 1) + j] / sums.back(); };
  const auto unit = [&](Index i) { return i == 0 ? 1 : mean(p, i); };
  for (Index i = 1; i < p; ++i) out.add(std::log(mean(p, i)));
  out.add_logarithm(p, least_variance, [&](Index i, Index j) {
    return (mean(i, j) - mean(p, i) * mean(p, j)) / (unit(i) * unit(j));
  });
}

}  // namespace texgeo
