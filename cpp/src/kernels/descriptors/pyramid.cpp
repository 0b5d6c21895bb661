#include "kernels/descriptors/pyramid.hpp"

#include "kernels/simd_math.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<float>;
constexpr Index width = lanes<float>;

// Shortens z where the gradient is so weak that its direction is rounding noise.
constexpr float least_square = 1e-6F;

struct Complex {
  V re, im;
};

inline Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Adds the channels of one vector of pixels.
[[gnu::always_inline]] inline void add_channels(const float* pixel, const float* smoothed,
                                                Index stride, V* sums) {
  const auto at = [&](Index down, Index right) { return load(smoothed + down * stride + right); };
  const Complex g{at(0, 1) - at(0, -1), at(1, 0) - at(-1, 0)};
  const V across = at(0, 1) + at(0, -1), along = at(1, 0) + at(-1, 0);
  const V laplacian = across + along - 4 * at(0, 0);
  const Complex h{across - along, ((at(1, 1) + at(-1, -1)) - (at(1, -1) + at(-1, 1))) / 2};
  const V square = g.re * g.re + g.im * g.im, inverse = 1 / sqrt(square + least_square);
  const Complex z{g.re * inverse, g.im * inverse}, z2 = z * z;
  const Complex turned = h * Complex{z2.re, -z2.im};
  const V contour = laplacian - turned.re;
  sums[gradient_length] += square * inverse;
  sums[dark_blobs] += max(laplacian, V{});
  sums[bright_blobs] -= min(laplacian, V{});
  sums[anisotropy] += sqrt(h.re * h.re + h.im * h.im);
  sums[concave_contours] += max(contour, V{});
  sums[convex_contours] -= min(contour, V{});
  sums[convergence] += abs(turned.im);
  sums[brightness] += load(pixel);
  const Complex g2 = g * z, g4 = g2 * z2, g6 = g4 * z2;
  const Complex terms[harmonics] = {g, g2, g2 * z, g4, g6, g6 * z2, h};
#pragma GCC unroll 7
  for (Index k = 0; k < harmonics; ++k) {
    sums[first_harmonic + 2 * k] += terms[k].re;
    sums[first_harmonic + 2 * k + 1] += terms[k].im;
  }
}

template <int Side>
void average_with(const CellJob& job) {
  float* cells = job.cells;
  for (Index top = 0; top < job.rows; top += Side) {
    for (Index col = 0; col < job.cols; col += width, cells += width / Side) {
      V sums[cell_channels] = {};
      for (Index row = top; row < top + Side; ++row) {
        const Index at = row * job.stride + col;
        add_channels(job.pixels + at, job.smoothed + at, job.stride, sums);
      }
#pragma GCC unroll 22
      for (Index c = 0; c < cell_channels; ++c)
        store_run_sums<Side>(cells + c * job.step, sums[c] * (1.F / (Side * Side)));
    }
  }
}

void average_cells(const CellJob& job) { (job.side == 2 ? average_with<2> : average_with<4>)(job); }

void logarithms(const float* values, float floor, Index count, float* out) {
  for (Index i = 0; i < count; i += width) store(out + i, log(load(values + i) + floor));
}

float coherences(const float* re, const float* im, const float* lengths, float floor, Index count,
                 float* out) {
  V total{};
  for (Index i = 0; i < count; i += width) {
    const V x = load(re + i), y = load(im + i), length = sqrt(x * x + y * y);
    store(out + i, length / (load(lengths + i) + floor));
    total += length;
  }
  return sum(total);
}

float dot(const float* a, const float* b, Index count) {
  V total{};
  for (Index i = 0; i < count; i += width) total += load(a + i) * load(b + i);
  return sum(total);
}

TailSums tails(const float* values, const float* marks, float centre, Index count) {
  V absolute{}, squares{}, cubes{}, low{}, high{};
  for (Index i = 0; i < count; i += width) {
    const V d = (load(values + i) - centre) * load(marks + i);
    absolute += abs(d);
    squares += d * d;
    cubes += d * d * d;
    low = min(low, d);
    high = max(high, d);
  }
  return {sum(absolute), sum(squares), sum(cubes), smallest(low), largest(high)};
}

void normalize_patches(const float* pixels, Index stride, Index count, float floor, float* planes,
                       Index step) {
  for (Index i = 0; i < count; i += width) {
    V patch[16], total{}, squares = splat(floor);
#pragma GCC unroll 16
    for (Index k = 0; k < 16; ++k) total += patch[k] = load(pixels + i + k / 4 * stride + k % 4);
#pragma GCC unroll 16
    for (V& value : patch) {
      value -= total / 16;
      squares += value * value;
    }
    const V factor = 1 / sqrt(squares);
#pragma GCC unroll 16
    for (Index k = 0; k < 16; ++k) store(planes + k * step + i, patch[k] * factor);
  }
}

}  // namespace

const PyramidKernels pyramid{average_cells, logarithms, coherences, dot, tails, normalize_patches};

}  // namespace texgeo::TEXGEO_ISA
