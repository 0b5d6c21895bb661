#include "greylevel/plan.hpp"

#include <cmath>

#include "greylevel/distributions.hpp"
#include "greylevel/quantizer.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

// The offsets within a Chebyshev radius that lead forward in memory.
std::vector<Offset> forward_neighbours(Index radius, bool volume) {
  std::vector<Offset> offsets;
  for (Index slice = 0; slice <= (volume ? radius : 0); ++slice) {
    for (Index row = slice > 0 ? -radius : 0; row <= radius; ++row) {
      for (Index col = slice > 0 || row > 0 ? -radius : 1; col <= radius; ++col) {
        offsets.push_back({slice, row, col});
      }
    }
  }
  return offsets;
}

}  // namespace

std::vector<Offset> unit_directions(bool volume) {
  return volume ? forward_neighbours(1, true) : Pairing{}.offsets;
}

Plan::Plan(const GreyLevelOptions& options, bool deep)
    : options(options),
      volume(deep && options.slices == Slices::volume),
      by_slice(deep && options.slices == Slices::average),
      directions(unit_directions(volume)) {
  const Index distance = options.distance;
  check_quantization(options.quantization);
  require(options.directions <= Directions::each && options.slices <= Slices::merge,
          "the way to combine directions or slices is unknown");
  require(distance >= 1 && distance <= max_distance, "distance is ", distance,
          ", and the limit is 1 to ", max_distance);
  require(options.tolerance >= 0 && options.tolerance <= max_levels, "tolerance is ",
          options.tolerance, ", and the limit is 0 to ", max_levels, " levels");
  for (const Tag* tag : find_tags(options.features)) {
    features[static_cast<std::size_t>(tag->family)].add(tag->formulas, tag->code, record_size);
    record_size += values_a_tag(tag->family);
    ranks |= tag->family == TagFamily::intensities &&
             statistic::needs_ranks(static_cast<statistic::Name>(tag->code));
  }
  for (const auto& [slice, row, col] : directions) {
    pair_offsets.push_back({slice * distance, row * distance, col * distance});
  }
  if (wants(TagFamily::tones) || wants(TagFamily::dependences)) {
    require(std::pow(2 * distance + 1, volume ? 3 : 2) <= max_neighbourhood, "at distance ",
            distance, " a neighbourhood exceeds the limit of ", max_neighbourhood,
            " pixels (distance 90 in an image, 15 in a volume); leave out ngt and ngl");
    neighbourhood = forward_neighbours(distance, volume);
  }
}

void Plan::check_levels(Index levels) const {
  require(levels <= max_correlated_levels || !of(TagFamily::pairs).needs.maximal_correlation,
          "there are ", levels, " levels, and the limit for cm_mcc is ", max_correlated_levels,
          "; use fewer levels");
}

Index Plan::tally_count(TagFamily family) {
  if (family <= TagFamily::histogram) return statistic::count;
  if (family == TagFamily::pairs) return tally::count;
  return family == TagFamily::tones ? Index{tone::count} : Index{size_tally::count};
}

Index Plan::matrix_count(TagFamily family) const {
  const bool directed = family == TagFamily::pairs || family == TagFamily::runs;
  return directed && options.directions != Directions::merge ? std::ssize(directions) : 1;
}

std::span<const Offset> Plan::offsets(TagFamily family, Index matrix) const {
  if (family >= TagFamily::tones) return neighbourhood;
  const std::span<const Offset> all = family == TagFamily::pairs ? pair_offsets : directions;
  return matrix_count(family) == 1 ? all : all.subspan(matrix, 1);
}

}  // namespace texgeo
