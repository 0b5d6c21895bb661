// The C++ interface to matrices, features, maps and regions. Every buffer has its exact size, so
// that the sanitizers see a stray access.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "texgeo/haralick.hpp"

namespace texgeo {
namespace {

constexpr auto all_features = [] {
  std::array<Feature, feature_count> features{};
  for (Index f = 0; f < feature_count; ++f) features[f] = static_cast<Feature>(f);
  return features;
}();

// A random volume of levels with a mask, and the plain computation of its matrices.
struct Sample {
  Sample(Index slices, Index rows, Index cols, Index levels)
      : values(slices * rows * cols),
        mask(values.size()),
        image(view(values.data(), rows, cols)),
        pairing{.levels = levels, .quantize = Quantize::none} {
    std::mt19937 random(levels);
    for (auto& value : values) value = static_cast<std::uint16_t>(random() % levels);
    for (auto& kept : mask) kept = random() % 8 != 0 ? 1 : 0;
    image.slices = slices;
    image.slice_stride = rows * cols;
    image.mask = mask.data();
    pairing.offsets.insert(pairing.offsets.end(), {{1, -1, 0}, {0, -rows / 2, 2}, {0, 0, cols}});
  }

  [[nodiscard]] std::array<Index, 3> position(Index i) const {
    return {i / image.cols / image.rows, i / image.cols % image.rows, i % image.cols};
  }

  template <class Inside>
  [[nodiscard]] std::vector<std::uint64_t> counts(bool symmetric, const Inside& inside) const {
    const Index levels = pairing.levels;
    std::vector<std::uint64_t> cells(pairing.offsets.size() * levels * levels);
    for (Index k = 0; k < std::ssize(pairing.offsets); ++k) {
      const Offset step = pairing.offsets[k];
      for (Index i = 0; i < std::ssize(values); ++i) {
        const auto [slice, row, col] = position(i);
        const Index j = i + (step.slice * image.rows + step.row) * image.cols + step.col;
        if (j < 0 || j >= std::ssize(values) || mask[i] == 0 || mask[j] == 0) continue;
        if (position(j) != std::array{slice + step.slice, row + step.row, col + step.col}) continue;
        if (!inside(i) || !inside(j)) continue;
        ++cells[(k * levels + values[i]) * levels + values[j]];
        if (symmetric) ++cells[(k * levels + values[j]) * levels + values[i]];
      }
    }
    return cells;
  }

  // Checks a record against the mean over the offsets of the features of the plain matrices.
  template <class Inside>
  void expect_record(const double* record, const Inside& inside) const {
    const Index levels = pairing.levels;
    const auto cells = counts(true, inside);
    std::vector<double> sums(feature_count), one(feature_count);
    double used = 0;
    for (Index k = 0; k < std::ssize(pairing.offsets); ++k) {
      haralick(std::array{view(&cells[k * levels * levels], levels, levels)}, all_features, one);
      if (std::isnan(one[0])) continue;
      ++used;
      for (Index f = 0; f < feature_count; ++f) sums[f] += one[f];
    }
    for (Index f = 0; f < feature_count; ++f) {
      if (used == 0) {
        EXPECT_TRUE(std::isnan(record[f])) << "feature " << f;
      } else {
        EXPECT_NEAR(record[f], sums[f] / used, 1e-9 * (1 + std::abs(sums[f]))) << "feature " << f;
      }
    }
  }

