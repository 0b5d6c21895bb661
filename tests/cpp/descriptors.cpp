#include "texgeo/descriptors.hpp"

#include "samples.hpp"
#include "texgeo/learning.hpp"

namespace texgeo::tests {
namespace {

// With the sanitizers on, this finds any read past a buffer.
TEST(Descriptors, AreFiniteForAnySizeTypeAndMask) {
  std::mt19937 random(0);
  for (int attempt = 0; attempt < 40; ++attempt) {
    const Index rows = between(random, 1, attempt % 9 == 0 ? 140 : 20);
    const Index cols = between(random, 1, attempt % 9 == 1 ? 140 : 20),
                channels = between(random, 1, 6);
    const RandomImage sample(random, attempt, rows, cols, channels, attempt % 22);
    const auto& image = sample.image;
    SCOPED_TRACE(attempt);
    EXPECT_TRUE(all_finite(derivative_descriptors(image)));
    const auto colour = colour_descriptors(image);
    EXPECT_TRUE(all_finite(colour) || std::isnan(colour[0]));
  }
}

TEST(Recipes, AreFiniteForAnySizeTypeMaskAndCopy) {
  std::mt19937 random(1);
  Recipe recipe = default_recipe();
  recipe.tile = 64;
  Index grey_size = 0;
  for (const std::string& part : recipe.parts) {
    if (part_layout(part).evidence != Evidence::colour) grey_size += part_layout(part).size;
  }
  const Index size = descriptor_size(recipe);
  const std::array copies{Copy{.crop = 0.6, .down = 1},
                          Copy{.mirrored = true, .angle = 70, .zoom = 1.4}, Copy{.zoom = 0.7}};
  for (int attempt = 0; attempt < 24; ++attempt) {
    const Index rows = between(random, 8, attempt % 9 == 0 ? 140 : 24);
    const Index cols = between(random, 8, attempt % 9 == 1 ? 140 : 24);
    const RandomImage sample(random, attempt, rows, cols, between(random, 1, 6), attempt % 22);
    SCOPED_TRACE(attempt);
    const std::vector<float> vectors = describe(sample.image, recipe, copies);
    ASSERT_EQ(std::ssize(vectors), 4 * size);
    if (std::isnan(vectors[grey_size - 1])) {
      EXPECT_GT(attempt % 22, 15) << "only a sparse mask may leave no pixel";
      continue;
    }
    const bool has_colour = !std::isnan(vectors[size - 1]);
    for (Index k = 0; k < 4 * size; ++k)
      ASSERT_EQ(std::isfinite(vectors[k]), has_colour || k % size < grey_size) << k;
  }
}

TEST(Recipes, GiveOneVectorInOneCallAndIgnoreGain) {
  std::mt19937 random(2);
  std::vector<std::uint16_t> pixels(Index{40} * 50), brighter;
  for (auto& pixel : pixels) brighter.push_back(3 * (pixel = between(random, 0, 255)) + 100);
  const std::array images{view(pixels.data(), 40, 50), view(brighter.data(), 40, 50)};
  const std::vector<float> vectors = describe(images);
  const Index size = descriptor_size(default_recipe());
  ASSERT_EQ(std::ssize(vectors), 2 * size);
  for (Index k = 0; !std::isnan(vectors[k]); ++k) EXPECT_NEAR(vectors[k], vectors[size + k], 1e-3);
  EXPECT_TRUE(refuses("unknown part", [&] { describe(images, {{"shape"}, {}}); }));
}

TEST(Learning, MultipliesAndMeasuresDistances) {
  const std::vector<float> a{3, 4, 0, 0}, b{0, 3, 1, 0, 4, 2};
  std::vector<float> results(6);
  multiply({a, 2, 2}, {b, 2, 3}, results);
  EXPECT_EQ(results, (std::vector<float>{0, 25, 11, 0, 0, 0}));
  laplace_kernel({a, 2, 2}, {b, 2, 3}, results);
  EXPECT_NEAR(results[0], std::exp(-5), 1e-8);
  EXPECT_EQ(results[1], 1);
}

TEST(Learning, RefusesSizesThatDoNotFit) {
  std::vector<float> values(6);
  EXPECT_TRUE(refuses("do not fit", [&] { multiply({values, 2, 3}, {values, 2, 3}, values); }));
  EXPECT_TRUE(refuses("cannot hold", [&] { multiply({values, 2, 3}, {values, 3, 2}, values); }));
}

}  // namespace
}  // namespace texgeo::tests
