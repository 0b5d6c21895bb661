#include "image/flat_areas.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr int side = 8;
constexpr Index least_share = 10;

// Each flat square holds a cell of a grid of half its side, so counting the cells whose corners
// are equal clears most images at a glance.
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
  Index cells = 0;
  for (Index i = 0; i < plane.rows / cell; ++i) cells += count_row(i);
  return cells * side * side * least_share >= valid_count;
}

// Marks the union of the squares in which joined(i) holds for each pixel i that has neighbours
// above and to the left in the square. Returns the marks and their number.
template <class Joined>
std::pair<std::vector<std::uint8_t>, Index> squares(Index rows, Index cols, const Joined& joined) {
  // First the side of the largest square that ends at each pixel.
  std::vector<std::uint8_t> marks(rows * cols, 1);
  for (Index row = 1; row < rows; ++row) {
    poll_interrupt();
    for (Index i = row * cols + 1; i < (row + 1) * cols; ++i) {
      const int before = std::min({marks[i - 1], marks[i - cols], marks[i - cols - 1]});
      marks[i] = joined(i) ? std::min(side, before + 1) : 1;
    }
  }
  // Then, backwards, how far each whole square still reaches.
  Index count = 0;
  for (Index row = rows - 1; row >= 0; --row) {
    poll_interrupt();
    const Index down = row + 1 < rows ? cols : 0;
    for (Index col = cols - 1; col >= 0; --col) {
      std::uint8_t* at = &marks[row * cols + col];
      const Index right = col + 1 < cols ? 1 : 0;
      *at = *at == side ? side + 1 : 0;
      *at = std::max<std::uint8_t>({1, *at, at[right], at[down], at[down + right]}) - 1;
      count += static_cast<Index>(*at > 0);
    }
  }
  return {std::move(marks), count};
}

}  // namespace

std::vector<std::uint8_t> textured_pixels(const Plane<float>& plane, Index valid_count) {
  if (!may_be_flat(plane, valid_count)) return {};
  const Index cols = plane.cols;
  const float* values = plane.values.data();
  auto [mask, flat_count] = squares(plane.rows, cols, [&](Index i) {
    return values[i] == values[i - 1] && values[i] == values[i - cols] &&
           values[i] == values[i - cols - 1];
  });
  if (flat_count * least_share < valid_count) return {};

  std::uint8_t* textured = mask.data();
  for (Index i = 0; i < plane.rows * cols; ++i) {
    textured[i] = static_cast<std::uint8_t>(textured[i] == 0 && !std::isnan(values[i]));
  }
  const Index thick_count =
      squares(plane.rows, cols, [&](Index i) {
        return (textured[i] & textured[i - 1] & textured[i - cols] & textured[i - cols - 1]) != 0;
      }).second;
  if (2 * thick_count <= valid_count - flat_count) return {};
  return std::move(mask);
}

}  // namespace texgeo
