// Seeded input and checks that the C++ tests share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo::tests {

template <class T = double>
std::vector<T> noise(Index size, unsigned seed = 0) {
  std::mt19937 random(seed);
  std::normal_distribution<T> normal;
  std::vector<T> values(size);
  for (T& value : values) value = normal(random);
  return values;
}

template <class T>
std::array<Image, 1> one_image(const std::vector<T>& pixels, Index rows, Index cols) {
  return {view(pixels.data(), rows, cols)};
}

inline Index between(std::mt19937& random, Index low, Index high) {
  return low + static_cast<Index>(random() % (high - low + 1));
}

/// Random bytes as pixels, whose type and use of the mask follow `attempt`. About `gaps` pixels in
/// 20 are masked.
struct RandomImage {
  RandomImage(std::mt19937& random, int attempt, Index rows, Index cols, Index channels, int gaps)
      : mask(rows * cols) {
    const auto type = static_cast<PixelType>(attempt % 10);
    const auto width = static_cast<Index>(visit(type, [](auto zero) { return sizeof zero; }));
    bytes.resize(rows * cols * channels * width);
    for (auto& byte : bytes) byte = static_cast<std::uint8_t>(random());
    for (auto& valid : mask) valid = between(random, 0, 19) >= gaps ? 1 : 0;
    image[0] = view(bytes.data(), rows, cols, channels);
    image[0].type = type;
    if (attempt % 3 == 0) image[0].mask = mask.data();
  }

  std::vector<std::uint8_t> bytes, mask;
  std::array<Image, 1> image;
};

inline bool all_finite(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); });
}

/// Whether `call` throws std::invalid_argument with `words` in its message.
template <class Call>
testing::AssertionResult refuses(const std::string& words, const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    const bool found = std::string(error.what()).find(words) != std::string::npos;
    return testing::AssertionResult(found) << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace texgeo::tests
