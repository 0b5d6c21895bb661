#include "greylevel/distributions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "greylevel/order_statistics.hpp"
#include "kernels/greylevel/families.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
constexpr std::array<Index, 5> percents{10, 25, 50, 75, 90};
using Percentiles = std::array<double, percents.size()>;
using Sums = std::array<double, sample_sum::count>;

// Interpolates between two ranks, as NumPy does. select(ranks, values) takes ranks that never fall.
template <class Select>
Percentiles percentiles(Index count, const Select& select) {
  std::array<Index, 2 * percents.size()> ranks{};
  for (std::size_t k = 0; k < percents.size(); ++k) {
    ranks[2 * k] = (count - 1) * percents[k] / 100;
    ranks[2 * k + 1] = ceil_div((count - 1) * percents[k], 100);
  }
  auto rising = ranks;
  std::ranges::sort(rising);
  std::array<double, ranks.size()> values{};
  select(rising, values);
  const auto of = [&](Index rank) {
    return values[std::ranges::find(rising, rank) - rising.begin()];
  };
  Percentiles result{};
  for (std::size_t k = 0; k < percents.size(); ++k) {
    const double share = static_cast<double>((count - 1) * percents[k] % 100) / 100;
    result[k] = of(ranks[2 * k]) + share * (of(ranks[2 * k + 1]) - of(ranks[2 * k]));
  }
  return result;
}

Sums sum_about(const Samples& samples, const Centres& centres) {
  constexpr Index part = Index{1} << 15;
  const auto sum_part = [&](Index k) {
    Sums sums{};
    const double* weights = samples.weights == nullptr ? nullptr : samples.weights + k * part;
    family_kernels().sum_samples(
        {samples.values + k * part, weights, std::min(part, samples.count - k * part)}, centres,
        sums.data());
    return sums;
  };
  return parallel_reduce(ceil_div(samples.count, part), 0.5 * part, sum_part,
                         [](Sums a, const Sums& b) {
                           std::ranges::transform(a, b, a.begin(), std::plus{});
                           return a;
                         });
}

double ratio(double numerator, double denominator) {
  return denominator != 0 ? numerator / denominator : undefined;
}

void describe(const Samples& samples, double count, ValueRange extremes, const Percentiles& ranked,
              Tallies out) {
  using namespace statistic;
  const auto at = [&](Name name) -> double& { return out.values[name * out.stride]; };
  const auto [p10, p25, p50, p75, p90] = ranked;
  // Means are summed from the least value, so that equal values deviate by exactly 0.
  Centres centres{extremes.low, p50, p10, p90, p10};
  const Sums rough = sum_about(samples, centres);
  centres.mean += rough[sample_sum::first] / count;
  if (rough[sample_sum::inner_weight] > 0) {
    centres.inner_mean += rough[sample_sum::inner_first] / rough[sample_sum::inner_weight];
  }
  const Sums sums = sum_about(samples, centres);
  const double spread = sums[sample_sum::second] / count, deviation = std::sqrt(spread);
  at(total) = count;
  at(mean) = centres.mean;
  at(variance) = spread;
  at(skewness) = spread > 0 ? sums[sample_sum::third] / count / spread / deviation : 0;
  at(kurtosis) = spread > 0 ? sums[sample_sum::fourth] / count / spread / spread - 3 : 0;
  at(median) = p50;
  at(minimum) = extremes.low;
  at(percentile_10) = p10;
  at(percentile_90) = p90;
  at(maximum) = extremes.high;
  at(interquartile_range) = p75 - p25;
  at(range) = extremes.high - extremes.low;
  at(mean_deviation) = sums[sample_sum::absolute] / count;
  at(robust_deviation) = ratio(sums[sample_sum::inner_absolute], sums[sample_sum::inner_weight]);
  at(median_deviation) = sums[sample_sum::from_median] / count;
  at(variation) = ratio(deviation, centres.mean);
  at(quartile_dispersion) = ratio(p75 - p25, p75 + p25);
  at(energy) = sums[sample_sum::squares];
  at(root_mean_square) = std::sqrt(sums[sample_sum::squares] / count);
}

