#include "greylevel/sliding.hpp"

#include <cstdlib>

#include "greylevel/pairing.hpp"

namespace texgeo {

SlidingMapper::SlidingMapper(const FeatureSet& features, Index levels, const Window& window,
                             const Window& in_tiles)
    : features_(features),
      levels_(levels),
      area_(static_cast<double>(area(window))),
      gain_count_(round_up(2 * area(in_tiles) + 1, 16)),
      gains_(6 * gain_count_) {
  window_kernels().fill_gains(area_, {gains_.data(), gain_count_});
}

void SlidingMapper::map(const Image& image, const Tile& tile, const Level* box,
                        std::span<const Offset> offsets, double* records, Index stride) const {
  const Window& window = tile.window;
  const Index plane = tile.plane(), line = tile.stride(), out_line = round_up(tile.cols, 8);
  const Buffer<double> columns(6 * line);
  const Buffer<std::uint32_t> codes(2 * window.slices * plane);
  const Buffer<std::uint32_t> counts((levels_ + 1) * (levels_ + 1) + 1);
  const Buffer<Index> lines(2 * window.slices * window.rows);
  const TallyTable tallies(tile.rows * out_line);
  const Averages averages(features_, tile.rows * out_line);
  for (const Offset& offset : offsets) {
    if (!fits(offset, window.slices, window.rows, window.cols)) continue;
    // A pair is placed by the least corner of the box around it.
    const auto end = [&](Index sign) {
      const auto ahead = [&](Index step) { return std::max<Index>(sign * step, 0); };
      return box + ahead(offset.slice) * plane + ahead(offset.row) * line + ahead(offset.col);
    };
    const Window corners{window.slices - std::abs(offset.slice), window.rows - std::abs(offset.row),
                         window.cols - std::abs(offset.col)};
    const Windows windows{end(-1),   end(1),    static_cast<int>(levels_),
                          plane,     line,      corners,
                          tile.rows, tile.cols, area_};
    poll_interrupt();
    window_kernels().tally(windows, features_.needs, {gains_.data(), gain_count_},
                           {columns.data(), codes.data(), counts.data(), lines.data()},
                           tallies.from(0));
    averages.add(tallies.from(0));
  }
  for (Index r = 0; r < tile.rows; ++r) {
    averages.write(r * out_line, tile.cols, records + tile.pixel(image, r) * stride, stride);
  }
}

}  // namespace texgeo
