#include <cmath>

#include "images/plane.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

// A byte for each pixel: 0 if it is given, else the distance of its source so far.
constexpr std::uint8_t unfilled = 255;
constexpr Index farthest = unfilled - 1;

template <class T>
void find_gaps(T* __restrict values, std::uint8_t* __restrict distances,
               std::uint8_t* __restrict any, Index size) {
  for (Index i = 0; i < size; ++i) {
    distances[i] = std::isnan(values[i]) ? unfilled : 0;
    any[i] |= distances[i];
  }
  for (Index i = 0; i < size; ++i) values[i] = std::isnan(values[i]) ? 0 : values[i];
}

// Fills one row or column from its runs of pixels whose distance is at most `trusted`.
template <class T>
void fill_line(T* values, std::uint8_t* distances, Index step, Index size, std::uint8_t trusted) {
  const auto run_end = [&](Index i, bool is_source) {
    while (i < size && (distances[i * step] <= trusted) == is_source) ++i;
    return i;
  };
  Index before = 0;  // the sources are [before, begin) and [end, after)
  for (Index begin = run_end(0, true); begin < size;) {
    const Index end = run_end(begin, false);
    const Index after = run_end(end, true);
    if (begin == 0 && end == size) return;
    for (Index i = begin; i < end; ++i) {
      const Index back = begin > 0 ? i - begin + 1 : size;
      const Index ahead = end < size ? end - i : size;
      const Index distance = std::min({back, ahead, farthest});
      if (distance > distances[i * step]) continue;
      T sum = 0, sources = 0;
      const auto add = [&](Index source) {
        sum += values[source * step];
        ++sources;
      };
      if (back <= ahead) add(before + mirror(i - before, begin - before));
      if (ahead <= back) add(end + mirror(i - end, after - end));
      T& value = values[i * step];
      value = distance == distances[i * step] ? (value + sum / sources) / 2 : sum / sources;
      distances[i * step] = static_cast<std::uint8_t>(distance);
    }
    before = end;
    begin = after;
  }
}

}  // namespace

template <class T>
void fill_gaps(Plane<T>& plane) {
  if (!plane.has_gaps) return;
  const Index rows = plane.rows, cols = plane.cols;
  T* values = plane.values.data();
  plane.valid.resize(rows * cols);
  std::uint8_t* distances = plane.valid.data();
  const auto each_row = [&](const auto& body) {
    parallel_for(rows, static_cast<double>(cols), [&](Index row) { body(row * cols); });
  };

  std::vector<std::uint8_t> column_has_gap(cols, 0);
  for (Index first = 0; first < rows * cols; first += cols) {
    find_gaps(values + first, distances + first, column_has_gap.data(), cols);
  }
  parallel_for(cols, 3 * static_cast<double>(rows), [&](Index col) {
    if (column_has_gap[col] != 0) fill_line(values + col, distances + col, cols, rows, 0);
  });
  each_row([&](Index first) {
    const std::span row(distances + first, cols);
    const auto greatest = [&] {
      return std::accumulate(row.begin(), row.end(), std::uint8_t{},
                             [](auto a, auto b) { return std::max(a, b); });
    };
    if (greatest() > 0) fill_line(values + first, row.data(), 1, cols, 0);
    // Corners have no given pixel in their row or their column.
    if (greatest() == unfilled) fill_line(values + first, row.data(), 1, cols, farthest);
    for (std::uint8_t& distance : row) distance = distance == 0 ? 1 : 0;
  });
  plane.has_gaps = false;
}

template void fill_gaps(Plane<float>&);
template void fill_gaps(Plane<double>&);

void interpolate_gaps(Plane<float>& plane, Interpolation rule) {
  const Index rows = plane.rows, cols = plane.cols;
  const Buffer<float> given(rows * cols);
  std::copy_n(plane.values.data(), rows * cols, given.data());
  parallel_for(rows - 2 * rule.border, 3 * static_cast<double>(cols), [&](Index i) {
    const Index row = rule.border + i;
    for (Index col = rule.border; col < cols - rule.border; ++col) {
      if (!std::isnan(given[row * cols + col])) continue;
      float sum = 0, weights = 0;
      int count = 0;
      for (Index r = std::max<Index>(row - 1, 0); r < std::min(row + 2, rows); ++r) {
        for (Index c = std::max<Index>(col - 1, 0); c < std::min(col + 2, cols); ++c) {
          if (std::isnan(given[r * cols + c])) continue;
          const float weight = rule.weights[3 * (r - row + 1) + c - col + 1];
          sum += weight * given[r * cols + c];
          weights += weight;
          ++count;
        }
      }
      if (count >= rule.least_neighbours) plane.values[row * cols + col] = sum / weights;
    }
  });
}

}  // namespace texgeo
