// Blocks of pixels go from their values to their labels while they are in the cache.
#include "texgeo/labels.hpp"

#include <cmath>

#include "descriptors/pixel_block.hpp"
#include "images/pixels.hpp"
#include "kernels/learning/pixel_labels.hpp"
#include "kernels/learning/products.hpp"
#include "learning/grid.hpp"

namespace texgeo {
namespace {

// The two cells whose centres surround a pixel, and the share of the second.
struct Between {
  Index first, second;
  float share;

  Between(Index pixel, Index side, Index cells) {
    const double place =
        std::clamp((static_cast<double>(pixel) + 0.5) / static_cast<double>(side) - 0.5, 0.,
                   static_cast<double>(cells - 1));
    first = static_cast<Index>(place);
    second = std::min(first + 1, cells - 1);
    share = static_cast<float>(place - static_cast<double>(first));
  }
};

struct Cells {
  const float* probabilities;
  Index side, rows, cols;
};

// One plane of logits a class, for the patch of a block.
class Logits {
 public:
  Logits(const PixelBlock& block, Index classes)
      : block_(block), patch_(block.patch()), classes_(classes), planes_(classes * block.step()) {}

  void start_from(const PixelNetwork& network) {
    if (network.units == 0) {
      std::fill_n(planes_.data(), classes_ * block_.step(), 0.F);
      return;
    }
    const Buffer<float> features = block_.features(), scratch(network.units * pixel_group);
    for (Index k = 0; k < std::ssize(network.bounds) / 2; ++k) {
      pixel_label_kernels().clamp(&features[k * block_.step()], patch_.area(),
                                  network.bounds[2 * k], network.bounds[2 * k + 1]);
    }
    pixel_label_kernels().network({.features = features.data(),
                                   .logits = planes_.data(),
                                   .count = patch_.area(),
                                   .step = block_.step(),
                                   .hidden = network.hidden.data(),
                                   .output = network.output.data(),
                                   .feature_count = std::ssize(network.hidden) / network.units - 1,
                                   .units = network.units,
                                   .classes = classes_,
                                   .scratch = scratch.data()});
  }

  void add(const Cells& cells, float weight, float floor) {
    const auto between_rows = [&](Index row) {
      return Between(patch_.top + row, cells.side, cells.rows);
    };
    const Index top = between_rows(0).first, count = between_rows(patch_.rows - 1).second - top + 1;
    // The rows of cells, interpolated along the row, as [cell row][class][pixel].
    const Buffer<float> lines(count * classes_ * patch_.cols);
    const auto line = [&](Index row, Index k) {
      return &lines[((row - top) * classes_ + k) * patch_.cols];
    };
    std::vector<Between> columns;
    columns.reserve(patch_.cols);
    for (Index col = 0; col < patch_.cols; ++col)
      columns.emplace_back(patch_.left + col, cells.side, cells.cols);
    for (Index row = top; row < top + count; ++row) {
      for (Index k = 0; k < classes_; ++k) {
        const float* from = cells.probabilities + row * cells.cols * classes_ + k;
        std::ranges::transform(columns, line(row, k), [&](const Between& col) {
          const float left = from[col.first * classes_];
          return left + col.share * (from[col.second * classes_] - left);
        });
      }
    }
    for (Index row = 0; row < patch_.rows; ++row) {
      const auto [above, below, share] = between_rows(row);
      for (Index k = 0; k < classes_; ++k) {
        pixel_label_kernels().add_cells(line(above, k), line(below, k), share, weight, floor,
                                        patch_.cols,
                                        &planes_[k * block_.step() + row * patch_.cols]);
      }
    }
  }

  // Each pass leaves wrong values in a part of the margin, where rows run into each other.
  void follow_edges(const float* validity, float contrast) {
    const Buffer<float> guide = block_.guide();
    Buffer<float> results(classes_ * block_.step());
    Index used = 0;
    for (const Index spacing : {Index{1}, edge_reach - 1}) {
      used += spacing * (patch_.cols + 1);
      pixel_label_kernels().follow_edges({.logits = planes_.data(),
                                          .guide = guide.data(),
                                          .validity = validity,
                                          .results = results.data(),
                                          .begin = used,
                                          .end = patch_.area() - used,
                                          .stride = patch_.cols,
                                          .spacing = spacing,
                                          .classes = classes_,
                                          .step = block_.step(),
                                          .contrast = contrast});
      std::swap(planes_, results);
    }
  }

