// The windows that share a vector. For kernel sources only.
#pragma once

#include "kernels/greylevel/lane_lists.hpp"
#include "kernels/greylevel/window_lists.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

template <class Code>
struct WindowLanes {
  using V = Vec<Code>;

  [[nodiscard]] Index pixels() const { return window.slices * window.rows * window.cols; }

  /// List k of the eight in the scratch memory, each with room for `size` vectors.
  [[nodiscard]] V* list(int k, Index size) const {
    return static_cast<V*>(scratch) + k * (size + sort_block);
  }

  /// Calls visit(i, j, a, b) for each two pixels i < j of the window, numbered in row-major order,
  /// that are one offset apart. Their levels are a and b.
  template <bool Backward = false, class Visit>
  [[gnu::always_inline]] void for_each_pair(const Offset& offset, const Visit& visit) const {
    const auto span = [](Index side, Index step) { return side - max(step, -step); };
    const auto at = [](Index k, Index size, Index step) {
      return (Backward ? size - 1 - k : k) + max(-step, Index{0});
    };
    const auto [slices, rows, cols] = window;
    const auto [deep, down, across] = offset;
    const Index depth = span(slices, deep), height = span(rows, down), breadth = span(cols, across);
    const Index ahead = (deep * rows + down) * cols + across;
    const Index step = deep * plane + down * stride + across;
    for (Index s = 0; s < depth; ++s) {
      for (Index r = 0; r < height; ++r) {
        const Index slice = at(s, depth, deep), row = at(r, height, down);
        const Level* line = corner + slice * plane + row * stride;
        for (Index c = 0; c < breadth; ++c) {
          const Index col = at(c, breadth, across), i = (slice * rows + row) * cols + col;
          visit(i, i + ahead, load_levels<Code>(line + col), load_levels<Code>(line + col + step));
        }
      }
    }
  }

  /// Calls visit(i, level) for each pixel.
  template <class Visit>
  [[gnu::always_inline]] void for_each_pixel(const Visit& visit) const {
    for_each_pair({}, [&](Index i, Index, V level, V) { visit(i, level); });
  }

  /// Writes a tally of the windows from part · width on.
  void put(int name, int part, Doubles value) const {
    store(out.values + name * out.stride + Index{part} * width, value);
  }

  void put(int name, const Wide<V>& values, double factor = 1) const {
    for (int k = 0; k < values.parts; ++k) put(name, k, factor * values.of[k]);
  }

  void put(int name, V values, double factor = 1) const {
    for (int k = 0; k < Wide<V>::parts; ++k) put(name, k, factor * Wide<V>::part(values, k));
  }

  const Level* corner;
  Index plane, stride;
  Window window;
  void* scratch;
  Tallies out;
};

/// Calls tally(lanes) for each vector of windows, with the narrowest lanes that hold the keys of
/// `items` items.
template <class Tally>
void for_each_vector(const WindowRow& row, Index items, Tallies out, const Tally& tally) {
  const auto run = [&]<class Code>(Code) {
    for (Index first = 0; first < row.count; first += lanes<Code>) {
      tally(WindowLanes<Code>{row.corner + first, row.plane, row.stride, row.window, row.scratch,
                              Tallies{out.values + first, out.stride}});
    }
  };
  row.levels < 256 && items < 256 ? run(std::uint16_t{}) : run(std::uint32_t{});
}

inline Index pixels_of(const WindowRow& row) {
  return row.window.slices * row.window.rows * row.window.cols;
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
