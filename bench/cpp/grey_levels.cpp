// IBSI's families. The share is of one store for each item that a plain loop would count: a pixel,
// once for each of its four directions in co-occurrence and runs. A map has all of a window's items
// for each pixel, and lists them a vector at a time, so its share can pass 100%.
#include "texgeo/grey_levels.hpp"

#include <array>

#include "peaks.hpp"
#include "textures.hpp"

namespace texgeo::bench {
namespace {

double items_a_pixel(const std::string& family) {
  return family == "cm" || family == "rlm" ? 4 : 1;
}

void family_of_a_region(benchmark::State& state, const std::string& family) {
  const Index side = state.range(0);
  const auto pixels = texture(side, side);
  const std::array images{view(pixels.data(), side, side)};
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(grey_level_images(images, {.features = {family}}));
  }
  report_share(state, items_a_pixel(family) * static_cast<double>(side * side), peak_stores());
}

void family_map(benchmark::State& state, const std::string& family) {
  const Index side = 128;
  const Window window{1, state.range(0), state.range(0)};
  const auto pixels = texture(side, side);
  const Image image = view(pixels.data(), side, side);
  const GreyLevelOptions options{.features = {family}};
  std::vector<double> records(grey_level_map_size(image, window, options));
  for ([[maybe_unused]] auto iteration : state) grey_level_map(image, window, options, records);
  const auto items = static_cast<double>(side * side * window.rows * window.cols);
  report_share(state, items_a_pixel(family) * items, peak_stores());
}

#define TEXGEO_FAMILY(name)                                                      \
  BENCHMARK_CAPTURE(family_of_a_region, name, #name)->ArgName("side")->Arg(512); \
  BENCHMARK_CAPTURE(family_map, name, #name)->ArgName("window")->Arg(7)
TEXGEO_FAMILY(cm);
TEXGEO_FAMILY(rlm);
TEXGEO_FAMILY(szm);
TEXGEO_FAMILY(ngt);
TEXGEO_FAMILY(ngl);

}  // namespace
}  // namespace texgeo::bench
