#include "kernels/descriptors/derivatives.hpp"

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<float>;

// Bounds the slope of the square root, which would otherwise magnify rounding errors near 0.
constexpr float least_magnitude = 1e-4F;

void rectify(const float* smooth, Index stride, Index spacing, Index rows, Index cols,
             float* channels, Index plane) {
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; col += lanes<float>) {
      const auto at = [&](Index down, Index right) {
        return load(smooth + (row + down * spacing) * stride + col + right * spacing);
      };
      const V x = at(0, 1) - at(0, -1), y = at(1, 0) - at(-1, 0);
      const V across = at(0, 1) + at(0, -1), along = at(1, 0) + at(-1, 0);
      const V laplacian = across + along - 4 * at(0, 0);
      const V twist = (at(1, 1) + at(-1, -1)) - (at(1, -1) + at(-1, 1));
      const V values[] = {x,
                          y,
                          (x + y) * 0.70710678F,
                          (x - y) * 0.70710678F,
                          max(laplacian, V{}),
                          min(laplacian, V{}),
                          across - along,
                          twist / 2};
#pragma GCC unroll 8
      for (Index c = 0; c < 8; ++c) {
        store(channels + c * plane + row * cols + col, sqrt(abs(values[c]) + least_magnitude));
      }
    }
  }
}

void sum_cells(const float* a, const float* b, const float* weights, Index rows, Index cols,
               float* sums) {
  for (Index row = 0; row < rows; row += 4) {
    for (Index col = 0; col < cols; col += lanes<float>) {
      V total{};
#pragma GCC unroll 4
      for (Index r = row; r < row + 4; ++r) {
        const Index at = r * cols + col;
        total += load(a + at) * load(weights + at) * load(b + at);
      }
      store_run_sums<4>(sums, total);
      sums += lanes<float> / 4;
    }
  }
}

}  // namespace

const DerivativeKernels derivative{rectify, sum_cells};

}  // namespace texgeo::TEXGEO_ISA
