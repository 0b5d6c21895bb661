// The kernels between pixels and signatures, on one 64×64 patch unless an argument gives the side.
#include <array>

#include "images/plane.hpp"
#include "peaks.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/patterns.hpp"
#include "texgeo/signatures.hpp"
#include "textures.hpp"
#include "wavelets/fits/tyler.hpp"

namespace texgeo::bench {
namespace {

constexpr Index side = 64, area = side * side;

template <class T = std::uint8_t>
struct Patch {
  explicit Patch(Index size = side)
      : pixels(texture<T>(size, size)), images{view(pixels.data(), size, size)} {}

  std::vector<T> pixels;
  std::array<Image, 1> images;
};

// Each level filters twice down the columns and four times along the rows, with 8 taps. The last
// approximation is not needed.
constexpr double transform_multiply_adds = (6 + 5) * 8;

// For each vector: whitening by a triangle, its norm, normalising, and a triangle of products.
constexpr double sweep_multiply_adds(double p) { return p * (p + 1) + 2 * p; }

template <class T>
void standardizing(benchmark::State& state) {
  const Patch<T> patch;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(standardize(patch.images[0], FlatAreas::leave_out));
  }
}
BENCHMARK(standardizing<std::uint8_t>);
BENCHMARK(standardizing<double>);

template <class T>
void transform(benchmark::State& state) {
  const Patch<T> patch(state.range(0));
  const Transform settings;
  std::vector<T> subbands(swt2_size(patch.images, settings));
  for ([[maybe_unused]] auto iteration : state) swt2(patch.images, settings, std::span(subbands));
  report_share(state, transform_multiply_adds * static_cast<double>(patch.pixels.size()),
               peak_multiply_adds() * sizeof(float) / sizeof(T));
}
BENCHMARK(transform<float>)->Arg(side)->Arg(512);
BENCHMARK(transform<double>)->Arg(side)->Arg(512);

void tyler_sweep(benchmark::State& state) {
  const Index width = state.range(0), p = width * width;
  const auto subband = texture<float>(side + width, side);
  std::vector<float> norms(area, 1), whitening(p * p);
  for (Index k = 0; k < p; ++k) whitening[k * p + k] = 1;
  const Buffer<float> scratch(sweep_scratch(p));
  std::vector<double> scatter(p * p);
  const Vectors<float> vectors{subband.data(), side, width, p, area, norms.data()};
  for ([[maybe_unused]] auto iteration : state) {
    scatter_functions<float>().sweep(vectors, whitening.data(), scratch.data(), scatter.data());
  }
  report_share(state, area * sweep_multiply_adds(static_cast<double>(p)), peak_multiply_adds());
}
BENCHMARK(tyler_sweep)->Arg(3)->Arg(5);

// The limit counts the sample covariance and the sweeps, so the rest is the cost of the layout.
void tyler_fit(benchmark::State& state) {
  constexpr Index p = 9;
  const auto pixels = texture<double>(side + 2, side + 2);
  std::vector<double> vectors(area * p);
  std::vector<float> planes(area * p), norms(area, 1);
  for (Index i = 0; i < area * p; ++i) {
    const Index at = i / p, k = i % p;
    vectors[i] = pixels[(at / side + k / 3) * (side + 2) + at % side + k % 3] - 128;
    planes[k * area + at] = static_cast<float>(vectors[i]);
  }
  const std::array samples{view(vectors.data(), area, p)};
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(fit_tyler(samples));
  const std::array parts{Vectors<float>{planes.data(), area, 1, p, area, norms.data()}};
  const int sweeps = estimate_tyler<float>(parts, {.tolerance = 1e-4, .accelerate = true}).sweeps;
  state.counters["sweeps"] = sweeps;
  report_share(state, area * (45 + sweeps * sweep_multiply_adds(p)), peak_multiply_adds());
}
BENCHMARK(tyler_fit);

void weibull_fit(benchmark::State& state) {
  const Patch<double> patch;
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(fit_weibull(patch.images));
}
BENCHMARK(weibull_fit);

void ggd_signature(benchmark::State& state, GgdMethod method) {
  const Patch patch;
  const Transform settings;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(ggd_signatures(patch.images, settings, method));
  }
}
BENCHMARK_CAPTURE(ggd_signature, moments, GgdMethod::moments);
BENCHMARK_CAPTURE(ggd_signature, likelihood, GgdMethod::maximum_likelihood);

// The sweeps that Tyler's iteration takes, over all the subbands.
double count_sweeps(Images images) {
  const Index size = images[0].rows, count = round_up((size - 2) * size, sample_padding);
  std::vector<float> subbands(6 * size * size + sample_padding), norms(count);
  swt2(images, {}, std::span(subbands).first(6 * size * size));
  int sweeps = 0;
  for (Index s = 0; s < 6; ++s) {
    for (Index i = 0; i < count; ++i) norms[i] = i / size < size - 2 && i % size < size - 2 ? 1 : 0;
    const std::array vectors{
        Vectors<float>{&subbands[s * size * size], size, 3, 9, count, norms.data()}};
    sweeps += estimate_tyler<float>(vectors, {}).sweeps;
  }
  return sweeps;
}

// The limit counts the transform, the sample covariances, the sweeps that are made, and for the
// Weibull fit one logarithm and one exponential with their sums.
void sirv_signature(benchmark::State& state) {
  const Index size = state.range(0);
  const Patch patch(size);
  const Transform settings;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(sirv_signatures(patch.images, settings));
  }
  const double sweeps = count_sweeps(patch.images);
  const double for_each_vector = 6 * (45 + 25) + sweeps * sweep_multiply_adds(9);
  state.counters["sweeps a subband"] = sweeps / 6;
  report_share(state,
               transform_multiply_adds * static_cast<double>(size * size) +
                   for_each_vector * static_cast<double>((size - 2) * (size - 2)),
               peak_multiply_adds());
}
BENCHMARK(sirv_signature)->Arg(side)->Arg(512);

void patterns(benchmark::State& state) {
  const Patch patch;
  const std::array<Ring, 3> rings{{{1, 8}, {2, 16}, {3, 24}}};
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(binary_patterns(patch.images, rings));
  }
  report_share(state, 4 * (8 * 62 * 62 + 16 * 60 * 60 + 24 * 58 * 58), peak_multiply_adds());
}
BENCHMARK(patterns);

}  // namespace
}  // namespace texgeo::bench
