#include "kernels/learning/products.hpp"

#include "kernels/simd_math.hpp"
#include "kernels/simd_tails.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<float>;
constexpr Index width = lanes<float>;

// Rows × Vectors sums stay in registers. Distances are sums of squared differences: the usual
// expansion into products would cancel for close points.
template <bool Laplace, int Rows, int Vectors>
void run_tile(const ProductJob& job, const float* panel, Index step, Index first_row, Index col) {
  const float* a = job.a + first_row * job.depth;
  V sums[Rows][Vectors] = {};
  for (Index k = 0; k < job.depth; ++k, panel += step) {
    V columns[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) columns[v] = in_register(load(panel + v * width));
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
      const V value = in_register(splat(a[row * job.depth + k]));
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        const V difference = value - columns[v];
        sums[row][v] += Laplace ? difference * difference : value * columns[v];
      }
    }
  }
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      store_some(job.results + (first_row + row) * job.stride + col + v * width,
                 Laplace ? exp(-sqrt(sums[row][v])) : sums[row][v], job.cols - col - v * width);
    }
  }
}

template <bool Laplace, int Vectors>
void run_columns(const ProductJob& job, Index col) {
  constexpr int rows = 6;
  const float* panel = job.b + col;
  Index step = job.stride;
  if (job.rows > 1 || col + Vectors * width > job.cols) {
    for (Index k = 0; k < job.depth; ++k) {
      for (Index c = 0; c < Vectors * width; c += width) {
        store(job.scratch + k * Vectors * width + c,
              load_some(panel + k * step + c, job.cols - col - c));
      }
    }
    panel = job.scratch;
    step = Vectors * width;
  }
  Index row = 0;
  for (; row + rows <= job.rows; row += rows)
    run_tile<Laplace, rows, Vectors>(job, panel, step, row, col);
  for (; row < job.rows; ++row) run_tile<Laplace, 1, Vectors>(job, panel, step, row, col);
}

template <bool Laplace>
void run(const ProductJob& job) {
  constexpr int vectors = vector_registers / 8;
  Index col = 0;
  for (; job.cols - col > (vectors - 1) * width; col += vectors * width)
    run_columns<Laplace, vectors>(job, col);
  for (; col < job.cols; col += width) run_columns<Laplace, 1>(job, col);
}

void softmax(float* planes, Index classes, Index count, Index step) {
  for (Index i = 0; i < count; i += width) {
    const auto get = [&](Index k) { return load_some(planes + k * step + i, count - i); };
    const auto put = [&](Index k, V value) { store_some(planes + k * step + i, value, count - i); };
    V top = get(0), total{};
    for (Index k = 1; k < classes; ++k) top = max(top, get(k));
    for (Index k = 0; k < classes; ++k) {
      const V weight = exp(max(get(k) - top, splat(-60.F)));
      put(k, weight);
      total += weight;
    }
    for (Index k = 0; k < classes; ++k) put(k, get(k) / total);
  }
}

}  // namespace

const ProductKernels product{run<false>, run<true>, softmax};

}  // namespace texgeo::TEXGEO_ISA
