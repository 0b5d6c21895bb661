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
