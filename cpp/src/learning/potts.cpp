#include <cmath>

#include "descriptors/channels.hpp"
#include "kernels/learning/products.hpp"
#include "learning/grid.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/labels.hpp"

namespace texgeo {
namespace {

constexpr Index max_steps = 100, max_taps = 129;

void check_potts(const Potts& potts) {
  require(potts.steps >= 0 && potts.steps <= max_steps && std::isfinite(potts.coupling),
          "a Potts model needs a finite coupling and 0 to ", max_steps, " steps");
  for (const Index taps : {std::ssize(potts.neighbours), std::ssize(potts.finish)}) {
    require(taps % 2 == 1 && taps <= max_taps, "a filter has ", taps,
            " taps; give an odd number up to ", max_taps);
  }
}

}  // namespace

void relax_labels(std::span<float> logits, Index rows, Index cols, Index classes,
                  const Potts& potts) {
  check_grid(std::ssize(logits), rows, cols, classes);
  check_potts(potts);
  // One plane of probabilities a class, in a margin of zeros.
  const Index margin = std::max(std::ssize(potts.neighbours), std::ssize(potts.finish)) / 2;
  const Index stride = cols + 2 * margin, step = (rows + 2 * margin) * stride;
  const Buffer<float> planes(classes * step), has_say(rows * cols);
  parallel_for(classes, static_cast<double>(step) / 4,
               [&](Index k) { std::fill_n(&planes[k * step], step, 0.F); });
  float* const origin = &planes[margin * (stride + 1)];
  const auto for_each_row = [&](const auto& body) {
    parallel_for(rows, static_cast<double>(cols * classes), [&](Index row) {
      body(&logits[row * cols * classes], origin + row * stride, &has_say[row * cols]);
    });
  };

  // Each row of logits becomes [class][col], for whole vectors to add.
  for_each_row([&](float* given, float* /*line*/, float* says) {
    const Buffer<float> cells(cols * classes);
    std::copy_n(given, cols * classes, cells.data());
    for (Index col = 0; col < cols; ++col) {
      const bool known = !std::isnan(cells[col * classes]);
      says[col] = known ? 1 : 0;
      for (Index k = 0; k < classes; ++k)
        given[k * cols + col] = known ? cells[col * classes + k] : 0;
    }
  });
  for (Index i = 0; i <= potts.steps; ++i) {
    for_each_row(
        [&, coupling = potts.coupling](const float* given, float* line, const float* says) {
          for (Index k = 0; k < classes; ++k) {
            for (Index col = 0; col < cols; ++col)
              line[k * step + col] = coupling * line[k * step + col] + given[k * cols + col];
          }
          product_kernels().softmax(line, classes, cols, step);
          for (Index k = 0; k < classes; ++k) {
            for (Index col = 0; col < cols; ++col) line[k * step + col] *= says[col];
          }
        });
    const auto taps = i < potts.steps ? potts.neighbours : potts.finish;
    parallel_for(classes, static_cast<double>(step), [&](Index k) {
      smooth(origin + k * step, taps, 1, rows, cols, stride, origin + k * step);
    });
  }
  for_each_row([&](float* result, const float* line, const float* /*says*/) {
    for (Index col = 0; col < cols; ++col, result += classes) {
      float total = 0;
      for (Index k = 0; k < classes; ++k) total += line[k * step + col];
      for (Index k = 0; k < classes; ++k)
        result[k] = total > 0 ? line[k * step + col] / total : 1 / static_cast<float>(classes);
    }
  });
}

}  // namespace texgeo
