// The features and the nearest-prototype search behind the anomaly map.
#include "texgeo/defects.hpp"

#include "peaks.hpp"
#include "textures.hpp"

namespace texgeo::bench {
namespace {

void surface_features_256x256(benchmark::State& state) {
  constexpr Index side = 256;
  const auto pixels = texture(side, side);
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(surface_features(view(pixels.data(), side, side)));
  state.SetItemsProcessed(state.iterations() * side * side);
}
BENCHMARK(surface_features_256x256);

void nearest_of_128_prototypes(benchmark::State& state) {
  constexpr Index cells = 4112, depth = 25, count = 128;
  const auto vectors = texture<float>(depth, cells), good = texture<float>(count, depth);
  const auto mean = texture<float>(1, depth), whitening = texture<float>(depth, depth);
  std::vector<float> distances(cells);
  for ([[maybe_unused]] auto iteration : state)
    nearest_distances(vectors, {mean, whitening, good}, distances);
  report_share(state, cells * depth * (depth + count), peak_multiply_adds());
}
BENCHMARK(nearest_of_128_prototypes);

}  // namespace
}  // namespace texgeo::bench
