// The passes over an image that come before and after a map.
#include <vector>

#include "peaks.hpp"
#include "texgeo/extremes.hpp"
#include "texgeo/layers.hpp"
#include "textures.hpp"

namespace texgeo::bench {
namespace {

// Both are set against one scalar store a value.
void robust_range_1024x1024(benchmark::State& state) {
  constexpr Index side = 1024;
  const auto pixels = texture<float>(side, side);
  const Image image = view(pixels.data(), side, side);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(robust_range({&image, 1}));
  report_share(state, side * side, peak_stores());
}
BENCHMARK(robust_range_1024x1024);

void to_layers_512x512(benchmark::State& state) {
  constexpr Index side = 512, values = 6 * side * side;
  const auto pixels = texture(side, side);
  const std::vector<double> records(values, 1);
  std::vector<float> layers(values);
  for ([[maybe_unused]] auto iteration : state)
    to_layers(view(pixels.data(), side, side), records, layers);
  report_share(state, values, peak_stores());
}
BENCHMARK(to_layers_512x512);

}  // namespace
}  // namespace texgeo::bench
