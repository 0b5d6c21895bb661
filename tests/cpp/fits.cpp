#include "texgeo/fits.hpp"

#include <limits>
#include <numbers>

#include "samples.hpp"

namespace texgeo::tests {
namespace {

constexpr Index size = 40'001;

TEST(Fits, RecoverTheNormalLaw) {
  const auto values = noise(size);
  for (const GgdMethod method : {GgdMethod::moments, GgdMethod::maximum_likelihood}) {
    const ScaleShape fit = fit_ggd(one_image(values, 1, size), method)[0];
    EXPECT_NEAR(fit.shape, 2, 0.1);
    EXPECT_NEAR(fit.scale, std::numbers::sqrt2, 0.05);
  }
}

TEST(Fits, RecoverAWeibullLawFromItsQuantiles) {
  std::vector<double> values(size);
  for (Index i = 0; i < size; ++i) {
    values[i] = 3 * std::pow(-std::log((static_cast<double>(i) + 0.5) / size), 1 / 0.7);
  }
  const ScaleShape fit = fit_weibull(one_image(values, 1, size))[0];
  EXPECT_NEAR(fit.shape, 0.7, 1e-3);
  EXPECT_NEAR(fit.scale, 3, 3e-3);
}

TEST(Fits, TylerRecoversAScatterOfAnyDimension) {
  constexpr Index count = 9001;
  for (const Index p : {1, 2, 9, 10}) {
    // Each component takes in the one before it.
    auto vectors = noise(count * p);
    for (Index i = count * p - 1; i > 0; --i) vectors[i] += i % p > 0 ? vectors[i - 1] : 0;
    const double unit = static_cast<double>(p) / static_cast<double>(2 * p - 1);
    for (const double tolerance : {1e-4, 1e-8}) {
      const auto scatter = fit_tyler(one_image(vectors, count, p), tolerance);
      for (Index i = 0; i < p * p; ++i) {
        const Index gap = std::abs(i / p - i % p);
        EXPECT_NEAR(scatter[i], unit * (i == 0 || gap == 1 ? 1 : gap == 0 ? 2 : 0), 0.07) << p;
      }
    }
  }
}

TEST(Fits, StayDefinedOnExtremeValues) {
  using Limits = std::numeric_limits<double>;
  for (const double extreme : {0.0, Limits::denorm_min(), 1e-200, 1e200, Limits::max(),
                               Limits::infinity(), Limits::quiet_NaN()}) {
    const std::vector<double> values{1, extreme, 2, 3, extreme, 0.5, 4, 1};
    const auto sample = one_image(values, 4, 2);
    EXPECT_TRUE(all_finite(fit_tyler(sample))) << extreme;
    EXPECT_GE(fit_weibull(sample)[0].shape, min_shape) << extreme;
    EXPECT_GE(fit_ggd(sample, GgdMethod::maximum_likelihood)[0].shape, min_shape) << extreme;
  }
}

TEST(Fits, RefuseBadArguments) {
  const auto values = noise(600);
  EXPECT_TRUE(refuses("negative", [&] { fit_weibull(one_image(values, 1, 600)); }));
  EXPECT_TRUE(refuses("empty", [&] { fit_ggd(one_image(values, 1, 0)); }));
  EXPECT_TRUE(refuses("limit", [&] { fit_tyler(one_image(values, 2, 300)); }));
  EXPECT_TRUE(refuses("tolerance", [&] { fit_tyler(one_image(values, 300, 2), NAN); }));
  const std::array mixed{view(values.data(), 9, 2), view(values.data(), 9, 3)};
  EXPECT_TRUE(refuses("differ", [&] { fit_tyler(mixed); }));
}

}  // namespace
}  // namespace texgeo::tests
