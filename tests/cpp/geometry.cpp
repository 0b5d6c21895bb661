#include "texgeo/geometry.hpp"

#include "samples.hpp"

namespace texgeo::tests {
namespace {

// Signatures of one subband, with these multiples of the identity and one shape.
Signatures multiples(Index p, const std::vector<double>& factors) {
  Signatures result{{Family::sirv, 1, p}, {}};
  for (const double factor : factors) {
    for (Index i = 0; i < p * p; ++i) result.values.push_back(i % (p + 1) == 0 ? factor : 0);
    result.values.push_back(1.5);
  }
  return result;
}

TEST(Geometry, DivergenceOfTwoNormalLaws) {
  const Signatures laws{{Family::ggd, 1, 1}, {1, 2, 2, 2}};
  std::vector<double> divergences(4);
  jeffrey(laws, laws, divergences);
  EXPECT_NEAR(divergences[0], 0, 1e-10);
  EXPECT_NEAR(divergences[1], (4 + 0.25) / 2 - 1, 1e-10);
  EXPECT_EQ(divergences[1], divergences[2]);
}

TEST(Geometry, MultiplesOfTheIdentityFollowTheClosedForms) {
  const std::vector<double> factors{1, 4, 16, 0.25, 2, 8, 0.5, 1, 4, 2, 2};
  const auto count = std::ssize(factors);
  for (const Index p : {1, 4, 9, 11}) {
    const Signatures all = multiples(p, factors), two = multiples(p, {2});
    std::vector<double> divergences(count), tangents(count * tangent_size(all.layout));
    jeffrey(two, all, divergences);
    tangent_vectors(all, two, tangents);
    for (Index i = 0; i < count; ++i) {
      const double ratio = factors[i] / 2;
      EXPECT_NEAR(divergences[i], static_cast<double>(p) * ((ratio + 1 / ratio) / 2 - 1), 1e-9);
      EXPECT_NEAR(tangents[i * tangent_size(all.layout)], std::log(ratio), 1e-12);
    }
    // The factors are symmetric about 2 on a logarithmic scale.
    const Signatures centroid = centroids(all, std::vector<Index>(count)).signatures;
    for (Index i = 0; i <= p * p; ++i) EXPECT_NEAR(centroid.values[i], two.values[i], 1e-6);
    const auto logs = log_fisher_determinants(all);
    EXPECT_NEAR(logs[0] - logs[1], static_cast<double>(p * (p + 1)) * std::log(4), 1e-9);
  }
}

TEST(Geometry, RefusesBadArguments) {
  const Signatures good = multiples(3, {1, 2}), one = multiples(3, {1});
  std::vector<double> out(4), vectors(14);
  EXPECT_TRUE(refuses("output needs", [&] { jeffrey(good, one, out); }));
  EXPECT_TRUE(refuses("cannot be compared", [&] { jeffrey(good, multiples(2, {1, 2}), out); }));
  EXPECT_TRUE(refuses("subbands", [&] { jeffrey({}, good, out); }));
  EXPECT_TRUE(refuses("whole number", [&] { jeffrey({good.layout, out}, good, out); }));
  EXPECT_TRUE(refuses("give one", [&] { tangent_vectors(good, good, vectors); }));
  EXPECT_TRUE(refuses("give one each", [&] { centroids(good, std::vector<Index>{0}); }));
  EXPECT_TRUE(refuses("no member", [&] { centroids(good, std::vector<Index>{1, 1}); }));
  EXPECT_TRUE(refuses("gaps", [&] { centroids(good, std::vector<Index>{0, -1}); }));
  for (const double factor : {-1.0, 0.0, double{NAN}, double{INFINITY}}) {
    const Signatures bad = multiples(3, {1, factor});
    EXPECT_TRUE(refuses("positive definite", [&] { jeffrey(bad, good, out); }));
    EXPECT_TRUE(refuses("positive definite", [&] { centroids(bad, std::vector<Index>(2)); }));
    EXPECT_TRUE(refuses("positive definite", [&] { tangent_vectors(bad, one, vectors); }));
    EXPECT_TRUE(refuses("positive definite", [&] { log_fisher_determinants(bad); }));
  }
}

}  // namespace
}  // namespace texgeo::tests
