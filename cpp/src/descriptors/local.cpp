// Sums of products over each cell are smoothed across cells, which gives the moments of a Gaussian
// window at a sixteenth of the cost of smoothing pixels.
#include <cmath>

#include "descriptors/channels.hpp"
#include "descriptors/logarithms.hpp"
#include "descriptors/scaled_image.hpp"
#include "images/pixels.hpp"
#include "kernels/descriptors/derivatives.hpp"
#include "runtime/check.hpp"
#include "texgeo/descriptors.hpp"

namespace texgeo {
namespace {

constexpr std::array window{0.0152F, 0.2188F, 0.532F, 0.2188F, 0.0152F};
constexpr Index margin = window.size() / 2;  // in cells
constexpr Index block_rows = 16, block_cols = 28;
constexpr Index p = 9;
// Sums in single precision leave errors this large in the logarithms already.
constexpr double log_tolerance = 2e-4;
static_assert(local_size(0) == 1 + derivative_channels + 3 * p * (p + 1) / 2);
static_assert(cell_reach >= margin * cell_side + 2 * derivative_reach);

// The planes of a patch: the 3×3 neighbourhood, the derivative channels, the bands.
constexpr Index centre_plane = 4, first_channel = p, first_band = p + derivative_channels;
constexpr std::array<std::array<Index, p>, 3> groups{{{0, 1, 2, 3, 4, 5, 6, 7, 8},
                                                      {4, 9, 10, 11, 12, 13, 14, 15, 16},
                                                      {4, 17, 18, 19, 20, 21, 22, 23, 24}}};

// A place in a block.
struct Cell {
  Index row, col;
};

// The windowed moments of the planes of a block of cells.
class Moments {
 public:
  Moments(const Plane<float>& grey, std::span<const Plane<float>> bands, const Patch& block,
          std::span<const Cell> wanted)
      : block_(block),
        patch_{(block.top - margin) * cell_side, (block.left - margin) * cell_side,
               (block.rows + 2 * margin) * cell_side,
               round_up((block.cols + 2 * margin) * cell_side, derivative_padding)},
        step_(patch_.area() + derivative_padding),
        weights_(first_band + std::ssize(bands)),
        planes_((weights_ + 1) * step_),
        sums_(patch_.area() / (cell_side * cell_side)) {
    for (Index k = 0; k < p; ++k) {
      copy_patch(grey, {patch_.top + k / 3 - 1, patch_.left + k % 3 - 1, patch_.rows, patch_.cols},
                 plane(k));
    }
    derive_patch(grey, patch_, plane(first_channel), step_);
    for (Index b = 0; b < std::ssize(bands); ++b)
      copy_patch(bands[b], patch_, plane(first_band + b));
    mark_patch(grey, patch_, plane(weights_));
    sum_windows(weights_, weights_);
    for (const Cell cell : wanted) {
      if (!(sum_at(cell) > 0)) continue;
      cells_.push_back(cell);
      inverse_weights_.push_back(1 / sum_at(cell));
    }
  }

  // The wanted cells whose window holds a pixel.
  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }

  // Calls use(i, mean of plane a) for each of cells().
  template <class Use>
  void for_each_mean(Index a, const Use& use) {
    for_each_product(a, weights_, use);
  }

  // Calls use(i, mean of the product of planes a and b).
  template <class Use>
  void for_each_product(Index a, Index b, const Use& use) {
    sum_windows(a, b);
    for (Index i = 0; i < std::ssize(cells_); ++i) use(i, sum_at(cells_[i]) * inverse_weights_[i]);
  }

 private:
  [[nodiscard]] float* plane(Index k) const { return &planes_[k * step_]; }
  [[nodiscard]] Index stride() const { return patch_.cols / cell_side; }
  [[nodiscard]] double sum_at(Cell cell) const {
    return sums_[(cell.row + margin) * stride() + cell.col + margin];
  }

  void sum_windows(Index a, Index b) {
    derivative_kernels().sum_cells(plane(a), plane(b), plane(weights_), patch_.rows, patch_.cols,
                                   sums_.data());
    float* first = &sums_[margin * (stride() + 1)];
    smooth(first, window, 1, block_.rows, block_.cols, stride(), first);
  }

