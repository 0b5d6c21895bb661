// Lanes run across vectors. A block of vectors is whitened into the first-level
// cache, and its products are then summed in 3×3 tiles, which fit the registers.
#include "kernels/wavelets/scatter.hpp"

#include "kernels/simd.hpp"
#include "texgeo/fits.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr Index tile = 3;
constexpr Index block_bytes = 2048;  // of each component

// The lower triangle of W, by rows. A vector that has its loads to itself takes them from a table
// of whole vectors, which x86 can read as part of a multiply-add.
template <class T, int Fixed>
class Weights {
 public:
  Weights(const T* whitening, Index p) : whitening_(whitening), p_(p) {
    for (int i = 0, at = 0; whitening != nullptr && i < Fixed; ++i) {
      for (int j = 0; j <= i; ++j) table_[at++] = splat(whitening[i * Fixed + j]);
    }
  }

  Vec<T> operator()(Index i, Index j) const {
    return Fixed > 0 ? table_[i * (i + 1) / 2 + j] : splat(whitening_[i * p_ + j]);
  }

 private:
  const T* whitening_;
  Index p_;
  Vec<T> table_[Fixed * (Fixed + 1) / 2 + 1];
};

// Writes y = Wx for each group of lanes, followed by 1/|y|², or by 0 for a vector that is left out.
// `Fixed` is the dimension when the compiler knows it, and can then keep a vector in registers.
// `Width` groups share each weight.
template <class T, int Fixed, int Width, bool Whiten>
void whiten(const T* data, const Index* offsets, Index dimension, const Weights<T, Fixed>& all,
            Index count, T* __restrict norms, Vec<T>* __restrict block) {
  using V = Vec<T>;
  const Index p = Fixed > 0 ? Fixed : dimension;
  for (Index at = 0; at < count; at += Width * lanes<T>, block += Width * (p + 1)) {
    const auto& weights = *opaque(&all);
    V x[Fixed > 0 ? Fixed : max_dimension][Width], square[Width] = {};
#pragma GCC unroll 9
    for (Index i = 0; i < p; ++i) {
      V y[Width];
      for (int w = 0; w < Width; ++w) {
        y[w] = x[i][w] = in_register(load(data + offsets[i] + at + w * lanes<T>));
      }
      if constexpr (Whiten) {
        for (int w = 0; w < Width; ++w) y[w] = x[0][w] * weights(i, 0);
#pragma GCC unroll 9
        for (Index j = 1; j <= i; ++j) {
          const V weight = weights(i, j);
          for (int w = 0; w < Width; ++w) y[w] += x[j][w] * weight;
        }
        for (int w = 0; w < Width; ++w) square[w] += y[w] * y[w];
      }
      for (int w = 0; w < Width; ++w) block[w * (p + 1) + i] = y[w];
    }
    for (int w = 0; w < Width; ++w) {
      T* own = norms + at + w * lanes<T>;
      const V norm = load(own) > 0 ? (Whiten ? square[w] : splat(T{1})) : V{};
      if (Whiten) store(own, norm);
      block[w * (p + 1) + p] = Whiten ? (norm > T(1e-36) ? 1 / norm : V{}) : norm;
    }
  }
}

