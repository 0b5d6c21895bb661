#include "images/flat_areas.hpp"

#include <cmath>
#include <functional>

#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr int side = 8;
constexpr Index least_share = 10;

// Each flat square holds a cell of a grid of half its side, so counting the cells whose corners
// are equal clears most images quickly.
bool may_be_flat(const Plane<float>& plane, Index valid_count) {
  constexpr Index cell = side / 2;
  const Index down = (cell - 1) * plane.cols;
  const auto count_row = [&](Index i) {
    Index cells = 0;
    const float* row = plane.values.data() + i * cell * plane.cols;
    for (Index col = 0; col + cell <= plane.cols; col += cell) {
      const float* at = row + col;
      cells += static_cast<int>(at[0] == at[cell - 1]) & static_cast<int>(at[0] == at[down]) &
               static_cast<int>(at[0] == at[down + cell - 1]);
    }
    return cells;
  };
  constexpr Index band = 32;
  const auto count_band = [&](Index first) {
    Index cells = 0;
    for (Index i = first * band; i < std::min((first + 1) * band, plane.rows / cell); ++i)
      cells += count_row(i);
    return cells;
  };
  const Index cells =
      parallel_reduce(ceil_div(plane.rows, band * cell),
                      0.5 * band * static_cast<double>(plane.cols), count_band, std::plus());
  return cells * side * side * least_share >= valid_count;
}

using Bytes = std::vector<std::uint8_t>;

// An image has at most 2³⁰ pixels.
int count_marks(const Bytes& marks) { return std::accumulate(marks.begin(), marks.end(), 0); }

// Marks the union of the squares in which joined(i) holds for each 2×2 block, whose first pixel is
// i. It erodes and then dilates the blocks, doubling the reach with each pass.
template <class Joined>
Bytes squares(Index rows, Index cols, const Joined joined) {
  const Index size = rows * cols;
  Bytes marks(size), next(size);
  if (rows < side || cols < side) return marks;
  std::uint8_t* __restrict blocks = marks.data();
  for (Index i = 0; i < size - cols - 1; ++i) blocks[i] = joined(i);
  for (Index i = cols - 1; i < size; i += cols) blocks[i] = 0;
  for (const Index step : {Index{1}, cols}) {
    for (const Index reach : {1, 2, 3}) {
      poll_interrupt();
      const Index shift = reach * step;
      std::transform(marks.begin() + shift, marks.end(), marks.begin(), next.begin(),
                     std::bit_and<std::uint8_t>());
      std::fill(next.end() - shift, next.end(), 0);
      marks.swap(next);
    }
  }
  for (const Index step : {Index{1}, cols}) {
    for (const Index reach : {1, 2, 4}) {
      poll_interrupt();
      const Index shift = reach * step;
      std::copy_n(marks.begin(), shift, next.begin());
      std::transform(marks.begin() + shift, marks.end(), marks.begin(), next.begin() + shift,
                     std::bit_or<std::uint8_t>());
      marks.swap(next);
    }
  }
  return marks;
}

}  // namespace

std::vector<std::uint8_t> textured_pixels(const Plane<float>& plane, Index valid_count) {
  if (!may_be_flat(plane, valid_count)) return {};
  const Index rows = plane.rows, cols = plane.cols;
  const float* values = plane.values.data();
  Bytes mask = squares(rows, cols, [=](Index i) {
    const auto same = [&](Index step) { return static_cast<int>(values[i] == values[i + step]); };
    return same(1) & same(cols) & same(cols + 1);
  });
  const Index flat_count = count_marks(mask);
  if (flat_count * least_share < valid_count) return {};

  std::uint8_t* textured = mask.data();
  for (Index i = 0; i < rows * cols; ++i)
    textured[i] = (1 - textured[i]) & static_cast<int>(!std::isnan(values[i]));
  const Index thick_count = count_marks(squares(rows, cols, [=](Index i) {
    return textured[i] & textured[i + 1] & textured[i + cols] & textured[i + cols + 1];
  }));
  if (2 * thick_count <= valid_count - flat_count) return {};
  return mask;
}

}  // namespace texgeo
