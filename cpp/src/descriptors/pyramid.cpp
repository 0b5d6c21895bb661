#include "descriptors/pyramid.hpp"

#include <array>

#include "descriptors/channels.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr std::array binomial{0.25F, 0.5F, 0.25F};
constexpr Index vector_width = 16;
// Coarser levels have few pixels, so their cells have a side of 2 and not 4.
constexpr Index levels_of_large_cells = 2;

// Marks the cells that hold at least half as many valid pixels as the fullest one.
void mark_cells(const Plane<float>& plane, Index side, const CellPlanes& grid, float* marks) {
  const Index size = grid.rows * grid.cols;
  const auto inside = [&](Index cell, Index length) {
    return static_cast<float>(std::clamp<Index>(length - cell * side, 0, side));
  };
  if (plane.valid.empty()) {
    for (Index col = 0; col < grid.cols; ++col) marks[col] = inside(col, plane.cols);
    for (Index row = grid.rows - 1; row >= 0; --row) {
      const float height = inside(row, plane.rows);
      for (Index col = 0; col < grid.cols; ++col)
        marks[row * grid.cols + col] = height * marks[col];
    }
  } else {
    std::fill_n(marks, size, 0);
    for (Index row = 0; row < plane.rows; ++row) {
      float* line = marks + row / side * grid.cols;
      for (Index col = 0; col < plane.cols; ++col)
        line[col >> (side / 2)] += static_cast<float>(plane.valid[row * plane.cols + col]);
    }
  }
  const float fullest = plane.valid.empty() ? marks[0] : *std::max_element(marks, marks + size);
  for (Index i = 0; i < size; ++i) marks[i] = 2 * marks[i] >= fullest ? 1 : 0;
}

}  // namespace

PyramidLevel::PyramidLevel(const Plane<float>& plane, Index side)
    : plane(plane),
      side(side),
      rows(round_up(plane.rows, side)),
      cols(round_up(plane.cols, vector_width)),
      stride(cols + 2 * margin),
      pixels_((rows + 2 * margin) * stride),
      smoothed_((rows + 2 * margin) * stride) {
  copy_patch(plane, {-margin, -margin, rows + 2 * margin, stride}, pixels_.data());
  smooth(&pixels_[stride + 1], binomial, 1, rows + 2, cols + 2, stride, &smoothed_[stride + 1]);
}

Plane<float> PyramidLevel::halved() const {
  Plane<float> half(ceil_div(plane.rows, 2), ceil_div(plane.cols, 2));
  const Buffer<float> line(2 * half.cols + 2);
  for (Index row = 0; row < half.rows; ++row) {
    const float* middle = smoothed() + 2 * row * stride - 1;
    for (Index col = 0; col <= 2 * half.cols; ++col)
      line[col] = (middle[col - stride] + middle[col + stride]) + 2 * middle[col];
    float* __restrict out = &half.values[row * half.cols];
    for (Index col = 0; col < half.cols; ++col)
      out[col] = ((line[2 * col] + line[2 * col + 2]) + 2 * line[2 * col + 1]) / 16;
    for (Index col = 0; !plane.valid.empty() && col < half.cols; ++col)
      half.valid.push_back(plane.valid[2 * (row * plane.cols + col)]);
  }
  // The valid pixels may all lie between those that are kept.
  if (std::ranges::count(half.valid, 1) == 0) half.valid.clear();
  return half;
}

const CellPlanes& PyramidLevel::cells() {
  if (cells_) return *cells_;
  const CellPlanes& cells = cells_.emplace(cell_channels + 1, rows / side, cols / side);
  pyramid_kernels().average_cells({.pixels = pixels(),
                                   .smoothed = smoothed(),
                                   .stride = stride,
                                   .rows = rows,
                                   .cols = cols,
                                   .side = side,
                                   .cells = cells[0],
                                   .step = cells.step});
  float* marks = cells[cell_channels];
  mark_cells(plane, side, cells, marks);
  marked_ = pyramid_kernels().dot(marks, marks, cells.step);
  for (Index c = 0; marked_ < static_cast<double>(cells.rows * cells.cols) && c < cell_channels;
       ++c)
    std::transform(cells[c], cells[c + 1], marks, cells[c], std::multiplies());
  return cells;
}

const CellPlanes& PyramidLevel::invariants() {
  if (invariants_) return *invariants_;
  const CellPlanes& means = cells();
  const CellPlanes& result = invariants_.emplace(invariant_count, means.rows, means.cols);
  const auto& kernels = pyramid_kernels();
  kernels.logarithms(means[0], least_energy, brightness * means.step, result[0]);
  std::copy_n(means[brightness], means.step, result[brightness]);
  Index next = edge_coherence;
  for (const Index k : {edge_harmonic, line_harmonic, grid_harmonic, ridge_harmonic}) {
    kernels.coherences(means[first_harmonic + 2 * k], means[first_harmonic + 2 * k + 1],
                       means[k == ridge_harmonic ? anisotropy : gradient_length], least_energy,
                       means.step, result[next++]);
  }
  return result;
}

double PyramidLevel::mean(const float* values) {
  const double total = pyramid_kernels().dot(values, marks(), cells().step);
  return total / marked_;
}

PyramidLevel& Pyramid::operator[](Index level) {
  while (std::ssize(levels_) <= level) {
    const Plane<float>& plane =
        levels_.empty() ? *base_ : planes_.emplace_back(levels_.back().halved());
    levels_.emplace_back(plane, std::ssize(levels_) < levels_of_large_cells ? 4 : 2);
  }
  return levels_[level];
}

Index Pyramid::shift(Index fine, Index coarse) {
  const auto log_side = [](Index level) { return level + (level < levels_of_large_cells ? 2 : 1); };
  return log_side(coarse) - log_side(fine);
}

}  // namespace texgeo
