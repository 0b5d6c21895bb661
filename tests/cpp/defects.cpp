#include "texgeo/defects.hpp"

#include "samples.hpp"

namespace texgeo::tests {
namespace {

// A model of one feature, whose only prototype is the vector 0.
struct ZeroModel {
  ZeroModel(SurfaceFeature feature, Index depth) : zeros(depth), identity(depth * depth) {
    for (Index k = 0; k < depth; ++k) identity[k * (depth + 1)] = 1;
    models[0] = {feature, {zeros, identity, zeros}, {}};
  }

  std::vector<float> zeros, identity;
  std::array<CellModel, 1> models;
};

// With the sanitizers on, this finds any read past a buffer.
TEST(Defects, FeaturesAndMapsAreFiniteForAnySizeTypeAndMask) {
  std::mt19937 random(0);
  for (int attempt = 0; attempt < 40; ++attempt) {
    const Index rows = between(random, 1, attempt % 9 == 0 ? 140 : 20);
    const Index cols = between(random, 1, attempt % 9 == 1 ? 140 : 20);
    const RandomImage sample(random, attempt, rows, cols, between(random, 1, 18), attempt % 22);
    SCOPED_TRACE(attempt);
    for (const CellVectors& cells : surface_features(sample.image[0])) {
      for (std::size_t i = 0; i < cells.values.size(); ++i)
        ASSERT_EQ(std::isfinite(cells.values[i]), cells.zones[i % cells.zones.size()] < zone_count);
    }
    std::vector<float> map(rows * cols);
    anomaly_map(sample.image[0], {}, ZeroModel(SurfaceFeature::weave, 24).models, map);
    EXPECT_TRUE(
        std::ranges::none_of(map, [](float value) { return std::isinf(value) || value < 0; }));
  }
}

TEST(Defects, TheMapPeaksAtADarkPixel) {
  constexpr Index side = 40;
  std::vector<float> pixels(side * side, 100), map(side * side);
  pixels[22 * side + 13] = 50;
  anomaly_map(view(pixels.data(), side, side), {}, ZeroModel(SurfaceFeature::spots, 2).models, map);
  const Index peak = std::ranges::max_element(map) - map.begin();
  EXPECT_EQ(peak / side / cell_side, 22 / cell_side);
  EXPECT_EQ(peak % side / cell_side, 13 / cell_side);
  EXPECT_LT(map[0], 1e-3);
}

TEST(Defects, RefuseSizesThatDoNotFit) {
  std::vector<float> values(6), map(6);
  const Image image = view(values.data(), 2, 3);
  const ZeroModel spots(SurfaceFeature::spots, 2), wrong(SurfaceFeature::spots, 3);
  EXPECT_TRUE(refuses("output needs", [&] { anomaly_map(image, {}, spots.models, {}); }));
  EXPECT_TRUE(refuses("prototypes have 3", [&] { anomaly_map(image, {}, wrong.models, map); }));
  EXPECT_TRUE(refuses("spread", [&] { surface_features(image, {0, 0}); }));
  EXPECT_TRUE(
      refuses("each vector", [&] { nearest_distances(values, spots.models[0].prototypes, map); }));
}

}  // namespace
}  // namespace texgeo::tests
