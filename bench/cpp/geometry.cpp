// Divergences, centroids and tangent vectors of 256 signatures.
#include "texgeo/geometry.hpp"

#include "peaks.hpp"
#include "textures.hpp"

namespace texgeo::bench {
namespace {

constexpr Index count = 256;

Signatures describe(Family family) {
  constexpr Index side = 32;
  const auto pixels = texture(count * side, side);
  std::vector<Image> images(count);
  for (Index i = 0; i < count; ++i) images[i] = view(&pixels[i * side * side], side, side);
  return family == Family::ggd ? ggd_signatures(images) : sirv_signatures(images);
}

void all_pairs(benchmark::State& state, Family family) {
  const Signatures signatures = describe(family);
  std::vector<double> divergences(count * count);
  for ([[maybe_unused]] auto iteration : state) jeffrey(signatures, signatures, divergences);
  state.SetItemsProcessed(state.iterations() * count * count);
}
BENCHMARK_CAPTURE(all_pairs, ggd, Family::ggd);
BENCHMARK_CAPTURE(all_pairs, sirv, Family::sirv);

void centroids_of_32(benchmark::State& state, Family family) {
  const Signatures signatures = describe(family);
  std::vector<Index> groups(count);
  for (Index i = 0; i < count; ++i) groups[i] = i / 32;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(centroids(signatures, groups));
  }
  state.SetItemsProcessed(state.iterations() * count);
}
BENCHMARK_CAPTURE(centroids_of_32, ggd, Family::ggd);
BENCHMARK_CAPTURE(centroids_of_32, sirv, Family::sirv);

void tangents(benchmark::State& state) {
  const Signatures signatures = describe(Family::sirv);
  const Signatures reference = centroids(signatures, std::vector<Index>(count)).signatures;
  std::vector<double> vectors(count * tangent_size(signatures.layout));
  for ([[maybe_unused]] auto iteration : state) tangent_vectors(signatures, reference, vectors);
  state.SetItemsProcessed(state.iterations() * count);
}
BENCHMARK(tangents);

}  // namespace
}  // namespace texgeo::bench
