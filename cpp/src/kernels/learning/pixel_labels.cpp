#include "kernels/learning/pixel_labels.hpp"

#include "kernels/simd_math.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<float>;
constexpr Index width = lanes<float>;
constexpr int vectors = vector_registers / 8;
static_assert(pixel_group % (vectors * width) == 0);

void curvatures(const float* smooth, Index stride, Index spacing, Index rows, Index cols,
                float* planes, Index step) {
  const Index down = spacing * stride;
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; col += width) {
      const float* centre = smooth + row * stride + col;
      const V west = load(centre - spacing), east = load(centre + spacing);
      const V north = load(centre - down), south = load(centre + down);
      const V mean = ((west + east) + (north + south)) / 2 - 2 * load(centre);
      const V stretch = ((west + east) - (north + south)) / 2;
      const V shear = ((load(centre + down + spacing) + load(centre - down - spacing)) -
                       (load(centre + down - spacing) + load(centre - down + spacing))) /
                      4;
      const V radius = sqrt(stretch * stretch + shear * shear);
      float* out = planes + row * cols + col;
      store(out, mean + radius);
      store(out + step, mean - radius);
      store(out + 2 * step,
            sqrt((east - west) * (east - west) + (south - north) * (south - north)));
    }
  }
}

void clamp(float* values, Index count, float low, float high) {
  for (Index i = 0; i < count; i += width)
    store(values + i, min(max(load(values + i), splat(low)), splat(high)));
}

struct Planes {
  const float* values;
  Index count, step;
};

// Computes `count` units of a layer for `vectors` vectors of pixels. Rows × vectors sums stay in
// registers.
template <bool Rectify, int Rows = 6>
void run_layer(const float* weights, Index count, Planes in, float* out, Index out_step) {
  const Index stride = in.count + 1;
  for (; count >= Rows; count -= Rows, weights += Rows * stride, out += Rows * out_step) {
    V sums[Rows][vectors];
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
      for (V& sum : sums[row]) sum = splat(weights[row * stride + in.count]);
    }
    for (Index k = 0; k < in.count; ++k) {
      V values[vectors];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v)
        values[v] = in_register(load(in.values + k * in.step + v * width));
#pragma GCC unroll 6
      for (int row = 0; row < Rows; ++row) {
        const V weight = in_register(splat(weights[row * stride + k]));
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) sums[row][v] += weight * values[v];
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v)
        store(out + row * out_step + v * width, Rectify ? max(sums[row][v], V{}) : sums[row][v]);
    }
  }
  if constexpr (Rows > 1) run_layer<Rectify, Rows - 1>(weights, count, in, out, out_step);
}

void network(const NetworkJob& job) {
  constexpr Index group = vectors * width;
  for (Index i = 0; i < job.count; i += group) {
    run_layer<true>(job.hidden, job.units, {job.features + i, job.feature_count, job.step},
                    job.scratch, group);
    run_layer<false>(job.output, job.classes, {job.scratch, job.units, group}, job.logits + i,
                     job.step);
  }
}

void add_cells(const float* above, const float* below, float share, float weight, float floor,
               Index count, float* logits) {
  for (Index i = 0; i < count; i += width) {
    const V first = load(above + i), mixed = first + share * (load(below + i) - first);
    store(logits + i, load(logits + i) + weight * log(max(mixed, V{}) + floor));
  }
}

void follow_edges(const EdgeJob& given) {
  const EdgeJob job = given;  // stores cannot change a copy
  const Index right = job.spacing, down = job.spacing * job.stride;
  const Index offsets[] = {-right,        right,        -down,        down,
                           -down - right, right - down, down - right, down + right};
  const float sharpness = 1 / (job.contrast * job.contrast);
  for (Index next = job.begin; next < job.end; next += width) {
    const Index i = min(next, job.end - width);  // the last vector overlaps the one before
    const V grey = load(job.guide + i);
    V weights[8], total = splat(1.F);
#pragma GCC unroll 8
    for (int n = 0; n < 8; ++n) {
      const V difference = load(job.guide + i + offsets[n]) - grey;
      weights[n] = load(job.validity + i + offsets[n]) * (n < 4 ? 1.F : 0.5F) /
                   (1 + sharpness * difference * difference);
      total += weights[n];
    }
    const V inverse = 1 / total;
    for (Index k = 0; k < job.classes; ++k) {
      const float* logits = job.logits + k * job.step + i;
      V sum = load(logits);
#pragma GCC unroll 8
      for (int n = 0; n < 8; ++n) sum += weights[n] * load(logits + offsets[n]);
      store(job.results + k * job.step + i, sum * inverse);
    }
  }
}

void likeliest(const float* planes, Index classes, Index count, Index step, std::int16_t* labels) {
  for (Index i = 0; i < count; i += width) {
    V top = load(planes + i);
    Bits<V> best{};
    for (int k = 1; k < classes; ++k) {
      const V value = load(planes + k * step + i);
      best = value > top ? Bits<V>{} + k : best;
      top = max(value, top);
    }
    store(labels + i, __builtin_convertvector(best, Vec<std::int16_t, width>));
  }
}

}  // namespace

const PixelLabelKernels pixel_label{curvatures, clamp, network, add_cells, follow_edges, likeliest};

}  // namespace texgeo::TEXGEO_ISA
