#include "texgeo/labels.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "descriptors/channels.hpp"
#include "images/pixels.hpp"
#include "kernels/learning/products.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

constexpr Index steps = 5;
// The gain in logit of a class that holds all of a cell's neighbours.
constexpr float coupling = 4;
// Gaussians of deviation 1.75 and 0.75 cells.
constexpr std::array neighbours{0.0169F, 0.0529F, 0.1197F, 0.1954F, 0.2302F,
                                0.1954F, 0.1197F, 0.0529F, 0.0169F};
constexpr std::array finish{0.0152F, 0.2188F, 0.532F, 0.2188F, 0.0152F};
constexpr Index margin = neighbours.size() / 2;
static_assert(relaxation_reach == steps * margin + finish.size() / 2);

void check_grid(Index size, Index rows, Index cols, Index classes) {
  require(classes >= 1 && classes <= std::numeric_limits<std::int16_t>::max() && rows >= 1 &&
              cols >= 1 && cols <= size / classes / rows && rows * cols * classes == size,
          size, " values are no grid of ", rows, "×", cols, " cells with ", classes, " classes");
}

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

  // Mixes two of the rows of `size` values.
  void mix(const float* rows, Index size, float* out) const {
    const float *a = rows + first * size, *b = rows + second * size;
    for (Index k = 0; k < size; ++k) out[k] = a[k] + share * (b[k] - a[k]);
  }
};

}  // namespace

void relax_labels(std::span<float> logits, Index rows, Index cols, Index classes) {
  check_grid(std::ssize(logits), rows, cols, classes);
  // One plane a class, in a margin of zeros.
  const Index stride = cols + 2 * margin, step = (rows + 2 * margin) * stride;
  std::vector<float> planes(classes * step);
  float* const origin = &planes[margin * (stride + 1)];
  const auto for_each_row = [&](const auto& body) {
    parallel_for(rows, 4 * static_cast<double>(cols * classes),
                 [&](Index row) { body(&logits[row * cols * classes], origin + row * stride); });
  };

  for (Index i = 0; i <= steps; ++i) {
    for_each_row([&](const float* given, float* line) {
      for (Index k = 0; k < classes; ++k) {
        for (Index col = 0; col < cols; ++col) {
          line[k * step + col] = coupling * line[k * step + col] + given[col * classes + k];
        }
      }
      product_kernels().softmax(line, classes, cols, step);
      for (Index col = 0; col < cols; ++col) {
        if (!std::isnan(given[col * classes])) continue;
        for (Index k = 0; k < classes; ++k) line[k * step + col] = 0;
      }
    });
    const auto taps = i < steps ? std::span<const float>(neighbours) : finish;
    parallel_for(classes, static_cast<double>(step), [&](Index k) {
      smooth(origin + k * step, taps, 1, rows, cols, stride, origin + k * step);
    });
  }
  for_each_row([&](float* result, const float* line) {
    for (Index col = 0; col < cols; ++col, result += classes) {
      float total = 0;
      for (Index k = 0; k < classes; ++k) total += line[k * step + col];
      for (Index k = 0; k < classes; ++k) {
        result[k] = total > 0 ? line[k * step + col] / total : 1 / static_cast<float>(classes);
      }
    }
  });
}

void label_pixels(const Image& image, std::span<const float> cells, Index side, Index classes,
                  std::span<std::int16_t> labels, std::span<float> probabilities) {
  check_images({&image, 1});
  require(image.slices == 1, "the image is a volume; pass its slices as images");
  require(side >= 1 && side <= max_pixels, "cells cannot have the side ", side);
  const Index rows = ceil_div(image.rows, side), cols = ceil_div(image.cols, side);
  check_grid(std::ssize(cells), rows, cols, classes);
  check_grid(std::ssize(labels), image.rows, image.cols, 1);
  if (!probabilities.empty())
    check_grid(std::ssize(probabilities), image.rows, image.cols, classes);

  parallel_for(image.rows, static_cast<double>(image.cols * (4 + classes)), [&](Index row) {
    const Buffer<double> grey(image.cols);
    const Buffer<float> line(cols * classes), spare(classes);
    pixel_kernels().read(image, row * image.cols, image.cols, grey.data());
    Between(row, side, rows).mix(cells.data(), cols * classes, line.data());
    for (Index col = 0; col < image.cols; ++col) {
      const Index pixel = row * image.cols + col;
      float* shares = probabilities.empty() ? spare.data() : &probabilities[pixel * classes];
      if (std::isnan(grey[col])) {
        std::fill_n(shares, classes, NAN);
        labels[pixel] = -1;
      } else {
        Between(col, side, cols).mix(line.data(), classes, shares);
        labels[pixel] =
            static_cast<std::int16_t>(std::max_element(shares, shares + classes) - shares);
      }
    }
  });
}

}  // namespace texgeo
