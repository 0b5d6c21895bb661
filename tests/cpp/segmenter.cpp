#include "samples.hpp"
#include "texgeo/labels.hpp"
#include "texgeo/local.hpp"

namespace texgeo::tests {
namespace {

// With the sanitizers on, this finds any read past a buffer.
TEST(LocalDescriptors, AreFiniteForAnySizeTypeAndMask) {
  std::mt19937 random(0);
  for (int attempt = 0; attempt < 40; ++attempt) {
    // Some images span several blocks, down or across.
    const Index rows = attempt % 8 == 0 ? 125 : between(random, 1, 20);
    const Index cols = attempt % 8 == 1 ? 253 : between(random, 1, 20);
    const RandomImage sample(random, attempt, rows, cols, 1 + attempt % 6, attempt % 22);
    const auto& image = sample.image;
    SCOPED_TRACE(attempt);

    const Index down = (rows + 3) / 4, across = (cols + 3) / 4,
                size = local_size(image[0].band_count());
    std::vector<float> cells(down * across * size);
    local_descriptors(image[0], std::vector<ValueScale>(1 + image[0].band_count(), {0, 100}),
                      cells);
    for (Index i = 0; i < std::ssize(cells); ++i) {
      ASSERT_EQ(std::isfinite(cells[i]), !std::isnan(cells[i / size * size]));
    }
    std::vector<std::int16_t> labels(rows * cols);
    relax_labels(cells, down, across, size);
    label_pixels(image[0], cells, cell_side, size, labels, {});
    EXPECT_LT(*std::ranges::max_element(labels), size);

    const std::vector<ValueScale> scales(1 + image[0].band_count(), {0, 100});
    const Index count = pixel_feature_count(image[0].band_count());
    std::vector<float> features(2 * count), shares(rows * cols * 2);
    pixel_features(image[0], scales, std::array{Index{0}, rows * cols - 1}, features);
    EXPECT_EQ(std::isfinite(features.front() + features.back()),
              labels.front() >= 0 && labels.back() >= 0);
    const PixelNetwork network{1, std::vector(count + 1, 0.1F), {1, 0, -1, 0}};
    label_pixels(image[0], {}, cell_side, 2, labels, shares,
                 {.cell_weight = 0, .network = network, .scales = scales, .edge_contrast = 0.1F});
    for (Index i = 0; i < rows * cols; ++i) ASSERT_EQ(std::isfinite(shares[2 * i]), labels[i] >= 0);
  }
}

TEST(Labels, NeighboursOutvoteAWeakCell) {
  std::vector<float> logits(Index{9} * 9 * 2);
  for (std::size_t i = 0; i < logits.size(); i += 2) logits[i] = i == 80 ? -1 : 1;
  relax_labels(logits, 9, 9, 2);
  EXPECT_GT(logits[80], 0.9);
}

TEST(Labels, ANetworkFindsThinLines) {
  constexpr Index side = 64, count = pixel_feature_count(0);
  std::mt19937 random(0);
  std::vector<float> pixels(side * side), features(side * side * count);
  std::vector<Index> places(side * side), classes(side * side), folds(side * side);
  for (Index i = 0; i < side * side; ++i) {
    places[i] = i, classes[i] = i % 16 == 7 ? 1 : 0, folds[i] = i < side * side / 2 ? 0 : 1;
    pixels[i] = static_cast<float>(between(random, 0, 9)) / 10 - 2 * static_cast<float>(classes[i]);
  }
  const Image image = view(pixels.data(), side, side);
  const std::array scales{ValueScale{}};
  pixel_features(image, scales, places, features);
  const auto networks = train_pixel_networks(features, classes, folds, 2, std::vector(count, 0.F));
  std::vector<std::int16_t> labels(side * side);
  label_pixels(image, {}, cell_side, 2, labels, {},
               {.cell_weight = 0, .network = networks[0], .scales = scales});
  EXPECT_TRUE(std::ranges::equal(labels, classes));
  EXPECT_TRUE(refuses("outside fold", [&] {
    train_pixel_networks(features, classes, classes, 2, std::vector(count, 0.F));
  }));
  EXPECT_TRUE(refuses("weights do not fit", [&] {
    label_pixels(image, {}, cell_side, 3, labels, {}, {.cell_weight = 0, .network = networks[0]});
  }));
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
