// IBSI's statistics of intensities, and those of the histogram of levels.
#pragma once

#include <span>

#include "kernels/greylevel/tallies.hpp"

namespace texgeo {

/// The features are their own tallies.
namespace statistic {
// clang-format off
enum Name : std::uint8_t {
  total, mean, variance, skewness, kurtosis, median, minimum, percentile_10, percentile_90, maximum,
  interquartile_range, range, mean_deviation, robust_deviation, median_deviation, variation,
  quartile_dispersion, energy, root_mean_square,
  // Only a histogram has these.
  mode, entropy, uniformity, greatest_gradient, greatest_gradient_level, least_gradient,
  least_gradient_level, count
};
// clang-format on

/// Whether the statistic needs percentiles, which take most of the time.
bool needs_ranks(Name name);
}  // namespace statistic

/// Describes one or more values. NaN is left out.
void describe_values(std::span<const double> values, bool ranks, Tallies out);

/// Describes the levels from 1, of which there are counts[level − 1].
void describe_histogram(std::span<const double> counts, Tallies out);

/// Writes how many of `values` have each level.
void count_levels(std::span<const Level> values, std::span<double> counts);

}  // namespace texgeo
