// Rectangles of an image that goes on past its edges.
#pragma once

#include "images/plane.hpp"
#include "texgeo/wavelet.hpp"

namespace texgeo {

struct Range {
  Index begin = 0, size = 0;
};

struct Rect {
  Range rows, cols;

  [[nodiscard]] Index area() const { return rows.size * cols.size; }
};

/// The index in [0, period) that `index` has on an axis that repeats.
inline Index wrap(Index index, Index period) {
  return index >= 0 && index < period ? index : (index % period + period) % period;
}

/// Copies `rect` of the extension of `source`, which holds the rectangle `held`.
template <class T>
void copy_extended(const T* source, Index source_stride, const Rect& held, Boundary boundary,
                   const Rect& rect, T* target, Index target_stride) {
  const auto place = [&](Index index, Range range) {
    const Index inside = index - range.begin;
    return boundary == Boundary::symmetric ? mirror(inside, range.size) : wrap(inside, range.size);
  };
  const Index width = rect.cols.size, left = held.cols.begin - rect.cols.begin;
  const Index first = std::clamp<Index>(left, 0, width);
  const Index last = std::clamp(left + held.cols.size, first, width);
  const Buffer<Index> columns(width);
  for (Index col = 0; col < first; ++col) columns[col] = place(rect.cols.begin + col, held.cols);
  for (Index col = last; col < width; ++col) columns[col] = place(rect.cols.begin + col, held.cols);

  for (Index row = 0; row < rect.rows.size; ++row, target += target_stride) {
    const T* line = source + place(rect.rows.begin + row, held.rows) * source_stride;
    for (Index col = 0; col < first; ++col) target[col] = line[columns[col]];
    if (first < last) std::copy_n(line + (first - left), last - first, target + first);
    for (Index col = last; col < width; ++col) target[col] = line[columns[col]];
  }
}

}  // namespace texgeo
