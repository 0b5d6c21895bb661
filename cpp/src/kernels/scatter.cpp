// Lanes run across vectors. A block of vectors is whitened and normalised into the first-level
// cache, and its products are then summed in 3×3 tiles, which fit the registers.
#include "kernels/scatter.hpp"

#include "kernels/simd.hpp"
#include "texgeo/fits.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr Index tile = 3;
constexpr Index block_bytes = 2048;  // of each component

// `Fixed` is the dimension when the compiler knows it, and can then keep a vector in registers.
// `Width` groups of lanes share each load of a weight.
template <class T, int Fixed, int Width>
void whiten(const Vectors<T>& vectors, const Index* offsets, const T* __restrict whitening,
            Index first, Index count, Vec<T>* __restrict block) {
  using V = Vec<T>;
  const Index p = Fixed > 0 ? Fixed : vectors.dimension;
  const T* data = vectors.data + first;
  T* norms = vectors.norms + first;
  for (Index at = 0; at < count; at += Width * lanes<T>, block += Width * p) {
    V y[Fixed > 0 ? Fixed : max_dimension][Width];
    V factor[Width] = {};
#pragma GCC unroll 9
    for (Index k = 0; k < p; ++k) {
      for (int w = 0; w < Width; ++w) {
        y[k][w] = in_register(load(data + offsets[k] + at + w * lanes<T>));
      }
    }
    if (whitening != nullptr) {
      const T* weights = opaque(whitening);
#pragma GCC unroll 9
      for (Index i = p - 1; i >= 0; --i) {
        V row[Width];
        for (int w = 0; w < Width; ++w) row[w] = y[i][w] * weights[i * p + i];
#pragma GCC unroll 9
        for (Index j = 0; j < i; ++j) {
          const V weight = in_register(splat(weights[i * p + j]));
          for (int w = 0; w < Width; ++w) row[w] += y[j][w] * weight;
        }
        for (int w = 0; w < Width; ++w) {
          y[i][w] = row[w];
          factor[w] += row[w] * row[w];
        }
      }
    }
    for (int w = 0; w < Width; ++w) {
      T* norm = norms + at + w * lanes<T>;
      const auto kept = load(norm) > 0;
      if (whitening != nullptr) {
        const V square = kept ? factor[w] : V{};
        store(norm, square);
        factor[w] = square > T(1e-36) ? 1 / sqrt(square) : V{};
      } else {
        factor[w] = kept ? splat(T{1}) : V{};
      }
#pragma GCC unroll 9
      for (Index k = 0; k < p; ++k) block[w * p + k] = y[k][w] * factor[w];
    }
  }
}

// Adds the products of components [i, i + 3) and [j, j + 3). Sums for components past the last
// are never read.
template <class V, bool Diagonal>
[[gnu::always_inline]] inline V* add_tile(const V* block, Index p, Index groups, Index i, Index j,
                                          V* __restrict sums) {
  V products[tile][tile] = {};
  for (Index group = 0; group < groups; ++group, block += p) {
    V right[tile];
    for (int b = 0; b < tile; ++b) right[b] = in_register(block[j + b]);
#pragma GCC unroll 3
    for (int a = 0; a < tile; ++a) {
      const V left = Diagonal ? right[a] : in_register(block[i + a]);
#pragma GCC unroll 3
      for (int b = 0; b < (Diagonal ? a + 1 : tile); ++b) products[a][b] += left * right[b];
    }
  }
#pragma GCC unroll 3
  for (int a = 0; a < tile; ++a) {
#pragma GCC unroll 3
    for (int b = 0; b < (Diagonal ? a + 1 : tile); ++b) *sums++ += products[a][b];
  }
  return sums;
}

template <class T, int Fixed, int Width>
void sweep_with(const Vectors<T>& vectors, const T* whitening, T* scratch, double* scatter) {
  using V = Vec<T>;
  const Index p = Fixed > 0 ? Fixed : vectors.dimension;
  const Index padded = (p + tile - 1) / tile * tile;
  Index offsets[max_dimension];
  for (Index k = 0, row = 0, col = 0; k < p; ++k) {
    offsets[k] = row + col;
    if (++col == vectors.cols) row += vectors.stride, col = 0;
  }
  V* sums = reinterpret_cast<V*>(scratch);
  V* block = sums + padded * (padded + 1) / 2;
  for (V* at = sums; at < block; ++at) *at = V{};

  constexpr Index block_size = block_bytes / sizeof(T);
  for (Index first = 0; first < vectors.count; first += block_size) {
    const Index count = min(block_size, vectors.count - first), groups = count / lanes<T>;
    whiten<T, Fixed, Width>(vectors, offsets, whitening, first, count, block);
    block[groups * p] = block[groups * p + 1] = V{};
    V* next = sums;
    for (Index i = 0; i < p; i += tile) {
      for (Index j = 0; j < i; j += tile) next = add_tile<V, false>(block, p, groups, i, j, next);
      next = add_tile<V, true>(block, p, groups, i, i, next);
    }
  }
  for (Index i = 0; i < p; i += tile) {
    for (Index j = 0; j <= i; j += tile) {
      for (Index row = i; row < i + tile; ++row) {
        for (Index col = j; col < min(j + tile, row + 1); ++col, ++sums) {
          if (row < p) scatter[row * p + col] = sum(*sums);
        }
      }
    }
  }
}

template <class T>
void sweep(const Vectors<T>& vectors, const T* whitening, T* scratch, double* scatter) {
  if (vectors.dimension == 9) {
    sweep_with<T, 9, vector_registers / 16>(vectors, whitening, scratch, scatter);
  } else {
    sweep_with<T, 0, 4>(vectors, whitening, scratch, scatter);
  }
}

template <class T>
void spread(const double* rows, Index count, Index p, double unit, T* planes, Index stride,
            T* norms) {
  using V = Vec<double>;
  using Narrow = Vec<T, lanes<double>>;
  for (Index at = 0; at < count; at += lanes<double>) {
    V values[max_dimension], size{}, total{};
    for (Index k = 0; k < p; ++k) {
      values[k] = make_vector<V>([&](int lane) { return rows[(at + lane) * p + k]; });
      size = max(abs(values[k]), size);
      total += values[k] * 0;
    }
    const auto kept = size + total > max(1e-12 * unit, 1e-300);
    const V factor = 1 / max(size * 1e-3, splat(unit));
    for (Index k = 0; k < p; ++k) {
      store(planes + k * stride + at,
            __builtin_convertvector(kept ? values[k] * factor : V{}, Narrow));
    }
    store(norms + at, __builtin_convertvector(kept ? splat(1.0) : V{}, Narrow));
  }
}

}  // namespace

const ScatterKernels scatter{{sweep<float>, spread<float>}, {sweep<double>, spread<double>}};

}  // namespace texgeo::TEXGEO_ISA