// Central differences, and one-sided ones at the ends. Of equal gradients the first is taken.
void describe_gradient(std::span<const double> counts, Tallies out) {
  using namespace statistic;
  const auto at = [&](Name name) -> double& { return out.values[name * out.stride]; };
  const Index last = std::ssize(counts) - 1;
  double greatest = undefined, least = undefined, greatest_at = undefined, least_at = undefined;
  for (Index k = 0; last > 0 && k <= last; ++k) {
    const Index before = std::max<Index>(k - 1, 0), after = std::min(k + 1, last);
    const double gradient = (counts[after] - counts[before]) * (after - before == 2 ? 0.5 : 1);
    if (k == 0 || gradient > greatest)
      greatest = gradient, greatest_at = static_cast<double>(k + 1);
    if (k == 0 || gradient < least) least = gradient, least_at = static_cast<double>(k + 1);
  }
  at(greatest_gradient) = greatest;
  at(greatest_gradient_level) = greatest_at;
  at(least_gradient) = least;
  at(least_gradient_level) = least_at;
}

}  // namespace

bool statistic::needs_ranks(Name name) {
  return std::ranges::count(std::array{median, percentile_10, percentile_90, interquartile_range,
                                       robust_deviation, median_deviation, quartile_dispersion},
                            name) > 0;
}

void describe_values(std::span<const double> values, bool ranks, Tallies out) {
  const RankedValues ranked(values);
  out.values[statistic::total] = 0;
  if (ranked.count() == 0) return;
  const auto select = [&](const auto& wanted, auto& found) { ranked.select(wanted, found); };
  describe({values.data(), nullptr, std::ssize(values)}, static_cast<double>(ranked.count()),
           {ranked.least(), ranked.greatest()},
           ranks ? percentiles(ranked.count(), select) : Percentiles{}, out);
}

void describe_histogram(std::span<const double> counts, Tallies out) {
  const auto at = [&](statistic::Name name) -> double& { return out.values[name * out.stride]; };
  const Index size = std::ssize(counts);
  const Buffer<double> occupied(2 * size + 16);
  double *const levels = occupied.data(), *const weights = levels + size;
  Index found = 0;
  for (Index k = 0; k < size; ++k) {
    levels[found] = static_cast<double>(k + 1);
    weights[found] = counts[k];
    found += counts[k] > 0 ? 1 : 0;
  }
  const double total = at(statistic::total) = std::reduce(weights, weights + found);
  if (found == 0) return;
  const auto select = [&](const auto& ranks, auto& values) {
    double passed = weights[0];
    for (std::size_t r = 0, k = 0; r < ranks.size(); ++r) {
      while (passed <= static_cast<double>(ranks[r])) passed += weights[++k];
      values[r] = levels[k];
    }
  };
  describe({levels, weights, found}, total, {levels[0], levels[found - 1]},
           percentiles(static_cast<Index>(total), select), out);
  describe_gradient(counts, out);

  // Of several modes, the one nearest to the mean, and then the lower. Whole sums keep ties exact.
  const double moment = std::inner_product(levels, levels + found, weights, 0.0);
  const auto merit = [&](Index k) {
    return std::pair{weights[k], -std::abs(levels[k] * total - moment)};
  };
  Index mode = 0;
  double entropy = 0, uniformity = 0;
  for (Index k = 0; k < found; ++k) {
    if (merit(k) > merit(mode)) mode = k;
    const double share = weights[k] / total;
    entropy -= share * std::log2(share);
    uniformity += share * share;
  }
  at(statistic::mode) = levels[mode];
  at(statistic::entropy) = entropy;
  at(statistic::uniformity) = uniformity;
}

void count_levels(std::span<const Level> values, std::span<double> counts) {
  // Neighbours often share a level, so they take turns at four copies of the histogram.
  const Index levels = std::ssize(counts), size = std::ssize(values), cells = 4 * (levels + 1);
  const Index parts = std::min<Index>(ceil_div(size, Index{1} << 16), 256);
  const Buffer<std::uint32_t> tables(parts * cells);
  parallel_for(parts, static_cast<double>(size) / static_cast<double>(parts), [&](Index part) {
    std::uint32_t* table = &tables[part * cells];
    std::fill_n(table, cells, 0);
    for (Index i = part * size / parts, end = (part + 1) * size / parts; i < end; ++i) {
      ++table[4 * std::min<Index>(values[i], levels) + (i & 3)];
    }
  });
  std::ranges::fill(counts, 0);
  for (Index part = 0; part < parts; ++part) {
    for (Index level = 0; level < levels; ++level) {
      const std::uint32_t* copies = &tables[part * cells + 4 * level];
      counts[level] += copies[0] + copies[1] + copies[2] + copies[3];
    }
  }
}

}  // namespace texgeo
