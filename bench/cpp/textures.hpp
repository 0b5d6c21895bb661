// Input for the benchmarks.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo::bench {

/// A correlated, heavy-tailed image with values from 0 to 255.
template <class T = std::uint8_t>
std::vector<T> texture(Index rows, Index cols, unsigned seed = 0) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> above(cols);
  std::vector<T> pixels;
  for (Index row = 0; row < rows; ++row) {
    double left = 0;
    for (Index col = 0; col < cols; ++col) {
      left = 0.5 * left + normal(random);
      above[col] = 0.7 * above[col] + left;
      const double light =
          std::sin(0.2 * static_cast<double>(row)) * std::sin(0.3 * static_cast<double>(col));
      const double value = 128 + 16 * above[col] * std::exp(0.7 * light);
      pixels.push_back(static_cast<T>(std::clamp(value, 0.0, 255.0)));
    }
  }
  return pixels;
}

}  // namespace texgeo::bench
