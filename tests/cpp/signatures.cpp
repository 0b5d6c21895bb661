#include "texgeo/signatures.hpp"

#include <numeric>

#include "samples.hpp"
#include "texgeo/patterns.hpp"

namespace texgeo::tests {
namespace {

TEST(Signatures, StripesGetTheirSampleCovariance) {
  constexpr Index side = 48;
  std::vector<double> pixels(side * side);
  for (Index i = 0; i < side * side; ++i) pixels[i] = static_cast<double>(i / side / 4 % 2);
  const Image image = view(pixels.data(), side, side);
  const auto record = sirv_signatures({&image, 1}).values;
  // Neighbours along a stripe are equal, so only the ridge sets them apart.
  EXPECT_NEAR(record[1] / record[0], 1 / 1.001, 1e-4);
  EXPECT_EQ(record[81], 1);
  EXPECT_TRUE(all_finite(sirv_signatures({&image, 1}, {}, {}, Degenerate::last_iterate).values));
}

// With the sanitizers on, this finds any read past a buffer.
TEST(Signatures, AreFiniteForAnySizeTypeAndMask) {
  std::mt19937 random(0);
  for (int attempt = 0; attempt < 60; ++attempt) {
    const Neighborhood neighborhood{between(random, 1, 4), between(random, 1, 4)};
    const Index rows = between(random, 4, attempt % 20 == 0 ? 260 : 30);
    const Index cols = between(random, 4, attempt % 20 == 1 ? 260 : 30),
                channels = between(random, 1, 5);
    const RandomImage sample(random, attempt, rows, cols, channels, attempt % 21);
    const auto& image = sample.image;
    const Transform transform{db4(), between(random, 1, 4),
                              static_cast<Boundary>(between(random, 0, 1))};
    SCOPED_TRACE(attempt);
    EXPECT_TRUE(all_finite(sirv_signatures(image, transform, neighborhood).values));
    EXPECT_TRUE(all_finite(ggd_signatures(image, transform).values));
    EXPECT_TRUE(all_finite(ggd_signatures(image, transform, GgdMethod::maximum_likelihood).values));
    EXPECT_TRUE(all_finite(binary_patterns(image, std::array{Ring{1, between(random, 1, 30)}})));
  }
}

TEST(Signatures, OfWhiteNoiseAreGaussian) {
  const auto pixels = noise(Index{250} * 250);
  const Signatures ggd = ggd_signatures(one_image(pixels, 250, 250));
  for (Index s = 0; s < 6; ++s) EXPECT_NEAR(SignatureView(ggd).record(0, s)[1], 2, 0.2);
  const Signatures sirv = sirv_signatures(one_image(pixels, 250, 250));
  for (Index s = 0; s < 6; ++s) EXPECT_NEAR(SignatureView(sirv).record(0, s)[0], 1, 0.06);
}

TEST(Signatures, LeaveASaturatedHalfOut) {
  constexpr Index side = 48;
  auto pixels = noise(side * side);
  const auto expected = sirv_signatures(one_image(pixels, side, side)).values;
  pixels.resize(2 * side * side, 9);
  const auto values = sirv_signatures(one_image(pixels, 2 * side, side)).values;
  for (std::size_t i = 0; i < values.size(); ++i) EXPECT_NEAR(values[i], expected[i], 1e-3);
}

TEST(Patterns, OfARampHaveOneCode) {
  std::vector<int> pixels(Index{7} * 45);
  std::iota(pixels.begin(), pixels.end(), 0);
  // The three neighbours below, and the one to the right, are brighter.
  EXPECT_EQ(binary_patterns(one_image(pixels, 7, 45), std::array{Ring{1, 8}}),
            (std::vector<double>{0, 0, 0, 0, 1, 0, 0, 0, 0, 0}));
}

TEST(Signatures, RefuseBadArguments) {
  const auto pixels = noise(16);
  auto image = one_image(pixels, 2, 8);
  EXPECT_TRUE(refuses("least size is 3×3", [&] { sirv_signatures(image); }));
  EXPECT_TRUE(refuses("neighborhood", [&] { sirv_signatures(image, {}, {0, 3}); }));
  const Index huge = Index{1} << 32;
  EXPECT_TRUE(refuses("neighborhood", [&] { sirv_signatures(image, {}, {huge, huge}); }));
  EXPECT_TRUE(refuses("no rings", [&] { binary_patterns(image, {}); }));
  EXPECT_TRUE(refuses("radius", [&] { binary_patterns(image, std::array{Ring{NAN, 8}}); }));
  EXPECT_TRUE(refuses("points", [&] { binary_patterns(image, std::array{Ring{1, 257}}); }));
  image[0].type = static_cast<PixelType>(99);
  EXPECT_TRUE(refuses("pixel type", [&] { ggd_signatures(image); }));
  image[0].slices = 2;
  EXPECT_TRUE(refuses("volume", [&] { ggd_signatures(image); }));
}

}  // namespace
}  // namespace texgeo::tests
