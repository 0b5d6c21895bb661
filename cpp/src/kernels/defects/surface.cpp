#include "kernels/defects/surface.hpp"

#include "kernels/simd_math.hpp"
#include "kernels/simd_tails.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<float>;
constexpr Index width = lanes<float>;

void relative_log(float* values, const float* light, Index count, float floor) {
  constexpr float darkest = 1e-30F;  // black amid black has the ratio 0
  for (Index i = 0; i < count; i += width) {
    const V ratio =
        load_some(values + i, count - i) / max(load_some(light + i, count - i), splat(darkest));
    store_some(values + i, ratio == ratio ? log(ratio + floor) : ratio, count - i);
  }
}

void valleys(const float* values, const float* weights, Index stride, Index across, Index rows,
             Index cols, float* depths) {
  for (Index row = 0; row < rows; ++row, values += stride, weights += stride, depths += stride) {
    for (Index next = 0; next < cols; next += width) {
      const Index col = min(next, cols - width);  // the last vector overlaps the one before
      const V a = load(values + col - across), v = load(values + col),
              b = load(values + col + across);
      const V depth = min(max(v, min(a, b)), max(a, b)) - v;
      // The root lets a long, faint line outweigh a short, strong one.
      store(depths + col, load(weights + col) * depth / sqrt(abs(depth) + 0.02F));
    }
  }
}

template <class Combine>
inline void store_cells(float* to, const V (&rows)[4], Combine combine) {
  V value = combine(combine(rows[0], rows[1]), combine(rows[2], rows[3]));
  value = combine(value, make_vector<V>([&](int lane) { return value[lane ^ 1]; }));
  value = combine(value, make_vector<V>([&](int lane) { return value[lane ^ 2]; }));
  const V packed = make_vector<V>([&](int lane) { return value[4 * lane % lanes<float>]; });
  __builtin_memcpy(to, &packed, sizeof packed / 4);
}

void cell_extremes(const float* values, Index rows, Index cols, float* greatest, float* least) {
  for (Index row = 0; row < rows; row += 4) {
    for (Index col = 0; col < cols; col += width, greatest += width / 4, least += width / 4) {
      const float* at = values + row * cols + col;
      const V lines[] = {load(at), load(at + cols), load(at + 2 * cols), load(at + 3 * cols)};
      store_cells(greatest, lines, [](V a, V b) { return max(a, b); });
      store_cells(least, lines, [](V a, V b) { return min(a, b); });
    }
  }
}

// A lane is a cell. This many vectors of cells meet `group` rows at once, with sums in registers.
constexpr int columns = vector_registers / 8, group = 4;
using Panel = V[max_depth][columns];

// Calls use(row, column, start(row) + matrix[row] · x) for each row of a matrix.
template <class Start, class Use>
[[gnu::always_inline]] inline void for_each_product(const float* matrix, Index rows, Index depth,
                                                    const Panel& x, Start start, Use use) {
  for (Index next = 0; next < rows; next += group) {
    Index row[group];
    V sums[group][columns];
#pragma GCC unroll 4
    for (int r = 0; r < group; ++r) {
      row[r] = min(next + r, rows - 1);  // the last group repeats the last row
#pragma GCC unroll 4
      for (V& sum : sums[r]) sum = splat(start(row[r]));
    }
    for (Index k = 0; k < depth; ++k) {
      V values[columns];
#pragma GCC unroll 4
      for (int c = 0; c < columns; ++c) values[c] = in_register(x[k][c]);
#pragma GCC unroll 4
      for (int r = 0; r < group; ++r) {
        const V weight = in_register(splat(matrix[row[r] * depth + k]));
#pragma GCC unroll 4
        for (int c = 0; c < columns; ++c) sums[r][c] += weight * values[c];
      }
    }
#pragma GCC unroll 4
    for (int r = 0; r < group; ++r) {
#pragma GCC unroll 4
      for (int c = 0; c < columns; ++c) use(row[r], c, sums[r][c]);
    }
  }
}

// ‖y − p‖² = ‖y‖² − 2 (y · p − ‖p‖² / 2). The vectors are centred, so little cancels.
void nearest(const NearestJob& job) {
  for (Index first = 0; first < job.count; first += columns * width) {
    Panel centred, whitened;
    for (Index k = 0; k < job.depth; ++k) {
      for (int c = 0; c < columns; ++c) {
        const Index at = min(first + c * width, job.count);
        const V x = load_some(job.vectors + k * job.step + at, job.count - at);
        centred[k][c] = max(splat(job.floor), x - job.mean[k]);
      }
    }
    for_each_product(
        job.whitening, job.depth, job.depth, centred, [](Index) { return 0.F; },
        [&](Index k, int c, V sum) { whitened[k][c] = sum; });
    V best[columns];
    for (V& value : best) value = splat(-__builtin_inff());
    for_each_product(
        job.prototypes, job.prototype_count, job.depth, whitened,
        [&](Index p) { return job.offsets[p]; },
        [&](Index, int c, V sum) { best[c] = max(best[c], sum); });
#pragma GCC unroll 4
    for (int c = 0; c < columns; ++c) {
      V square = -2 * best[c];
      for (Index k = 0; k < job.depth; ++k) square += whitened[k][c] * whitened[k][c];
      const Index at = min(first + c * width, job.count);
      store_some(job.distances + at, sqrt(max(V{}, square)), job.count - at);
    }
  }
}

}  // namespace

const SurfaceKernels surface{relative_log, valleys, cell_extremes, nearest};

}  // namespace texgeo::TEXGEO_ISA
