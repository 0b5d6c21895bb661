// Cuts a map into tiles, and reads the pixels under their windows.
#pragma once

#include <algorithm>

#include "greylevel/quantizer.hpp"
#include "kernels/greylevel/pairs.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/haralick.hpp"

namespace texgeo {

inline Index area(const Window& window) { return window.slices * window.rows * window.cols; }

/// Refuses a window that has no centre, and a map of `values` a pixel that is too large. Returns
/// the map's size.
Index check_map(const Image& image, const Window& window, Index values);

/// Refuses a window of more pixels than `limit`, which `sides` explains.
void check_window_area(const Window& window, Index limit, const char* sides);

/// Pixels of one slice of a map. Pixel (s, r, c) of the window of its pixel (row, col) lies at
/// s · plane + (row + r) · stride + col + c in a box.
struct Tile {
  Index slice, row, col, rows, cols;
  Window window;

  /// A multiple of the widest vector, with 8 columns to spare.
  [[nodiscard]] Index stride() const { return round_up(cols + window.cols + 7, level_slack); }
  [[nodiscard]] Index plane() const { return (rows + window.rows - 1) * stride(); }

  /// The number in the image of the first pixel of row `r`.
  [[nodiscard]] Index pixel(const Image& image, Index r) const {
    return (slice * image.rows + row + r) * image.cols + col;
  }

  /// The box that read(first, count, out) fills, with `fill` beyond the image.
  template <class T, class Read>
  [[nodiscard]] Buffer<T> box(const Image& image, T fill, const Read& read) const {
    const Index size = window.slices * plane() + stride();
    Buffer<T> values(size);
    std::fill_n(values.data(), size, fill);
    const Index left = col - window.cols / 2, begin = std::max<Index>(left, 0);
    const Index end = std::min(col + cols + window.cols / 2, image.cols);
    for (Index s = 0; s < window.slices; ++s) {
      for (Index r = 0; r < rows + window.rows - 1; ++r) {
        const Index z = slice + s - window.slices / 2, y = row + r - window.rows / 2;
        if (z < 0 || z >= image.slices || y < 0 || y >= image.rows) continue;
        read((z * image.rows + y) * image.cols + begin, end - begin,
             &values[s * plane() + r * stride() + begin - left]);
      }
    }
    return values;
  }

  [[nodiscard]] Buffer<Level> levels(const Image& image, const Quantizer& quantizer) const {
    return box(image, outside, [&](Index first, Index count, Level* out) {
      quantizer.read(image, first, count, out);
    });
  }
};

/// Calls body(tile) on any thread. A tile stays in the second-level cache, and is wide enough to
/// repay filling its first window.
template <class Body>
void for_each_tile(const Image& image, const Window& window, double nanoseconds_a_pixel,
                   const Body& body) {
  const Index across = ceil_div(image.cols, std::max<Index>(256, 2 * window.cols));
  const Index cols = std::min(round_up(ceil_div(image.cols, across), level_slack), image.cols);
  const Index rows = std::clamp<Index>(4096 / std::max(window.slices * window.rows, cols), 2, 64);
  const Index down = ceil_div(image.rows, rows);
  const auto pixels = static_cast<double>(std::min(rows, image.rows) * cols);
  parallel_for(image.slices * down * across, pixels * nanoseconds_a_pixel, [&](Index t) {
    const Index row = t / across % down * rows, col = t % across * cols;
    const Tile tile{t / across / down,
                    row,
                    col,
                    std::min(rows, image.rows - row),
                    std::min(cols, image.cols - col),
                    window};
    if (tile.cols > 0) body(tile);
  });
}

}  // namespace texgeo
