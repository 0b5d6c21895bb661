#include "defects/cells.hpp"

#include <algorithm>

namespace texgeo {
namespace {

// Filters with (1 2 1) both ways, with zeros beyond the edges.
void blur(float* plane, Index rows, Index cols) {
  const Buffer<float> lines(3 * cols + 2);
  float *above = lines.data(), *zeros = above + cols, *sums = zeros + cols + 1;
  std::fill_n(lines.data(), 3 * cols + 2, 0.F);
  for (Index row = 0; row < rows; ++row, plane += cols) {
    const float* below = row + 1 < rows ? plane + cols : zeros;
    for (Index col = 0; col < cols; ++col) sums[col] = above[col] + 2 * plane[col] + below[col];
    std::copy_n(plane, cols, above);
    for (Index col = 0; col < cols; ++col)
      plane[col] = sums[col - 1] + 2 * sums[col] + sums[col + 1];
  }
}

// The cell whose centre is at or before that of `pixel`, from −1.
Index cell_before(Index pixel, Index factor) { return (pixel + factor / 2) / factor - 1; }

// The weight of the cell after that one.
float next_share(Index pixel, Index factor) {
  return (static_cast<float>((pixel + factor / 2) % factor) + 0.5F) / static_cast<float>(factor);
}

}  // namespace

Cells sum_blocks(const Cells& cells, Index side) {
  Cells sums(ceil_div(cells.rows, side), ceil_div(cells.cols, side), cells.depth);
  parallel_for(cells.depth, 0.3 * static_cast<double>(cells.count()), [&](Index k) {
    const Buffer<float> line(side * sums.cols);
    for (Index row = 0; row < sums.rows; ++row) {
      std::fill_n(line.data(), side * sums.cols, 0.F);
      for (Index r = side * row; r < std::min(side * (row + 1), cells.rows); ++r) {
        const float* from = cells.plane(k) + r * cells.cols;
        for (Index col = 0; col < cells.cols; ++col) line[col] += from[col];
      }
      (side == 2 ? add_runs<2> : add_runs<4>)(line.data(), sums.cols,
                                              sums.plane(k) + row * sums.cols);
    }
  });
  return sums;
}

void average_windows(Cells& cells) {
  const Index count = cells.count();
  float* weights = cells.plane(--cells.depth);
  blur(weights, cells.rows, cells.cols);
  parallel_for(cells.depth, 0.5 * static_cast<double>(count), [&](Index k) {
    float* sums = cells.plane(k);
    blur(sums, cells.rows, cells.cols);
    for (Index i = 0; i < count; ++i) sums[i] /= weights[i];
  });
}

void enlarge(const Cells& cells, Index factor, Index begin, Index end, Index width, float* out,
             Beyond beyond) {
  const Index rows = cells.rows, cols = cells.cols, span = (cols + 1) * factor;
  const Buffer<float> lines(2 * span), padded(cols + 2);
  // The value one step outside a line of `size` values, which starts at `outer`.
  const auto outside = [=](const float* outer, Index inward, Index size) {
    return beyond == Beyond::linear && size > 1 ? 2 * outer[0] - outer[inward] : outer[0];
  };
  const auto stretch = [&](Index row, float* line) {
    const float* from = cells.plane(0) + std::clamp<Index>(row, 0, rows - 1) * cols;
    float* values = padded.data() + 1;
    if (row >= 0 && row < rows) {
      std::copy_n(from, cols, values);
    } else {
      for (Index i = 0; i < cols; ++i) values[i] = outside(from + i, row < 0 ? cols : -cols, rows);
    }
    values[-1] = outside(values, 1, cols);
    values[cols] = outside(values + cols - 1, -1, cols);
    for (Index phase = 0; phase < factor; ++phase) {
      const float share = next_share(phase + factor / 2, factor);
      for (Index i = 0; i <= cols; ++i)
        line[i * factor + phase] = values[i - 1] + share * (values[i] - values[i - 1]);
    }
  };
  float *upper = lines.data(), *lower = upper + span;
  Index current = cell_before(begin, factor) - 1;
  stretch(current + 1, lower);
  for (Index row = begin; row < end; ++row, out += width) {
    if (cell_before(row, factor) > current) {
      std::swap(upper, lower);
      stretch(++current + 1, lower);
    }
    const float share = next_share(row, factor), *a = upper + factor / 2, *b = lower + factor / 2;
    for (Index col = 0; col < width; ++col) out[col] = a[col] + share * (b[col] - a[col]);
  }
}

}  // namespace texgeo
