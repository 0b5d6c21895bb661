#include "defects/zones.hpp"

#include <algorithm>

namespace texgeo {
namespace {

using Bytes = std::vector<std::uint8_t>;

// How many edge_depths each cell clears along one axis, if it holds `parts` of the smallest cells.
Bytes edge_zones_along(Index smallest, Index parts) {
  Bytes zones(ceil_div(smallest, parts));
  for (Index i = 0; i < std::ssize(zones); ++i) {
    const Index depth = std::min(i * parts, smallest - (i + 1) * parts) * cell_side;
    zones[i] = std::ranges::count_if(edge_depths, [=](Index least) { return depth >= least; });
  }
  return zones;
}

// Marks each cell that is at most `reach` cells from a marked one.
Bytes dilate(const Bytes& marks, Index rows, Index cols, Index reach) {
  Bytes dilated(marks.size()), column(cols + 2 * reach);
  for (Index row = 0; row < rows; ++row) {
    std::uint8_t* __restrict any = column.data(), * __restrict to = &dilated[row * cols];
    std::ranges::fill(column, 0);
    for (Index r = std::max<Index>(row - reach, 0); r < std::min(row + reach + 1, rows); ++r) {
      const std::uint8_t* from = &marks[r * cols];
      for (Index col = 0; col < cols; ++col) any[col + reach] |= from[col];
    }
    for (Index shift = 0; shift <= 2 * reach; ++shift) {
      for (Index col = 0; col < cols; ++col) to[col] |= any[col + shift];
    }
  }
  return dilated;
}

Bytes zones_at(const Cells& counts, Index level) {
  const Index parts = Index{1} << level, side = parts * cell_side;
  const Bytes down = edge_zones_along(counts.rows, parts);
  const Bytes across = edge_zones_along(counts.cols, parts);
  const Index rows = std::ssize(down), cols = std::ssize(across);

  std::vector<float> valid(rows * cols);
  for (Index row = 0; row < counts.rows; ++row) {
    const float* from = counts.plane(0) + row * counts.cols;
    float* to = &valid[(row >> level) * cols];
    for (Index col = 0; col < counts.cols; ++col) to[col >> level] += from[col];
  }
  Bytes zones(rows * cols), gaps(rows * cols);
  std::ranges::transform(
      valid, gaps.begin(),
      [full = static_cast<float>(side * side)](float count) { return count < full; });
  for (Index row = 0; row < rows; ++row) {
    std::ranges::transform(
        across, &zones[row * cols],
        [first = down[row] * edge_zones](std::uint8_t zone) { return first + zone; });
  }
  if (std::ranges::count(gaps, 1) == 0) return zones;
  for (const Index reach : gap_reaches) {
    std::ranges::transform(
        zones, dilate(gaps, rows, cols, reach), zones.begin(),
        [](std::uint8_t zone, bool near) { return zone + (near ? edge_zones * edge_zones : 0); });
  }
  std::ranges::transform(zones, valid, zones.begin(),
                         [](std::uint8_t zone, float count) { return count > 0 ? zone : no_zone; });
  return zones;
}

}  // namespace

std::array<Bytes, 3> find_zones(const Cells& counts) {
  return {zones_at(counts, 0), zones_at(counts, 1), zones_at(counts, 2)};
}

}  // namespace texgeo