  Patch block_, patch_;
  Index step_, weights_;
  Buffer<float> planes_, sums_;
  std::vector<Cell> cells_;
  std::vector<double> inverse_weights_;
};

// Writes the descriptors of moments.cells(), one after another.
void describe(Moments& moments, Index bands, float* out) {
  const Index count = std::ssize(moments.cells()), size = local_size(bands);
  const Index planes = first_band + bands;
  const Buffer<double> means(planes * count), matrices(count * p * p);
  for (Index k = 0; k < planes; ++k) {
    moments.for_each_mean(k, [&](Index cell, double mean) { means[k * count + cell] = mean; });
  }
  // The floor follows the mean square, as the rounding error of single-precision sums does.
  const auto for_each_covariance = [&](Index a, Index b, const auto& use) {
    const double floor = a == b ? least_variance : 0, error = a == b ? 1e-5 : 0;
    moments.for_each_product(a, b, [&](Index cell, double product) {
      use(cell, product * (1 + error) - means[a * count + cell] * means[b * count + cell] + floor);
    });
  };

  for (Index cell = 0; cell < count; ++cell) {
    out[cell * size] = static_cast<float>(means[centre_plane * count + cell]);
    for (Index c = 0; c < derivative_channels; ++c) {
      out[cell * size + 1 + c] =
          std::log(static_cast<float>(means[(first_channel + c) * count + cell]));
    }
  }
  Index next = 1 + derivative_channels;
  for (const auto& group : groups) {
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j <= i; ++j) {
        for_each_covariance(group[i], group[j], [&](Index cell, double value) {
          matrices[(cell * p + i) * p + j] = value;
        });
      }
    }
    write_logarithms(matrices.data(), p, count, out + next, size, log_tolerance);
    next += p * (p + 1) / 2;
  }
  for (Index band = first_band; band < planes; ++band, next += 2) {
    for_each_covariance(band, band, [&](Index cell, double variance) {
      out[cell * size + next] = static_cast<float>(means[band * count + cell]);
      out[cell * size + next + 1] = std::log(static_cast<float>(variance));
    });
  }
}

// The least rectangle that holds all wanted cells.
Patch bounds_of(std::span<const std::uint8_t> wanted, Index rows, Index cols) {
  if (wanted.empty()) return {0, 0, rows, cols};
  Index top = rows, left = cols, bottom = 0, right = 0;
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) {
      if (wanted[row * cols + col] == 0) continue;
      top = std::min(top, row), bottom = row + 1;
      left = std::min(left, col), right = std::max(right, col + 1);
    }
  }
  return top < bottom ? Patch{top, left, bottom - top, right - left} : Patch{};
}

}  // namespace

void local_descriptors(const Image& image, std::span<const ValueScale> scales,
                       std::span<float> cells, std::span<const std::uint8_t> wanted) {
  const Index bands = check_scales(image, scales);
  const Index rows = ceil_div(image.rows, cell_side), cols = ceil_div(image.cols, cell_side);
  const Index size = local_size(bands);
  require(std::ssize(cells) == rows * cols * size, "the output needs ", rows * cols * size,
          " values");
  require(wanted.empty() || std::ssize(wanted) == rows * cols, "give one mark a cell");

  parallel_for(rows, static_cast<double>(cols * size) / 4,
               [&](Index row) { std::fill_n(&cells[row * cols * size], cols * size, NAN); });

  ScaledImage scaled(image, scales, {0, 0, image.rows, image.cols}, BandRuns::first);
  if (scaled.is_blank) return;
  grow_into_gaps(scaled.grey);
  for (const auto& band : scaled.bands) {
    if (!band.has_gaps) break;
    std::replace_if(
        band.values.data(), band.values.data() + pixel_count(image),
        [](float value) { return std::isnan(value); }, 0.F);
  }

  const Patch area = bounds_of(wanted, rows, cols);
  const Index across = ceil_div(area.cols, block_cols);
  parallel_for(ceil_div(area.rows, block_rows) * across, 2e6, [&](Index i) {
    const Index down = i / across * block_rows, right = i % across * block_cols;
    const Patch block{area.top + down, area.left + right, std::min(block_rows, area.rows - down),
                      std::min(block_cols, area.cols - right)};
    const auto place = [&](Cell cell) {
      return (block.top + cell.row) * cols + block.left + cell.col;
    };
    std::vector<Cell> chosen;
    for (Index row = 0; row < block.rows; ++row) {
      for (Index col = 0; col < block.cols; ++col) {
        if (wanted.empty() || wanted[place({row, col})] != 0) chosen.push_back({row, col});
      }
    }
    if (chosen.empty()) return;
    Moments moments(scaled.grey, scaled.bands, block, chosen);
    if (moments.cells().empty()) return;
    const Buffer<float> values(std::ssize(chosen) * size);
    describe(moments, bands, values.data());
    for (Index k = 0; k < std::ssize(moments.cells()); ++k) {
      std::copy_n(&values[k * size], size, &cells[place(moments.cells()[k]) * size]);
    }
  });
}

}  // namespace texgeo
