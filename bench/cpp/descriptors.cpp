// The descriptors and the products behind the default classifier and the segmenter.
#include "texgeo/descriptors.hpp"

#include <array>

#include "peaks.hpp"
#include "texgeo/learning.hpp"
#include "textures.hpp"

namespace texgeo::bench {
namespace {

void describe_64x64(benchmark::State& state, std::vector<double> (*describe)(Images),
                    Index channels) {
  constexpr Index count = 32, side = 64;
  const auto pixels = texture(count * side, side * channels);
  std::vector<Image> images(count);
  for (Index i = 0; i < count; ++i)
    images[i] = view(&pixels[i * side * side * channels], side, side, channels);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(describe(images));
  state.SetItemsProcessed(state.iterations() * count);
}
BENCHMARK_CAPTURE(describe_64x64, derivatives, derivative_descriptors, 1);
BENCHMARK_CAPTURE(describe_64x64, colour, colour_descriptors, 3);

void default_recipe_224x224_colour(benchmark::State& state) {
  constexpr Index side = 224;
  const auto pixels = texture(side, 3 * side);
  const std::array images{view(pixels.data(), side, side, 3)};
  const Recipe recipe = default_recipe();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(describe(images, recipe));
}
BENCHMARK(default_recipe_224x224_colour);

// A part with all that it needs: reading the pixels, the pyramid and the matrix logarithms.
void part_176x176(benchmark::State& state, const char* part, double operations_a_pixel) {
  constexpr Index side = 176;
  constexpr double pyramid_pixels = 4. / 3 * side * side;
  const auto pixels = texture(side, side);
  const std::array images{view(pixels.data(), side, side)};
  const Recipe recipe{{part}, {}};
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(describe(images, recipe));
  report_share(state, operations_a_pixel * pyramid_pixels, peak_multiply_adds());
}
BENCHMARK_CAPTURE(part_176x176, cell_channels, "ratios", 80);
BENCHMARK_CAPTURE(part_176x176, neighbourhoods, "neighbourhoods", 153 + 4 * 16);

void local_descriptors_256x256(benchmark::State& state) {
  constexpr Index side = 256, cells = side / cell_side * (side / cell_side);
  const auto pixels = texture(side, side);
  std::vector<float> values(cells * local_size(0));
  for ([[maybe_unused]] auto iteration : state)
    local_descriptors(view(pixels.data(), side, side), std::array{ValueScale{128, 30}}, values);
  state.SetItemsProcessed(state.iterations() * cells);
}
BENCHMARK(local_descriptors_256x256);

void products(benchmark::State& state, void (*combine)(MatrixView, MatrixView, std::span<float>)) {
  constexpr Index rows = 384, depth = 679, cols = 512;
  const auto a = texture<float>(rows, depth), b = texture<float>(depth, cols);
  std::vector<float> results(rows * cols);
  for ([[maybe_unused]] auto iteration : state)
    combine({a, rows, depth}, {b, depth, cols}, results);
  report_share(state, rows * depth * cols, peak_multiply_adds());
}
BENCHMARK_CAPTURE(products, multiply, multiply);
BENCHMARK_CAPTURE(products, laplace_kernel, laplace_kernel);

}  // namespace
}  // namespace texgeo::bench
