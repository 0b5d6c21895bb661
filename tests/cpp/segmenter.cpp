#include "samples.hpp"
#include "texgeo/labels.hpp"
#include "texgeo/local.hpp"

namespace texgeo::tests {
namespace {

// With the sanitizers on, this finds any read past a buffer.
TEST(LocalDescriptors, AreFiniteForAnySizeTypeAndMask) {
  std::mt19937 random(0);
  for (int attempt = 0; attempt < 40; ++attempt) {
    const Index rows = between(random, 1, attempt % 9 == 0 ? 140 : 20);
    const Index cols = between(random, 1, attempt % 9 == 1 ? 140 : 20),
                channels = between(random, 1, 6);
    const RandomImage sample(random, attempt, rows, cols, channels, attempt % 22);
    const auto& image = sample.image;
    SCOPED_TRACE(attempt);

    const Index down = (rows + 3) / 4, across = (cols + 3) / 4, size = local_size(channels);
    std::vector<float> cells(down * across * size);
    local_descriptors(image[0], std::vector<ValueScale>(1 + channels, {0, 100}), cells);
    for (Index i = 0; i < std::ssize(cells); ++i) {
      ASSERT_EQ(std::isfinite(cells[i]), !std::isnan(cells[i / size * size]));
    }
    std::vector<std::int16_t> labels(rows * cols);
    relax_labels(cells, down, across, size);
    label_pixels(image[0], cells, cell_side, size, labels, {});
    EXPECT_LT(*std::ranges::max_element(labels), size);
  }
}

TEST(Labels, NeighboursOutvoteAWeakCell) {
  std::vector<float> logits(Index{9} * 9 * 2);
  for (std::size_t i = 0; i < logits.size(); i += 2) logits[i] = i == 80 ? -1 : 1;
  relax_labels(logits, 9, 9, 2);
  EXPECT_GT(logits[80], 0.9);
}

TEST(Labels, RefuseSizesThatDoNotFit) {
  std::vector<float> values(6);
  const Image image = view(values.data(), 2, 3);
  EXPECT_TRUE(refuses("no grid", [&] { relax_labels(values, Index{1} << 40, Index{1} << 40, 2); }));
  EXPECT_TRUE(refuses("no grid", [&] { label_pixels(image, values, 4, 6, {}, {}); }));
  EXPECT_TRUE(
      refuses("output needs", [&] { local_descriptors(image, std::array{ValueScale{}}, values); }));
  EXPECT_TRUE(
      refuses("spread", [&] { local_descriptors(image, std::array{ValueScale{0, 0}}, values); }));
  EXPECT_TRUE(
      refuses("bands", [&] { local_descriptors(image, std::vector<ValueScale>(3), values); }));
}

}  // namespace
}  // namespace texgeo::tests
