// Co-occurrence kernels. The share is of one store for each pair that is counted, or that enters or
// leaves a window. Up to 32 levels one store counts two pairs, so the share can pass 100%.
#include <array>

#include "greylevel/folded.hpp"
#include "peaks.hpp"
#include "texgeo/haralick.hpp"
#include "textures.hpp"

namespace texgeo::bench {
namespace {

constexpr std::array six_features{Feature::contrast, Feature::dissimilarity, Feature::homogeneity,
                                  Feature::energy,   Feature::correlation,   Feature::entropy};

constexpr auto haralicks_13 = [] {
  std::array<Feature, 13> features{};
  for (int f = 0; f < 13; ++f) features[f] = static_cast<Feature>(f);
  return features;
}();

// A square image that holds levels, and its four directions.
struct Levels {
  Levels(Index side, Index levels)
      : pixels(texture(side, side)),
        images{view(pixels.data(), side, side)},
        pairing{.levels = levels, .quantize = Quantize::none},
        pairs(static_cast<double>(2 * (side - 1) * (2 * side - 1))) {
    for (auto& pixel : pixels) pixel = static_cast<std::uint8_t>(pixel * levels / 256);
  }

  std::vector<std::uint8_t> pixels;
  std::array<Image, 1> images;
  Pairing pairing;
  double pairs;
};

template <class T>
void quantizing(benchmark::State& state) {
  const auto pixels = texture<T>(128, 128);
  const Image image = view(pixels.data(), 128, 128);
  const Quantizer quantizer({.quantize = Quantize::fixed, .range = {0, 256}}, image);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(read_levels(image, quantizer));
  }
}
BENCHMARK(quantizing<std::uint8_t>);
BENCHMARK(quantizing<float>);

void counting(benchmark::State& state) {
  const Levels input(state.range(0), state.range(1));
  std::vector<std::uint32_t> counts(cooccurrence_size(input.images, input.pairing));
  for ([[maybe_unused]] auto iteration : state) {
    cooccurrence(input.images, input.pairing, false, counts);
  }
  report_share(state, input.pairs, peak_stores());
}
BENCHMARK(counting)->ArgNames({"side", "levels"})->ArgsProduct({{16, 128, 2048}, {32, 256}});

void matrix_features(benchmark::State& state) {
  const Index levels = state.range(0);
  const Levels input(128, levels);
  std::vector<std::uint32_t> counts(cooccurrence_size(input.images, input.pairing));
  cooccurrence(input.images, input.pairing, true, counts);
  const std::array matrices{view(counts.data(), levels, levels)};
  std::vector<double> record(haralicks_13.size());
  for ([[maybe_unused]] auto iteration : state) haralick(matrices, haralicks_13, record);
}
BENCHMARK(matrix_features)->ArgName("levels")->Arg(32)->Arg(256);

void image_features(benchmark::State& state) {
  const Levels input(state.range(0), state.range(1));
  std::vector<double> record(haralicks_13.size());
  for ([[maybe_unused]] auto iteration : state) {
    haralick_images(input.images, input.pairing, haralicks_13, true, record);
  }
  report_share(state, input.pairs, peak_stores());
}
BENCHMARK(image_features)->ArgNames({"side", "levels"})->ArgsProduct({{16, 128}, {32, 256}});

// On 1024×1024 pixels.
void region_features(benchmark::State& state) {
  constexpr Index side = 1024;
  const Index size = state.range(0);
  const Levels input(side, 32);
  std::vector<Index> labels(side * side);
  for (Index i = 0; i < side * side; ++i) labels[i] = 1 + i / side / size * side + i % side / size;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(haralick_regions(input.images[0], view(labels.data(), side, side),
                                              input.pairing, haralicks_13));
  }
}
BENCHMARK(region_features)->ArgName("side")->Arg(4)->Arg(32)->Arg(512);

// On 256×256 pixels.
void feature_map(benchmark::State& state) {
  const Index side = state.range(0);
  const Levels input(256, state.range(1));
  std::vector<double> map(input.pixels.size() * six_features.size());
  for ([[maybe_unused]] auto iteration : state) {
    haralick_map(input.images[0], input.pairing, {1, side, side}, six_features, map);
  }
  report_share(state, static_cast<double>(std::ssize(input.pixels) * 2 * (4 * side - 3)),
               peak_stores());
}
BENCHMARK(feature_map)->ArgNames({"window", "levels"})->ArgsProduct({{7, 31}, {32, 256}});

}  // namespace
}  // namespace texgeo::bench
