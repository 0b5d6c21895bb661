#include "kernels/greylevel/features.hpp"

#include "kernels/greylevel/tally_terms.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// The tallies of one matrix in each lane. Each kind of formula gives the feature of a code.
class Lanes {
 public:
  Lanes(Tallies tallies, const double* log_total) : tallies_(tallies), log_total_(log_total) {}

  [[nodiscard]] Doubles at(int name) const {
    return load(tallies_.values + name * tallies_.stride);
  }

 protected:
  // An entropy under this is rounding error: one odd pair among 2³⁷ gives 3e-10.
  static Doubles denoise(Doubles bits) { return bits > 1e-11 ? bits : Doubles{}; }

  [[nodiscard]] Doubles mean_of(int name) const { return at(name) / at(tally::total); }

  // Σ p², from Σ c².
  [[nodiscard]] Doubles uniformity_of(int name) const {
    return at(name) / (at(tally::total) * at(tally::total));
  }

  // −Σ p log₂ p, from Σ c ln c.
  [[nodiscard]] Doubles entropy_of(int name) const {
    return denoise((load(log_total_) - mean_of(name)) * (1 / ln2));
  }

 private:
  Tallies tallies_;
  const double* log_total_;
};

struct StoredFormulas : Lanes {
  using Lanes::Lanes;

  [[nodiscard]] Doubles operator()(int code) const { return at(code); }
};

struct SizeFormulas : Lanes {
  using Lanes::Lanes;

  [[nodiscard, gnu::always_inline]] Doubles operator()(int code) const {
    using enum SizeFeature;
    switch (static_cast<SizeFeature>(code)) {
      case level_nonuniformity:
        return mean_of(size_tally::level_squares);
      case normalised_level_nonuniformity:
        return uniformity_of(size_tally::level_squares);
      case size_nonuniformity:
        return mean_of(size_tally::size_squares);
      case normalised_size_nonuniformity:
        return uniformity_of(size_tally::size_squares);
      case percentage:
        return at(size_tally::total) / at(size_tally::pixels);
      case level_variance:
        return at(size_tally::level_variance);
      case size_variance:
        return at(size_tally::size_variance);
      case entropy:
        return entropy_of(size_tally::information);
      case energy:
        return uniformity_of(size_tally::squares);
      default:
        return mean_of(size_tally::small + code);
    }
  }
};

class PairFormulas : public Lanes {
 public:
  using Lanes::Lanes;

  [[nodiscard, gnu::always_inline]] Doubles operator()(int code) const {
    return code < feature_count ? of(static_cast<Feature>(code))
                                : of(static_cast<SymmetricFeature>(code));
  }

 private:
  [[nodiscard, gnu::always_inline]] Doubles of(SymmetricFeature feature) const {
    using enum SymmetricFeature;
    const Doubles average = at(tally::mean_x) + 1;
    switch (feature) {
      case joint_average:
        return average;
      case sum_average:
        return 2 * average;
      case autocorrelation:
        return covariance() + average * average;
      case inverse_difference:
        return mean_of(tally::inverse_difference);
      case normalised_inverse_difference:
        return mean_of(tally::normalised_inverse_difference);
      case normalised_homogeneity:
        return mean_of(tally::normalised_closeness);
      case inverse_variance:
        return mean_of(tally::inverse_variance);
      case joint_maximum:
        return mean_of(tally::largest_cell);
      case cluster_shade:
        return at(tally::sum_third);
      case cluster_prominence:
        return at(tally::sum_fourth);
      default:
        return at(tally::maximal_correlation);
    }
  }

  [[nodiscard, gnu::always_inline]] Doubles of(Feature feature) const {
    using enum Feature;
    switch (feature) {
      case angular_second_moment:
        return uniformity_of(tally::squares);
      case energy:
        return sqrt(uniformity_of(tally::squares));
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

  [[nodiscard]] Doubles covariance() const {
    const Doubles shift = at(tally::mean_x) - at(tally::mean_y);
    return 0.5 * (at(tally::variance_x) + at(tally::variance_y) + shift * shift -
                  mean_of(tally::squared_difference));
  }

  // Haralick's HXY1 and HXY2 both equal HX + HY.
  [[nodiscard]] Doubles mutual_information() const {
    return denoise(entropy_of(tally::x_information) + entropy_of(tally::y_information) -
                   entropy_of(tally::cell_information));
  }
};

template <class Kind>
void add_features(Tallies tallies, Index count, const FeatureSums& sums) {
  constexpr Index block = 256;
  double log_totals[block];
  for (Index first = 0; first < count; first += block) {
    const Index size = min(block, count - first);
    const double* totals = tallies.values + first;
    for (Index i = 0; sums.entropies && i < size; i += width) {
      store(log_totals + i, log(load(totals + i)));
    }
    for (Index f = 0; f <= sums.feature_count; ++f) {
      double* row = sums.values + f * sums.stride + first;
      const int code = f < sums.feature_count ? sums.codes[f] : -1;
      for (Index i = 0; i < size; i += width) {
        const Kind formulas({tallies.values + first + i, tallies.stride}, log_totals + i);
        const Doubles value = code >= 0 ? formulas(code) : splat(1.0);
        store(row + i, load(row + i) + (load(totals + i) > 0 ? value : Doubles{}));
      }
    }
  }
}

void add(Tallies tallies, Index count, const FeatureSums& sums) {
  switch (sums.formulas) {
    case Formulas::pairs:
      return add_features<PairFormulas>(tallies, count, sums);
    case Formulas::sizes:
      return add_features<SizeFormulas>(tallies, count, sums);
    default:
      return add_features<StoredFormulas>(tallies, count, sums);
  }
}

void average(const FeatureSums& sums, Index first, Index count, const Records& records) {
  const Index features = sums.feature_count, stride = records.stride;
  for (Index i = 0; i < count; i += width) {
    const double* column = sums.values + first + i;
    const Doubles matrices = load(column + features * sums.stride);
    for (Index f = 0; f < features; ++f) {
      const Doubles means = load(column + f * sums.stride) / matrices;  // 0/0 if all are empty
      double* out = records.values + i * stride + records.columns[f];
      if (count - i >= width) {
#pragma GCC unroll 8
        for (int lane = 0; lane < width; ++lane) out[lane * stride] = means[lane];
      } else {
        for (Index lane = 0; lane < count - i; ++lane) out[lane * stride] = means[lane];
      }
    }
  }
}

}  // namespace

const FeatureKernels feature{add, average};

}  // namespace texgeo::TEXGEO_ISA