  std::vector<std::uint16_t> values;
  std::vector<std::uint8_t> mask;
  Image image;
  Pairing pairing;
};

bool everywhere(Index) { return true; }

// Slices, rows, columns and levels.
using Size = std::tuple<Index, Index, Index, Index>;

struct CooccurrenceSizes : testing::TestWithParam<Size> {
  const Sample sample = std::make_from_tuple<Sample>(GetParam());
  const std::array<Image, 1> images{sample.image};
};

INSTANTIATE_TEST_SUITE_P(Awkward, CooccurrenceSizes,
                         testing::Values(Size{1, 1, 1, 1}, Size{1, 1, 1100, 3}, Size{1, 300, 1, 9},
                                         Size{1, 9, 7, 33}, Size{1, 17, 271, 16},
                                         Size{1, 190, 181, 32}, Size{5, 41, 43, 7},
                                         Size{2, 21, 33, 257}));

TEST_P(CooccurrenceSizes, CountsAreExactInEachType) {
  for (const bool symmetric : {false, true}) {
    const auto expected = sample.counts(symmetric, everywhere);
    std::vector<std::uint64_t> wide(cooccurrence_size(images, sample.pairing), 9);
    std::vector<std::uint32_t> narrow(wide.size(), 9);
    std::vector<double> normed(wide.size(), 9);
    cooccurrence(images, sample.pairing, symmetric, wide);
    cooccurrence(images, sample.pairing, symmetric, narrow);
    normed_cooccurrence(images, sample.pairing, symmetric, normed);
    EXPECT_EQ(wide, expected);
    EXPECT_TRUE(std::ranges::equal(narrow, expected));
    EXPECT_TRUE(std::ranges::equal(normed, expected, [](double share, std::uint64_t count) {
      return share <= 1 && (share > 0) == (count > 0);
    }));
  }
}

TEST_P(CooccurrenceSizes, ImageFeaturesAreThoseOfTheMatrices) {
  std::vector<double> record(feature_count);
  haralick_images(images, sample.pairing, all_features, true, record);
  sample.expect_record(record.data(), everywhere);
}

TEST_P(CooccurrenceSizes, AMapHasTheFeaturesOfEachWindow) {
  const Window window{3, 5, 7};
  std::vector<double> map(haralick_map_size(sample.image, sample.pairing, window, all_features));
  haralick_map(sample.image, sample.pairing, window, all_features, map);
  const Index last = std::ssize(sample.values) - 1;
  for (const Index centre : {Index{0}, last / 3, last}) {
    sample.expect_record(&map[centre * feature_count], [&](Index i) {
      const auto a = sample.position(i), b = sample.position(centre);
      return std::abs(a[0] - b[0]) <= 1 && std::abs(a[1] - b[1]) <= 2 && std::abs(a[2] - b[2]) <= 3;
    });
  }
}

TEST_P(CooccurrenceSizes, RegionsHaveTheFeaturesOfTheirPixels) {
  std::vector<std::uint64_t> labels(sample.values.size());
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = i < 5 ? ~0ULL : i / 150 % 3;
  Image label_image = sample.image;
  label_image.data = labels.data();
  label_image.type = PixelType::uint64;
  label_image.mask = nullptr;
  const Regions regions = haralick_regions(sample.image, label_image, sample.pairing, all_features);
  ASSERT_EQ(regions.labels.size(), std::min<std::size_t>(3, (labels.size() + 149) / 150));
  for (std::size_t r = 0; r < regions.labels.size(); ++r) {
    sample.expect_record(&regions.records[r * feature_count],
                         [&](Index i) { return labels[i] == regions.labels[r]; });
  }
}

TEST(Cooccurrence, MatchesAnExampleWorkedByHand) {
  const std::array<float, 16> pixels{0, 0, 1, 1, 0, 0, 1, 1, 0, 2, 2, 2, 2, 2, 3, 3};
  const Pairing pairing{.offsets = {{0, 0, 1}}, .levels = 4};
  const std::array images{view(pixels.data(), 4, 4)};
  std::array<std::uint32_t, 16> counts{};
  cooccurrence(images, pairing, true, counts);
  EXPECT_EQ(counts, (decltype(counts){4, 2, 1, 0, 2, 4, 0, 0, 1, 0, 6, 1, 0, 0, 1, 2}));
  std::array<double, 2> record{};
  haralick_images(images, pairing, std::array{Feature::contrast, Feature::angular_second_moment},
                  true, record);
  EXPECT_DOUBLE_EQ(record[0], 14.0 / 24);
  EXPECT_DOUBLE_EQ(record[1], 84.0 / (24 * 24));
}

TEST(Cooccurrence, TakesExtremeValuesAndOffsets) {
  using Limits = std::numeric_limits<double>;
  const std::array pixels{Limits::lowest(), Limits::max(), Limits::quiet_NaN(), Limits::infinity()};
  constexpr Index least = std::numeric_limits<Index>::min();
  const Pairing pairing{.offsets = {{0, 0, 1}, {least, least, least}}, .levels = 2};
  const Image image = view(pixels.data(), 1, 4);
  std::array<std::uint32_t, 8> counts{};
  cooccurrence({&image, 1}, pairing, false, counts);
  EXPECT_EQ(counts, (decltype(counts){0, 1}));
  std::array<double, 4> map{};
  haralick_map(image, pairing, {1, 1023, 1023}, std::array{Feature::contrast}, map);
  EXPECT_EQ(map, (std::array<double, 4>{1, 1, 1, 1}));
}

TEST(Cooccurrence, RefusesBadArguments) {
  using Error = std::invalid_argument;
  const Sample sample(1, 4, 4, 4);
  const Image& image = sample.image;
  const Images images{&image, 1};
  constexpr Index most = std::numeric_limits<Index>::max();
  std::vector<std::uint32_t> counts(16);
  std::vector<double> record(feature_count);
  EXPECT_THROW(cooccurrence_size(images, {.levels = most}), Error);
  EXPECT_THROW(cooccurrence_size(images, {.offsets = {}}), Error);
  EXPECT_THROW(cooccurrence_size(images, {.quantize = Quantize::fixed}), Error);
  EXPECT_THROW(cooccurrence_size(std::array{Image{}}, {}), Error);
  EXPECT_THROW(cooccurrence(images, {}, false, counts), Error);
  EXPECT_THROW(cooccurrence(images, {.levels = 2, .quantize = Quantize::none}, false, counts),
               Error);
  EXPECT_THROW(haralick(std::array{view(counts.data(), 2, 8)}, all_features, record), Error);
  EXPECT_THROW(haralick_images(images, {}, all_features, false, record), Error);
  EXPECT_THROW(haralick_map(image, {}, {}, all_features, record), Error);
  EXPECT_THROW(haralick_map_size(image, {}, {most, most, most}, all_features), Error);
  EXPECT_THROW(haralick_map_size(image, {}, {1, -3, -3}, all_features), Error);
  EXPECT_THROW(haralick_regions(image, view(counts.data(), 2, 8), {}, all_features), Error);
  EXPECT_THROW(haralick_regions(image, view(record.data(), 4, 4), {}, all_features), Error);
  EXPECT_THROW(haralick_regions(image, image, {}, {}), Error);
}

}  // namespace
}  // namespace texgeo