// Adds the products of components [i, i + 3) and [j, j + 3). A diagonal tile comes last in its row.
// It has time to spare, and weights its components in place for the rows below. Sums for components
// past the last are never read.
template <class V, bool Diagonal>
[[gnu::always_inline]] inline V* add_tile(V* block, Index p, Index groups, Index i, Index j,
                                          V* __restrict sums) {
  V products[tile][tile] = {};
#pragma GCC unroll 2
  for (Index group = 0; group < groups; ++group, block += p + 1) {
    V right[tile], plain[tile];
    const V factor = block[p];
    for (int b = 0; b < tile; ++b) {
      plain[b] = in_register(block[j + b]);
      right[b] = Diagonal ? plain[b] * factor : plain[b];
      if (Diagonal && j + b < p) block[j + b] = right[b];
    }
#pragma GCC unroll 3
    for (int a = 0; a < tile; ++a) {
      const V left = Diagonal ? plain[a] : in_register(block[i + a]);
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

template <class T, int Fixed, int Width, bool Whiten>
void sweep_with(const Vectors<T>& vectors, const T* whitening, T* scratch, double* scatter) {
  using V = Vec<T>;
  const Index p = Fixed > 0 ? Fixed : vectors.dimension;
  const Index padded = (p + tile - 1) / tile * tile;
  Index offsets[max_dimension];
  for (Index k = 0, row = 0, col = 0; k < p; ++k) {
    offsets[k] = row + col;
    if (++col == vectors.cols) row += vectors.stride, col = 0;
  }
  const Weights<T, Fixed> weights(whitening, p);
  V* sums = reinterpret_cast<V*>(scratch);
  V* block = sums + padded * (padded + 1) / 2;
  for (V* at = sums; at < block; ++at) *at = V{};

  constexpr Index block_size = block_bytes / sizeof(T);
  for (Index first = 0; first < vectors.count; first += block_size) {
    const Index count = min(block_size, vectors.count - first), groups = count / lanes<T>;
    whiten<T, Fixed, Width, Whiten>(vectors.data + first, offsets, p, weights, count,
                                    vectors.norms + first, block);
    block[groups * (p + 1)] = V{};
    V* next = sums;
#pragma GCC unroll 3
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
  constexpr int width = vector_registers / 16;
  const auto run =
      vectors.dimension == 9
          ? (whitening != nullptr ? sweep_with<T, 9, width, true> : sweep_with<T, 9, width, false>)
          : (whitening != nullptr ? sweep_with<T, 0, 4, true> : sweep_with<T, 0, 4, false>);
  run(vectors, whitening, scratch, scatter);
}

// Transposes a square of vectors, by exchanging ever larger blocks.
template <int Block = 1, class V, int Side>
[[gnu::always_inline]] inline void transpose(V (&rows)[Side]) {
  const auto exchange = [&]<int... Each>(V& upper, V& lower, std::integer_sequence<int, Each...>) {
    const V a = upper, b = lower;
    upper = __builtin_shufflevector(a, b, ((Each & Block) != 0 ? Side + Each - Block : Each)...);
    lower = __builtin_shufflevector(a, b, ((Each & Block) != 0 ? Side + Each : Each + Block)...);
  };
#pragma GCC unroll 8
  for (int i = 0; i < Side; ++i) {
    if ((i & Block) == 0)
      exchange(rows[i], rows[i + Block], std::make_integer_sequence<int, Side>{});
  }
  if constexpr (2 * Block < Side) transpose<2 * Block>(rows);
}

template <class T, int Fixed>
void spread_with(const double* rows, Index count, Index dimension, double unit, T* planes,
                 Index stride, T* norms) {
  using V = Vec<double>;
  using Narrow = Vec<T, lanes<double>>;
  constexpr int side = lanes<double>;
  constexpr std::uintptr_t ahead = 4096;  // bytes
  const Index p = Fixed > 0 ? Fixed : dimension, whole = p - p % side;
  const double least = max(1e-12 * unit, 1e-300), gain = 1 / unit;
  for (Index at = 0; at < count; at += side, rows += side * p) {
    V values[Fixed > 0 ? Fixed : max_dimension], size{}, total{};
#pragma GCC unroll 4
    for (Index k = 0; k < whole; k += side) {
      V square[side];
#pragma GCC unroll 8
      for (int lane = 0; lane < side; ++lane) square[lane] = load(rows + lane * p + k);
      transpose(square);
#pragma GCC unroll 8
      for (int lane = 0; lane < side; ++lane) values[k + lane] = square[lane];
    }
    for (Index k = whole; k < p; ++k) {
      values[k] = make_vector<V>([&](int lane) { return rows[lane * p + k]; });
    }
#pragma GCC unroll 9
    for (Index k = 0; k < p; ++k) {
      // As a number, the address may lie past the sample.
      const auto later = reinterpret_cast<std::uintptr_t>(rows + k * side) + ahead;
      __builtin_prefetch(reinterpret_cast<void*>(later));  // NOLINT(performance-no-int-to-ptr)
      size = max(abs(values[k]), size);
      total += values[k] * 0;
    }
    const auto kept = size + total > least;
    const V factor = min(1e3 / size, splat(gain));
#pragma GCC unroll 9
    for (Index k = 0; k < p; ++k) {
      store(planes + k * stride + at,
            __builtin_convertvector(kept ? values[k] * factor : V{}, Narrow));
    }
    store(norms + at, __builtin_convertvector(kept ? splat(1.0) : V{}, Narrow));
  }
}

template <class T>
void spread(const double* rows, Index count, Index p, double unit, T* planes, Index stride,
            T* norms) {
  (p == 9 ? spread_with<T, 9> : spread_with<T, 0>)(rows, count, p, unit, planes, stride, norms);
}

}  // namespace

const ScatterKernels scatter{{sweep<float>, spread<float>}, {sweep<double>, spread<double>}};

}  // namespace texgeo::TEXGEO_ISA