  // Writes the results of `count` pixels from `place` on. `probabilities` may be null.
  void decide(Index place, Index count, const float* validity, std::int16_t* labels,
              float* probabilities) {
    float* logits = &planes_[place];
    const Buffer<std::int16_t> best(patch_.cols);
    pixel_label_kernels().likeliest(logits, classes_, round_up(count, pixel_group), block_.step(),
                                    best.data());
    for (Index i = 0; i < count; ++i)
      labels[i] = validity[place + i] > 0 ? best[i] : std::int16_t{-1};
    if (probabilities == nullptr) return;
    product_kernels().softmax(logits, classes_, count, block_.step());
    for (Index i = 0; i < count; ++i) {
      for (Index k = 0; k < classes_; ++k)
        *probabilities++ = labels[i] < 0 ? NAN : logits[k * block_.step() + i];
    }
  }

 private:
  const PixelBlock& block_;
  Patch patch_;
  Index classes_;
  Buffer<float> planes_;
};

void check_network(const PixelNetwork& network, Index features, Index classes) {
  const Index units = network.units;
  require(units == 0 || (units > 0 && units <= std::ssize(network.hidden) &&
                         std::ssize(network.hidden) == units * (features + 1) &&
                         std::ssize(network.output) == classes * (units + 1)),
          "the network's weights do not fit ", features, " features, ", units, " units and ",
          classes, " classes");
  require(network.bounds.empty() || std::ssize(network.bounds) == 2 * features,
          "the network needs two bounds for each of ", features, " features");
}

}  // namespace

void label_pixels(const Image& image, std::span<const float> cells, Index side, Index classes,
                  std::span<std::int16_t> labels, std::span<float> probabilities,
                  const PixelEvidence& evidence) {
  static constexpr std::array unit_scale{ValueScale{}};
  auto scales = evidence.scales.empty() ? unit_scale : evidence.scales;
  check_network(evidence.network, pixel_feature_count(check_scales(image, scales)), classes);
  if (evidence.network.units == 0) scales = scales.first(1);
  require(side >= 1 && side <= max_pixels, "cells cannot have the side ", side);
  const Cells grid{cells.data(), side, ceil_div(image.rows, side), ceil_div(image.cols, side)};
  if (evidence.cell_weight != 0) check_grid(std::ssize(cells), grid.rows, grid.cols, classes);
  check_grid(std::ssize(labels), image.rows, image.cols, 1);
  check_grid(classes, 1, 1, classes);
  if (!probabilities.empty())
    check_grid(std::ssize(probabilities), image.rows, image.cols, classes);

  const BlockGrid blocks(image);
  parallel_for(blocks.size(), 1e6, [&](Index b) {
    const Patch part = blocks[b];
    const PixelBlock block(image, scales, part);
    const auto for_each_row = [&](const auto& body) {
      for (Index row = part.top; row < part.top + part.rows; ++row) {
        const Index first = row * image.cols + part.left;
        body(row, &labels[first],
             probabilities.empty() ? nullptr : &probabilities[first * classes]);
      }
    };
    if (block.is_blank()) {
      return for_each_row([&](Index /*row*/, std::int16_t* numbers, float* shares) {
        std::fill_n(numbers, part.cols, -1);
        if (shares != nullptr) std::fill_n(shares, part.cols * classes, NAN);
      });
    }
    const Buffer<float> validity = block.validity();
    Logits logits(block, classes);
    logits.start_from(evidence.network);
    if (evidence.cell_weight != 0) logits.add(grid, evidence.cell_weight, evidence.cell_floor);
    if (evidence.edge_contrast > 0) logits.follow_edges(validity.data(), evidence.edge_contrast);
    for_each_row([&](Index row, std::int16_t* numbers, float* shares) {
      logits.decide(block.place(row, part.left), part.cols, validity.data(), numbers, shares);
    });
  });
}

}  // namespace texgeo
