// The levels of one region at a time, in a box with a margin.
#pragma once

#include <algorithm>
#include <vector>

#include "greylevel/runs.hpp"
#include "kernels/greylevel/neighbours.hpp"
#include "kernels/greylevel/tallies.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {

/// The least box around a region, and how it is laid out in memory.
struct Frame {
  /// No step leaves the layout if it is no longer than `distance` and fits in the box, or is a
  /// unit step. Without `volume`, steps stay in their slice.
  Frame(std::span<const Run> runs, Index image_rows, Index distance, bool volume);

  [[nodiscard]] Index step(const Offset& offset) const {
    return offset.slice * plane + offset.row * stride + offset.col;
  }

  Offset corner;
  Window sides;
  Index pixels = 0;  ///< of the region
  Index stride, plane, margin, size;
};

/// A slice of a region, or all of it. Positions count from the start of the canvas.
struct Section {
  /// Its lines, pixels that are left out included.
  std::span<const PairRun> spans;
  /// The starts of disjoint Blocks that cover the lines, and no other section's.
  std::span<const std::uint32_t> blocks;
  /// The levels along the lines.
  std::span<const Level> levels;
};

/// Sets a large array on all threads, which also share the cost of its fresh pages.
template <class T>
void fill_in_parallel(T* values, Index size, T value) {
  constexpr Index part = Index{1} << 18;
  parallel_for(ceil_div(size, part), 0.2 * static_cast<double>(std::min(size, part)), [&](Index k) {
    std::fill_n(values + k * part, std::min(part, size - k * part), value);
  });
}

/// Part `k` of `parts` nearly equal ones.
template <class T>
std::span<T> part_of(std::span<T> items, Index k, Index parts) {
  const Index size = std::ssize(items);
  return items.subspan(k * size / parts, (k + 1) * size / parts - k * size / parts);
}

/// Calls visit(k, pixels before it) for each run k of a region, on any thread.
template <class Visit>
void for_each_run(std::span<const Run> runs, Index pixels, double nanoseconds_a_pixel,
                  const Visit& visit) {
  const Index parts = std::min(ceil_div(pixels, max_stretch), std::ssize(runs));
  const Buffer<Index> starts(parts);
  starts[0] = 0;
  for (Index part = 1; part < parts; ++part) {
    starts[part] = starts[part - 1];
    for (const Run& run : part_of(runs, part - 1, parts)) starts[part] += run.end - run.begin;
  }
  const double cost =
      nanoseconds_a_pixel * static_cast<double>(pixels) / static_cast<double>(parts);
  parallel_for(parts, cost, [&](Index part) {
    for (Index before = starts[part]; const Run& run : part_of(runs, part, parts)) {
      visit(&run - runs.data(), before);
      before += run.end - run.begin;
    }
  });
}

/// All that is not in the region is `outside`, so loops need no bounds. Only the region's own
/// pixels are painted and erased, so a thin or scattered region costs no more than a compact one.
class Canvas {
 public:
  /// Replaces the region. `levels` holds those of its pixels, in order.
  void paint(std::span<const Run> runs, Index image_rows, const Frame& frame, const Level* levels);

  [[nodiscard]] const Frame& frame() const { return *frame_; }
  [[nodiscard]] const Level* levels() const { return levels_.data(); }
  [[nodiscard]] Index capacity() const { return capacity_; }
  [[nodiscard]] const Section& whole() const { return whole_; }
  /// Those that the region has pixels in.
  [[nodiscard]] std::span<const Section> slices() const { return slices_; }

  /// The steps of those offsets that fit in the box and, if `both_ways`, of their opposites.
  [[nodiscard]] std::vector<Index> steps(std::span<const Offset> offsets, bool both_ways) const;

  [[nodiscard]] Blocks blocks(std::span<const std::uint32_t> firsts) const {
    return {levels_.data(), firsts.data(), std::ssize(firsts)};
  }

 private:
  void clear(Index size);

  const Frame* frame_ = nullptr;
  Index capacity_ = 0;
  Buffer<Level> levels_;
  std::vector<PairRun> spans_;
  std::vector<std::uint32_t> blocks_;
  std::vector<Section> slices_;
  Section whole_;
};

}  // namespace texgeo
