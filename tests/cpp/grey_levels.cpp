// The C++ interface to IBSI's features. Every buffer has its exact size, so that the sanitizers see
// a stray access.
#include "texgeo/grey_levels.hpp"

#include "samples.hpp"

namespace texgeo::tests {
namespace {

TEST(GreyLevels, DescribesASmallImage) {
  const std::vector<int> pixels{1, 2, 2, 3, 1, 2, 3, 3, 4, 2, 4, 1, 4, 1, 2, 3};
  const GreyLevelOptions options{.features = {"szm_z_perc", "dzm_lde", "ih_max", "stat_mean"},
                                 .quantization = {.bin_width = 1}};
  // It has eight zones, of which one lies two steps from the edge.
  const std::vector<double> expected{8.0 / 16, 11.0 / 8, 4, 38.0 / 16};
  EXPECT_EQ(grey_level_images(one_image(pixels, 4, 4), options), expected);
  EXPECT_EQ(grey_level_tags({}).size(), 136U);
}

TEST(GreyLevels, MapsEqualTheRegionsOfTheirWindows) {
  std::mt19937 random(0);
  for (int attempt = 0; attempt < 60; ++attempt) {
    const Index slices = attempt % 2 == 0 ? 1 : between(random, 2, 4);
    const Index rows = between(random, 1, 7), cols = between(random, 1, 70);
    const Index levels = attempt % 5 == 0 ? 300 : between(random, 1, 6);
    std::vector<std::uint16_t> pixels(slices * rows * cols);
    std::vector<std::uint8_t> mask(pixels.size()), labels(pixels.size());
    for (auto& pixel : pixels) pixel = static_cast<std::uint16_t>(between(random, 0, levels - 1));
    for (auto& kept : mask) kept = between(random, 0, 5) > 0 ? 1 : 0;
    Image image = view(pixels.data(), rows, cols), label_image = view(labels.data(), rows, cols);
    for (Image* volume : {&image, &label_image}) {
      volume->slices = slices;
      volume->slice_stride = rows * cols;
    }
    image.mask = mask.data();
    GreyLevelOptions options{.features = {"stat", "ih", "cm", "rlm", "szm", "ngt", "ngl"},
                             .quantization = {.levels = levels, .quantize = Quantize::none},
                             .directions = static_cast<Directions>(attempt % 3),
                             .slices = static_cast<Slices>(attempt / 3 % 3),
                             .distance = between(random, 1, 3),
                             .tolerance = between(random, 0, 1)};
    const Window window{slices > 1 ? 3 : 1, 3, 2 * between(random, 0, 3) + 1};
    std::vector<double> map(grey_level_map_size(image, window, options));
    grey_level_map(image, window, options, map);

    const Index centre = between(random, 0, std::ssize(pixels) - 1);
    for (Index i = 0; i < std::ssize(pixels); ++i) {
      const bool inside = std::abs(i / cols / rows - centre / cols / rows) <= window.slices / 2 &&
                          std::abs(i / cols % rows - centre / cols % rows) <= window.rows / 2 &&
                          std::abs(i % cols - centre % cols) <= window.cols / 2;
      labels[i] = static_cast<std::uint8_t>(inside ? 1 : between(random, 2, 3));
    }
    options.features.emplace_back("dzm");
    const Regions regions = grey_level_regions(image, label_image, options);
    const std::size_t size = map.size() / pixels.size();
    for (std::size_t k = 0; k < size; ++k) {
      const double found = map[centre * size + k], expected = regions.records[k];
      ASSERT_EQ(std::isnan(found), std::isnan(expected)) << attempt << ", value " << k;
      if (std::isnan(found)) continue;
      ASSERT_NEAR(found, expected, 1e-6 * (1 + std::abs(expected))) << attempt << ", value " << k;
    }
  }
}

TEST(GreyLevels, TakesAnyBytesAsPixels) {
  std::mt19937 random(1);
  for (int attempt = 0; attempt < 40; ++attempt) {
    const RandomImage input(random, attempt, between(random, 1, 40), between(random, 1, 40), 1, 4);
    const GreyLevelOptions options{.quantization = {.equal_probability = attempt % 4 == 0}};
    const std::vector<double> record = grey_level_images(input.image, options);
    const std::vector<std::string> tags = grey_level_tags({});
    const double highest = record[std::ranges::find(tags, "ih_max") - tags.begin()];
    EXPECT_TRUE(std::isnan(highest) || (highest >= 1 && highest <= 32)) << attempt;
  }
}

TEST(GreyLevels, RefusesBadArguments) {
  const std::vector<double> pixels = noise(16);
  const auto images = one_image(pixels, 4, 4);
  std::vector<double> too_few(3);
  EXPECT_TRUE(refuses("unknown name", [&] { grey_level_images(images, {.features = {"x"}}); }));
  EXPECT_TRUE(refuses("distance is 0", [&] { grey_level_images(images, {.distance = 0}); }));
  EXPECT_TRUE(refuses("integers", [&] { grey_level_regions(images[0], images[0], {}); }));
  EXPECT_TRUE(
      refuses("room", [&] { grey_level_map(images[0], {}, {.features = {"cm"}}, too_few); }));
}

}  // namespace
}  // namespace texgeo::tests
