#include <algorithm>
#include <cstdlib>

#include "greylevel/averages.hpp"
#include "greylevel/pairing.hpp"
#include "images/pixels.hpp"
#include "kernels/greylevel/windows.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr Index max_map_values = Index{1} << 33;

// Output pixels of one slice.
struct Tile {
  Index slice, row, col, rows, cols;
};

Index area(const Window& window) { return window.slices * window.rows * window.cols; }

class Mapper {
 public:
  Mapper(const Image& image, const Pairing& pairing, Window window, Features features)
      : image_(image),
        pairing_(pairing),
        features_(features),
        needs_(needs_of(features)),
        reader_(image, pairing),
        area_(static_cast<double>(area(window))),
        // A window this wide already covers the image from every pixel.
        window_{std::min(window.slices, 2 * image.slices - 1),
                std::min(window.rows, 2 * image.rows - 1),
                std::min(window.cols, 2 * image.cols - 1)},
        gain_count_(round_up(2 * area(window_) + 1, 16)),
        gains_(6 * gain_count_) {
    window_kernels().fill_gains(area_, {gains_.data(), gain_count_});
  }

  void run(double* records) const {
    // A tile stays in the second-level cache, and is wide enough to repay filling the first window.
    const Index lines = window_.slices * window_.rows;
    const Index across = ceil_div(image_.cols, std::max<Index>(256, 2 * window_.cols));
    const Index cols = ceil_div(image_.cols, across);
    const Index rows = std::clamp<Index>(4096 / std::max(lines, cols), 2, 64);
    const Index down = ceil_div(image_.rows, rows);
    const auto cost = static_cast<double>(std::min(rows, image_.rows) * cols * (lines + 4));
    parallel_for(image_.slices * down * across, cost * static_cast<double>(pairing_.offsets.size()),
                 [&](Index t) {
                   const Index row = t / across % down * rows, col = t % across * cols;
                   const Tile tile{t / across / down, row, col, std::min(rows, image_.rows - row),
                                   std::min(cols, image_.cols - col)};
                   if (tile.cols > 0) map_tile(tile, records);
                 });
  }

 private:
  // The levels under the tile's windows, with pixels outside the image left out.
  [[nodiscard]] Buffer<Level> read_box(const Tile& tile, Index plane, Index stride) const {
    const Index size = window_.slices * plane + stride;
    Buffer<Level> box(size);
    std::fill_n(box.data(), size, static_cast<Level>(pairing_.levels));
    const Index left = tile.col - window_.cols / 2, begin = std::max<Index>(left, 0);
    const Index end = std::min(tile.col + tile.cols + window_.cols / 2, image_.cols);
    for (Index s = 0; s < window_.slices; ++s) {
      for (Index r = 0; r < tile.rows + window_.rows - 1; ++r) {
        const Index slice = tile.slice + s - window_.slices / 2,
                    row = tile.row + r - window_.rows / 2;
        if (slice < 0 || slice >= image_.slices || row < 0 || row >= image_.rows) continue;
        reader_.read((slice * image_.rows + row) * image_.cols + begin, end - begin,
                     &box[s * plane + r * stride + begin - left]);
      }
    }
    return box;
  }

  void map_tile(const Tile& tile, double* records) const {
    const Index stride = round_up(tile.cols + window_.cols + 7, 32);
    const Index plane = (tile.rows + window_.rows - 1) * stride;
    const Index out_stride = round_up(tile.cols, 8);
    const Buffer<Level> box = read_box(tile, plane, stride);
    const Buffer<double> columns(6 * stride);
    const Buffer<std::uint32_t> codes(2 * window_.slices * plane);
    const Buffer<std::uint32_t> counts((pairing_.levels + 1) * (pairing_.levels + 1) + 1);
    const Buffer<Index> lines(2 * window_.slices * window_.rows);
    const TallyTable tallies(tile.rows * out_stride);
    const Averages averages(features_, tile.rows * out_stride);
    for (const Offset& offset : pairing_.offsets) {
      if (!fits(offset, window_.slices, window_.rows, window_.cols)) continue;
      // A pair is placed by the least corner of the box around it.
      const auto end = [&](Index sign) {
        const auto ahead = [&](Index step) { return std::max<Index>(sign * step, 0); };
        return &box[ahead(offset.slice) * plane + ahead(offset.row) * stride + ahead(offset.col)];
      };
      const Window corners{window_.slices - std::abs(offset.slice),
                           window_.rows - std::abs(offset.row),
                           window_.cols - std::abs(offset.col)};
      const Windows windows{end(-1),   end(1),    static_cast<int>(pairing_.levels),
                            plane,     stride,    corners,
                            tile.rows, tile.cols, area_};
      poll_interrupt();
      window_kernels().tally(windows, needs_, {gains_.data(), gain_count_},
                             {columns.data(), codes.data(), counts.data(), lines.data()},
                             tallies.from(0));
      averages.add(tallies.from(0));
    }
    for (Index r = 0; r < tile.rows; ++r) {
      const Index pixel = (tile.slice * image_.rows + tile.row + r) * image_.cols + tile.col;
      averages.write(r * out_stride, tile.cols, records + pixel * std::ssize(features_));
    }
  }

  const Image& image_;
  const Pairing& pairing_;
  Features features_;
  Needs needs_;
  LevelReader reader_;
  double area_;
  Window window_;
  Index gain_count_;
  Buffer<double> gains_;
};

}  // namespace

Index haralick_map_size(const Image& image, const Pairing& pairing, Window window,
                        Features features) {
  check_pairing(pairing);
  check_features(features);
  check_images({&image, 1});
  const auto sides = {window.slices, window.rows, window.cols};
  double pixels = 1;
  for (const Index side : sides) pixels *= static_cast<double>(side);
  require(pixels <= max_window_pixels, "a window with a side of ", std::max(sides),
          " exceeds the limit of ", max_window_pixels,
          " pixels (1023 a side in an image, 101 in a volume)");
  for (const Index side : sides) {
    require(side > 0 && side % 2 == 1, "window is ", side,
            "; give a positive odd number, so that a pixel is its centre");
  }
  const Index size = pixel_count(image) * std::ssize(features);
  require(size <= max_map_values, "the map would hold ", size, " values, and the limit is ",
          max_map_values, "; map the image in tiles or as a Dask array");
  return size;
}

void haralick_map(const Image& image, const Pairing& pairing, Window window, Features features,
                  std::span<double> records) {
  haralick_map_size(image, pairing, window, features);
  check_records(records, pixel_count(image), features);
  Mapper(image, pairing, window, features).run(records.data());
}

}  // namespace texgeo
