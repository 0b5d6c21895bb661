#include "greylevel/averages.hpp"

#include <algorithm>

#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

// Leaves room for a vector at any position, and keeps rows from lying a power of two apart.
Index padded(Index count) { return round_up(count, 16) + 8; }

Buffer<double> zeros(Index size) {
  Buffer<double> values(size);
  std::fill_n(values.data(), size, 0);
  return values;
}

}  // namespace

void check_features(Features features) {
  require(!features.empty() && std::ssize(features) <= feature_count, "there are ", features.size(),
          " features; ask for 1 to ", feature_count);
  require(static_cast<Index>(std::ranges::max(features)) < feature_count, "a feature is unknown");
}

void check_records(std::span<double> records, Index count, Features features) {
  check_features(features);
  require(std::ssize(records) == count * std::ssize(features), "the result has room for ",
          records.size(), " values, but needs ", count, " records of ", features.size());
}

FeatureSet::FeatureSet(Features features) {
  codes.reserve(features.size());
  columns.reserve(features.size());
  for (const Feature feature : features) {
    add(Formulas::pairs, static_cast<std::uint8_t>(feature), std::ssize(codes));
  }
}

void FeatureSet::add(Formulas kind, std::uint8_t code, Index column) {
  formulas = kind;
  codes.push_back(code);
  columns.push_back(column);
  const auto is = [&](auto... any) { return ((code == static_cast<std::uint8_t>(any)) || ...); };
  if (kind == Formulas::sizes) entropies |= is(SizeFeature::entropy);
  if (kind != Formulas::pairs) return;
  using enum Feature;
  using S = SymmetricFeature;
  const bool mutual = is(information_correlation_1, information_correlation_2);
  needs.higher_moments |= is(S::cluster_shade, S::cluster_prominence);
  needs.moments |= needs.higher_moments ||
                   is(correlation, variance, sum_average, sum_variance, mean, standard_deviation,
                      S::joint_average, S::sum_average, S::autocorrelation);
  needs.squares |= is(angular_second_moment, energy);
  needs.cell_information |= mutual || is(entropy);
  needs.marginal_information |= mutual;
  needs.sum_information |= is(sum_entropy);
  needs.difference_information |= is(difference_entropy);
  needs.inverses |= is(S::inverse_difference, S::normalised_inverse_difference,
                       S::normalised_homogeneity, S::inverse_variance);
  needs.largest_cell |= is(S::joint_maximum);
  needs.maximal_correlation |= is(S::maximal_correlation);
  entropies = needs.cell_information || needs.sum_information || needs.difference_information;
}

TallyTable::TallyTable(Index count, Index names)
    : stride_(padded(count)), values_(zeros(names * stride_)) {}

Averages::Averages(const FeatureSet& features, Index count)
    : count_(count),
      columns_(features.columns.data()),
      values_(zeros((std::ssize(features.codes) + 1) * padded(count))),
      sums_{features.formulas,  features.codes.data(), std::ssize(features.codes),
            features.entropies, values_.data(),        padded(count)} {}

void Averages::write_mean(Index first, Index step, double* record) const {
  const auto sum_of = [&](Index row) {
    double sum = 0;
    for (Index i = first; i < count_; i += step) sum += values_[row * sums_.stride + i];
    return sum;
  };
  const double matrices = sum_of(sums_.feature_count);
  for (Index f = 0; f < sums_.feature_count; ++f) record[columns_[f]] = sum_of(f) / matrices;
}

}  // namespace texgeo
