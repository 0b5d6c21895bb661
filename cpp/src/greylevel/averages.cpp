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

Needs needs_of(Features features) {
  using enum Feature;
  const auto any = [&](auto... wanted) {
    return std::ranges::any_of(features, [&](Feature f) { return ((f == wanted) || ...); });
  };
  const bool mutual = any(information_correlation_1, information_correlation_2);
  return {
      .moments = any(correlation, variance, sum_average, sum_variance, mean, standard_deviation),
      .squares = any(angular_second_moment, energy),
      .cell_information = mutual || any(entropy),
      .marginal_information = mutual,
      .sum_information = any(sum_entropy),
      .difference_information = any(difference_entropy)};
}

TallyTable::TallyTable(Index count)
    : stride_(padded(count)), values_(zeros(tally::count * stride_)) {}

Averages::Averages(Features features, Index count)
    : count_(count),
      values_(zeros((std::ssize(features) + 1) * padded(count))),
      sums_{features.data(), std::ssize(features), values_.data(), padded(count)} {}

}  // namespace texgeo
