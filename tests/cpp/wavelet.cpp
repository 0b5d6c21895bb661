#include "texgeo/wavelet.hpp"

#include "samples.hpp"

namespace texgeo::tests {
namespace {

// One dilated filter along one axis of a periodic image, by the definition.
std::vector<double> filter(const std::vector<double>& values, Index rows, Index cols,
                           const std::vector<double>& taps, Index down, Index along) {
  std::vector<double> result(values.size());
  for (Index i = 0; i < rows * cols; ++i) {
    for (Index k = 0; k < std::ssize(taps); ++k) {
      const Index shift = std::ssize(taps) / 2 - k + 1024 * rows * cols;
      const Index row = (i / cols + shift * down) % rows, col = (i % cols + shift * along) % cols;
      result[i] += taps[k] * values[row * cols + col];
    }
  }
  return result;
}

std::vector<double> plain_swt2(const std::vector<double>& pixels, Index rows, Index cols,
                               const Transform& transform) {
  const Index copies = transform.boundary == Boundary::symmetric ? 2 : 1;
  const Index height = copies * rows, width = copies * cols;
  std::vector<double> smooth(height * width), result;
  for (Index i = 0; i < height * width; ++i) {
    const Index row = i / width, col = i % width;
    smooth[i] =
        pixels[std::min(row, 2 * rows - 1 - row) * cols + std::min(col, 2 * cols - 1 - col)];
  }
  const auto& low = transform.wavelet.lowpass;
  const auto& high = transform.wavelet.highpass;
  for (Index step = 1; step < Index{1} << transform.levels; step *= 2) {
    const auto both = [&](const auto& down, const auto& along) {
      return filter(filter(smooth, height, width, down, step, 0), height, width, along, 0, step);
    };
    for (const auto& detail : {both(high, low), both(low, high), both(high, high)}) {
      for (Index i = 0; i < rows * cols; ++i) result.push_back(detail[i / cols * width + i % cols]);
    }
    smooth = both(low, low);
  }
  return result;
}

TEST(Wavelet, MatchesTheDefinitionAtAwkwardSizes) {
  const std::vector<std::array<Index, 3>> cases{{1, 1, 1},   {1, 9, 2},   {7, 3, 5},  {17, 16, 3},
                                                {33, 35, 2}, {200, 5, 2}, {6, 401, 2}};
  for (const auto& [rows, cols, levels] : cases) {
    for (const Boundary boundary : {Boundary::symmetric, Boundary::periodic}) {
      const Transform transform{db4(), levels, boundary};
      const auto pixels = noise(rows * cols);
      const auto expected = plain_swt2(pixels, rows, cols, transform);
      std::vector<double> doubles(expected.size());
      std::vector<float> floats(expected.size());
      swt2(one_image(pixels, rows, cols), transform, doubles);
      swt2(one_image(pixels, rows, cols), transform, floats);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        ASSERT_NEAR(doubles[i], expected[i], 1e-12) << rows << "×" << cols;
        ASSERT_NEAR(floats[i], expected[i], 2e-5) << rows << "×" << cols;
      }
    }
  }
}

TEST(Wavelet, ReadsNegativeStrides) {
  constexpr Index rows = 9, cols = 21;
  const auto pixels = noise(rows * cols);
  const std::vector reversed(pixels.rbegin(), pixels.rend());
  auto backwards = one_image(reversed, rows, cols);
  backwards[0].data = &reversed.back();
  backwards[0].row_stride = -cols;
  backwards[0].col_stride = -1;
  std::vector<double> expected(6 * rows * cols), subbands(expected);
  swt2(one_image(pixels, rows, cols), {}, expected);
  swt2(backwards, {}, subbands);
  EXPECT_EQ(subbands, expected);
}

TEST(Wavelet, RefusesBadArguments) {
  const auto pixels = noise(64);
  const auto image = one_image(pixels, 8, 8);
  std::vector<double> out(6 * pixels.size()), short_out(5);
  EXPECT_TRUE(refuses("output needs", [&] { swt2(image, {}, short_out); }));
  EXPECT_TRUE(refuses("levels", [&] { swt2(image, {.levels = 0}, out); }));
  EXPECT_TRUE(refuses("levels", [&] { swt2(image, {.levels = Index{1} << 62}, out); }));
  EXPECT_TRUE(refuses("even length", [&] { swt2(image, {{{1, 1}, {1}}}, out); }));
  EXPECT_TRUE(refuses("finite", [&] { swt2(image, {{{1, 1}, {1, NAN}}}, out); }));
  EXPECT_TRUE(refuses("least size", [&] { swt2(one_image(pixels, -8, 8), {}, out); }));
  EXPECT_TRUE(refuses("null", [&] { swt2(std::array{view<float>(nullptr, 8, 8)}, {}, out); }));
  const Index huge = Index{1} << 40;
  EXPECT_TRUE(refuses("limit", [&] { swt2(one_image(pixels, huge, huge), {}, out); }));
  const std::array mixed{image[0], view(pixels.data(), 4, 16)};
  EXPECT_TRUE(refuses("differ in size", [&] { swt2(mixed, {}, out); }));
}

}  // namespace
}  // namespace texgeo::tests
