// The segmenter's steps from pixels to labels.
#include <array>

#include "peaks.hpp"
#include "texgeo/labels.hpp"
#include "textures.hpp"

namespace texgeo::bench {
namespace {

// The share counts the network's multiply-adds alone, and the time of all steps.
void label_pixels_500x488(benchmark::State& state) {
  constexpr Index rows = 488, cols = 500, units = 96, features = pixel_feature_count(0);
  const Index classes = state.range(0);
  const auto pixels = texture(rows, cols);
  const std::vector cells(rows * cols / (cell_side * cell_side) * classes, 0.1F);
  const std::array scales{ValueScale{128, 30}};
  const PixelEvidence evidence{
      .network = {units, texture<float>(units, features + 1), texture<float>(classes, units + 1)},
      .scales = scales,
      .edge_contrast = 0.1F};
  std::vector<std::int16_t> labels(rows * cols);
  for ([[maybe_unused]] auto iteration : state)
    label_pixels(view(pixels.data(), rows, cols), cells, cell_side, classes, labels, {}, evidence);
  report_share(state, static_cast<double>(rows * cols * units * (features + classes)),
               peak_multiply_adds());
}
BENCHMARK(label_pixels_500x488)->Arg(2)->Arg(8);

}  // namespace
}  // namespace texgeo::bench
