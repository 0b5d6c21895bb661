#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "texgeo/extremes.hpp"
#include "texgeo/layers.hpp"

namespace texgeo {
namespace {

double grey_of(Index channels, Bands bands) {
  const std::array<float, 5> pixel{100, 0, 0, 20, 30};
  const Image image = view(pixel.data(), 1, 1, channels, bands);
  return robust_range({&image, 1}).first;
}

TEST(Images, ChannelsAreReadByTheirCountUnlessTheyAreSpectral) {
  EXPECT_EQ(grey_of(2, Bands::by_count), INFINITY);  // transparent
  EXPECT_DOUBLE_EQ(grey_of(3, Bands::by_count), 29.9);
  EXPECT_DOUBLE_EQ(grey_of(4, Bands::by_count), 29.9);
  EXPECT_DOUBLE_EQ(grey_of(5, Bands::by_count), 30);
  EXPECT_DOUBLE_EQ(grey_of(2, Bands::spectral), 50);
  EXPECT_NEAR(grey_of(3, Bands::spectral), 100.0 / 3, 1e-12);
  EXPECT_DOUBLE_EQ(grey_of(4, Bands::spectral), 30);
}

TEST(Images, AnErrorCarriesTheIndexOfItsImage) {
  const float pixel = 0;
  try {
    extremes(std::array{view(&pixel, 1, 1), view(&pixel, 0, 1)});
    FAIL();
  } catch (const ImageError& error) {
    EXPECT_EQ(error.index(), 1);
    EXPECT_EQ(error.what(), std::string("image 1 ") + error.reason());
  }
}

TEST(Images, FarPixelsDoNotStretchARobustRange) {
  std::vector<int> pixels(10000);
  std::iota(pixels.begin(), pixels.end(), 0);
  pixels[17] = 1000000;
  pixels[9000] = -20000;
  const std::array halves{view(pixels.data(), 50, 100), view(&pixels[5000], 50, 100)};
  const std::pair<double, double> right{0, 9999};
  EXPECT_EQ(robust_range(halves), right);
  EXPECT_EQ(robust_range(merge(extremes({&halves[1], 1}), extremes({halves.data(), 1}))), right);
}

TEST(Images, LayersHoldEachValueOfTheRecordsExceptAtMissingPixels) {
  const std::array<float, 3> pixels{1, NAN, 3};
  const std::array<double, 6> records{1, 2, 3, 4, 5, 6};
  std::array<float, 6> layers{};
  to_layers(view(pixels.data(), 1, 3), records, layers);
  EXPECT_TRUE(std::isnan(layers[1]) && std::isnan(layers[4]));
  layers[1] = layers[4] = 0;
  EXPECT_EQ(layers, (std::array<float, 6>{1, 0, 5, 2, 0, 6}));
}

}  // namespace
}  // namespace texgeo
