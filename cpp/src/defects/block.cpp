#include "defects/block.hpp"

#include <cmath>
#include <numbers>

#include "kernels/defects/surface.hpp"
#include "kernels/descriptors/derivatives.hpp"
#include "kernels/images/filter.hpp"
#include "texgeo/local.hpp"

namespace texgeo {
namespace {

// A line is this long, and is compared with the lines this far to either side.
constexpr Index line_length = 11, line_spacing = 2;
constexpr Index line_reach = line_length / 2, margin = line_reach + line_spacing;

// One pixel in each row or in each column, whichever the line crosses more of.
std::array<Index, line_length> line_offsets(Index direction, Index stride) {
  const double angle = std::numbers::pi * static_cast<double>(direction) / line_directions;
  const double down = std::sin(angle), right = std::cos(angle);
  const double longer = std::max(std::abs(down), std::abs(right));
  std::array<Index, line_length> offsets;
  for (Index i = -line_reach; i <= line_reach; ++i) {
    const double along = static_cast<double>(i) / longer;
    offsets[i + line_reach] = std::lround(along * down) * stride + std::lround(along * right);
  }
  return offsets;
}

}  // namespace

Block::Block(const Plane<float>& plane, Index top, Index left)
    : plane_(plane),
      patch_{top, left, round_up(std::min(block_side, plane.rows - top), cell_side),
             round_up(std::min(block_side, plane.cols - left), derivative_padding)},
      stride_(patch_.cols + 2 * margin),
      pixels_((patch_.rows + 2 * margin) * stride_),
      weights_(patch_.area()),
      response_(patch_.area()),
      cells_(2 * cell_count()) {
  copy_patch(plane, {top - margin, left - margin, patch_.rows + 2 * margin, stride_},
             pixels_.data());
  mark_patch(plane, patch_, weights_.data());
}

void Block::sum_texture(Cells& sums) const {
  const Index step = patch_.area() + derivative_padding;
  const Buffer<float> roots(magnitudes * step);
  derive_patch(plane_, patch_, roots.data(), step);
  for (Index k = 0; k < magnitudes; ++k) put_sums(&roots[k * step], &roots[k * step], sums, k);
  copy_patch(plane_, patch_, response_.data());
  put_sums(response_.data(), weights_.data(), sums, magnitudes);
  put_sums(weights_.data(), weights_.data(), sums, magnitudes + 1);
}

void Block::sum_grain(Cells& sums) const {
  constexpr float factors[3][3]{{0.25F, 0.5F, 0.25F}, {-0.5F, 0, 0.5F}, {-0.25F, 0.5F, -0.25F}};
  for (Index k = 0; k < grain_filters; ++k) {
    const float *across = factors[(k + 1) / 3], *down = factors[(k + 1) % 3];
    std::array<float, 9> taps;
    for (Index i = 0; i < 9; ++i) taps[i] = down[i / 3] * across[i % 3];
    filter_neighbours(taps);
    put_sums(response_.data(), response_.data(), sums, k);
  }
  put_sums(weights_.data(), weights_.data(), sums, grain_filters);
}

void Block::find_lines(Cells& extremes) const {
  const Index rows = patch_.rows + 2 * line_reach, cols = patch_.cols + 2 * line_reach;
  const Buffer<float> depths(2 * rows * stride_), valid(rows * stride_);
  // Mirrored pixels would draw lines in directions that the surface does not have.
  mark_patch(plane_, {patch_.top - line_reach, patch_.left - line_reach, rows, stride_},
             valid.data());
  for (const Index steep : {0, 1}) {
    const Index across = line_spacing * (steep == 1 ? 1 : stride_);
    surface_kernels().valleys(&pixels_[line_spacing * (stride_ + 1)], valid.data(), stride_, across,
                              rows, cols, &depths[steep * rows * stride_]);
  }
  std::array<float, line_length> taps;
  taps.fill(1.F / line_length);
  for (Index d = 0; d < line_directions; ++d) {
    const bool steep = 4 * d > line_directions && 4 * d < 3 * line_directions;
    filter(&depths[(steep ? rows * stride_ : 0) + line_reach * (stride_ + 1)],
           line_offsets(d, stride_), taps);
    put_extremes(extremes, 2 * d);
  }
}

void Block::find_spots(Cells& extremes) const {
  std::array<float, 9> taps;
  taps.fill(-0.125F);
  taps[4] = 1;
  filter_neighbours(taps);
  put_extremes(extremes, 0);
}

Index Block::cell_count() const { return patch_.area() / (cell_side * cell_side); }

void Block::filter(const float* from, std::span<const Index> offsets,
                   std::span<const float> taps) const {
  filter_kernels().floats({from, stride_, offsets.data(), taps.data(), nullptr, std::ssize(taps),
                           patch_.rows, patch_.cols, response_.data(), nullptr, patch_.cols, 0});
}

void Block::filter_neighbours(const std::array<float, 9>& taps) const {
  std::array<Index, 9> offsets;
  for (Index i = 0; i < 9; ++i) offsets[i] = (i / 3 - 1) * stride_ + i % 3 - 1;
  filter(&pixels_[margin * (stride_ + 1)], offsets, taps);
}

void Block::put_sums(const float* a, const float* b, Cells& cells, Index k) const {
  derivative_kernels().sum_cells(a, b, weights_.data(), patch_.rows, patch_.cols, cells_.data());
  put(cells_.data(), cells, k);
}

void Block::put_extremes(Cells& cells, Index k) const {
  float *greatest = cells_.data(), *least = greatest + cell_count();
  surface_kernels().cell_extremes(response_.data(), patch_.rows, patch_.cols, greatest, least);
  put(greatest, cells, k);
  put(least, cells, k + 1);
}

void Block::put(const float* values, Cells& cells, Index k) const {
  const Index left = patch_.left / cell_side, cols = patch_.cols / cell_side;
  float* to = cells.plane(k) + patch_.top / cell_side * cells.cols + left;
  for (Index row = 0; row < patch_.rows / cell_side; ++row)
    std::copy_n(values + row * cols, std::min(cols, cells.cols - left), to + row * cells.cols);
}

}  // namespace texgeo
