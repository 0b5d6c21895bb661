#include "kernels/greylevel/features.hpp"

#include "kernels/greylevel/tally_terms.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// The features of one matrix in each lane.
class Formulas {
 public:
  explicit Formulas(Tallies tallies) : tallies_(tallies) {}

  [[nodiscard, gnu::always_inline]] Doubles operator()(Feature feature) const {
    using enum Feature;
    switch (feature) {
      case angular_second_moment:
        return second_moment();
      case energy:
        return sqrt(second_moment());
      case contrast:
        return mean_of(tally::squared_difference);
      case dissimilarity:
        return mean_of(tally::absolute_difference);
      case homogeneity:
        return mean_of(tally::closeness);
      case correlation: {
        const Doubles product = at(tally::variance_x) * at(tally::variance_y);
        return product > 0 ? min(max(covariance() / sqrt(product), splat(-1.0)), splat(1.0))
                           : splat(1.0);
      }
      case mean:
        return at(tally::mean_x);
      case variance:
        return at(tally::variance_x);
      case standard_deviation:
        return sqrt(at(tally::variance_x));
      case sum_average:
        return at(tally::mean_x) + at(tally::mean_y);
      case sum_variance:
        return max(at(tally::variance_x) + at(tally::variance_y) + 2 * covariance(), Doubles{});
      case difference_variance: {
        const Doubles distance = mean_of(tally::absolute_difference);
        return max(mean_of(tally::squared_difference) - distance * distance, Doubles{});
      }
      case entropy:
        return entropy_of(tally::cell_information);
      case sum_entropy:
        return entropy_of(tally::sum_information);
      case difference_entropy:
        return entropy_of(tally::difference_information);
      case information_correlation_1: {
        const Doubles shared = mutual_information();
        const Doubles most =
            max(entropy_of(tally::x_information), entropy_of(tally::y_information));
        return shared > 0 ? -min(shared / most, splat(1.0)) : Doubles{};
      }
      default: {
        const Doubles shared = mutual_information();
        return shared > 0 ? sqrt(1 - exp(-2 * shared)) : Doubles{};
      }
    }
  }

  [[nodiscard]] Doubles at(int name) const {
    return load(tallies_.values + name * tallies_.stride);
  }

 private:
  // An entropy under this is rounding error: one odd pair among 2³⁷ gives 3e-10.
  static Doubles denoise(Doubles bits) { return bits > 1e-11 ? bits : Doubles{}; }

  [[nodiscard]] Doubles mean_of(int name) const { return at(name) / at(tally::total); }

  [[nodiscard]] Doubles second_moment() const {
    return at(tally::squares) / (at(tally::total) * at(tally::total));
  }

  [[nodiscard]] Doubles covariance() const {
    const Doubles shift = at(tally::mean_x) - at(tally::mean_y);
    return 0.5 * (at(tally::variance_x) + at(tally::variance_y) + shift * shift -
                  mean_of(tally::squared_difference));
  }

  [[nodiscard]] Doubles entropy_of(int name) const {
    return denoise((log(at(tally::total)) - mean_of(name)) * (1 / ln2));
  }

  // Haralick's HXY1 and HXY2 both equal HX + HY.
  [[nodiscard]] Doubles mutual_information() const {
    return denoise(entropy_of(tally::x_information) + entropy_of(tally::y_information) -
                   entropy_of(tally::cell_information));
  }

  Tallies tallies_;
};

void add(Tallies tallies, Index count, const FeatureSums& sums) {
  for (Index f = 0; f <= sums.feature_count; ++f) {
    double* row = sums.values + f * sums.stride;
    for (Index i = 0; i < count; i += width) {
      const Formulas formulas({tallies.values + i, tallies.stride});
      const Doubles value = f < sums.feature_count ? formulas(sums.features[f]) : splat(1.0);
      store(row + i, load(row + i) + (formulas.at(tally::total) > 0 ? value : Doubles{}));
    }
  }
}

void average(const FeatureSums& sums, Index first, Index count, double* __restrict records) {
  const Index features = sums.feature_count;
  for (Index i = 0; i < count; i += width) {
    const double* column = sums.values + first + i;
    const Doubles offsets = load(column + features * sums.stride);
    for (Index f = 0; f < features; ++f) {
      const Doubles means = load(column + f * sums.stride) / offsets;  // 0/0 without pairs
      for (Index lane = 0; lane < min(Index{width}, count - i); ++lane) {
        records[(i + lane) * features + f] = means[lane];
      }
    }
  }
}

}  // namespace

const FeatureKernels feature{add, average};

}  // namespace texgeo::TEXGEO_ISA
