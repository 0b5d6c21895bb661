#include <algorithm>
#include <cmath>

#include "defects/features.hpp"
#include "defects/zones.hpp"
#include "kernels/defects/surface.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

// Threads share the rows of a grid in strips of this many.
constexpr Index strip_rows = 16;

Index checked_depth(const Prototypes& prototypes) {
  const Index depth = std::ssize(prototypes.mean), size = std::ssize(prototypes.vectors);
  require(depth >= 1 && depth <= max_depth && std::ssize(prototypes.whitening) == depth * depth &&
              size > 0 && size % depth == 0,
          "prototypes need a mean of 1 to ", max_depth,
          " values, a square whitening of that size, and whole vectors");
  return depth;
}

// Calls done(first, count) for each part of the distances, once it is written.
template <class Done>
void find_nearest(const float* vectors, Index count, Index step, const Prototypes& prototypes,
                  float* distances, const Done& done) {
  constexpr Index part = 1024;
  const Index depth = std::ssize(prototypes.mean), size = std::ssize(prototypes.vectors);
  const float floor = prototypes.one_sided ? 0 : -INFINITY;
  std::vector<float> offsets(size / depth);
  for (Index p = 0; p < std::ssize(offsets); ++p) {
    const float* vector = &prototypes.vectors[p * depth];
    offsets[p] = -std::inner_product(vector, vector + depth, vector, 0.F) / 2;
  }
  parallel_for(ceil_div(count, part), 0.015 * part * static_cast<double>(size), [&](Index i) {
    const Index first = i * part, some = std::min(part, count - first);
    surface_kernels().nearest({vectors + first, depth, some, step, prototypes.mean.data(),
                               prototypes.whitening.data(), floor, prototypes.vectors.data(),
                               offsets.data(), std::ssize(offsets), distances + first});
    done(first, some);
  });
}

Cells score_cells(const Cells& cells, const std::uint8_t* zones, const CellModel& model) {
  std::array<float, no_zone + 1> centres{}, gains{};
  for (Index zone = 0; zone < zone_count; ++zone) {
    centres[zone] = static_cast<float>(model.zones[zone].centre);
    gains[zone] = static_cast<float>(1 / model.zones[zone].spread);
  }
  Cells scores(cells.rows, cells.cols, 1);
  float* values = scores.plane(0);
  const auto rescale = [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i)  // NaN, for an empty cell, gives 0
      values[i] = std::max(0.F, (values[i] - centres[zones[i]]) * gains[zones[i]]);
  };
  find_nearest(cells.plane(0), cells.count(), cells.step, model.prototypes, values, rescale);
  return scores;
}

// The Euclidean norm, on the finest grid, of scores whose cells are 2^level times as large.
Cells combine(std::span<const std::pair<Cells, Index>> scores, Index rows, Index cols) {
  Cells norms(rows, cols, 1);
  parallel_for(
      ceil_div(rows, strip_rows), 5 * static_cast<double>(strip_rows * cols), [&](Index s) {
        const Index begin = s * strip_rows, end = std::min(begin + strip_rows, rows);
        const Index size = (end - begin) * cols;
        const Buffer<float> enlarged(size);
        float* sums = norms.plane(0) + begin * cols;
        std::fill_n(sums, size, 0.F);
        for (const auto& [cells, level] : scores) {
          if (level > 0) enlarge(cells, Index{1} << level, begin, end, cols, enlarged.data());
          const float* values = level > 0 ? enlarged.data() : cells.plane(0) + begin * cols;
          for (Index i = 0; i < size; ++i) sums[i] += values[i] * values[i];
        }
        std::transform(sums, sums + size, sums, [](float sum) { return std::sqrt(sum); });
      });
  return norms;
}

}  // namespace

void nearest_distances(std::span<const float> vectors, const Prototypes& prototypes,
                       std::span<float> distances) {
  const Index count = std::ssize(distances);
  require(std::ssize(vectors) == count * checked_depth(prototypes),
          "give one distance for each vector");
  find_nearest(vectors.data(), count, count, prototypes, distances.data(), [](Index, Index) {});
}

void anomaly_map(const Image& image, ValueScale scale, std::span<const CellModel> models,
                 std::span<float> map) {
  const Surface surface = describe_surface(image, scale);
  const Index rows = image.rows, cols = image.cols;
  require(std::ssize(map) == rows * cols, "the output needs ", rows * cols, " values");

  std::vector<std::pair<Cells, Index>> scores;
  for (const CellModel& model : models) {
    const auto feature = static_cast<Index>(model.feature);
    require(feature < surface_feature_count, "there is no feature ", feature);
    for (const auto [centre, spread] : model.zones)
      require(std::isfinite(centre) && spread > 0, "a zone needs a centre and a positive spread");
    const Cells& cells = surface.features[feature];
    if (cells.depth == 0) continue;
    require(checked_depth(model.prototypes) == cells.depth, "feature ", feature, " has ",
            cells.depth, " values, but its prototypes have ", model.prototypes.mean.size());
    const Index level = feature_levels[feature];
    scores.emplace_back(score_cells(cells, surface.zones[level].data(), model), level);
  }

  const Cells norms = combine(scores, ceil_div(rows, cell_side), ceil_div(cols, cell_side));
  constexpr Index strip = strip_rows * cell_side;
  parallel_for(ceil_div(rows, strip), 0.3 * static_cast<double>(strip * cols), [&](Index s) {
    const Index begin = s * strip, end = std::min(begin + strip, rows);
    enlarge(norms, cell_side, begin, end, cols, &map[begin * cols]);
    if (surface.valid.empty()) return;
    for (Index i = begin * cols; i < end * cols; ++i) map[i] = surface.valid[i] != 0 ? map[i] : NAN;
  });
}

}  // namespace texgeo
