#include "wavelets/fits/scalar.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "runtime/parallel.hpp"
#include "wavelets/fits/special.hpp"

namespace texgeo {
namespace {

constexpr ScaleShape undefined{std::numeric_limits<double>::quiet_NaN(),
                               std::numeric_limits<double>::quiet_NaN()};

template <class Kernel, class Merge>
auto over_parts(SampleParts parts, const Kernel& kernel, const Merge& merge) {
  const auto part = [&](Index i) { return kernel(parts[i].data(), std::ssize(parts[i])); };
  return parallel_reduce(std::ssize(parts), 0.2 * static_cast<double>(parts[0].size()), part,
                         merge);
}

// The shape at which (E|x|)²/E[x²] equals `ratio`, interpolated to about 1e-6.
double shape_of_ratio(double ratio) {
  constexpr int steps = 2048;
  static const double step = std::log(max_ggd_shape / min_shape) / steps;
  static const auto ratios = [] {
    std::array<double, steps + 1> table{};
    for (int i = 0; i <= steps; ++i) {
      const double k = 1 / (min_shape * std::exp(i * step));
      table[i] = std::exp(2 * log_gamma(2 * k) - log_gamma(k) - log_gamma(3 * k));
    }
    return table;
  }();
  if (!(ratio > ratios.front())) return min_shape;
  if (ratio >= ratios.back()) return max_ggd_shape;
  const auto i = std::upper_bound(ratios.begin(), ratios.end(), ratio) - ratios.begin() - 1;
  const double fraction = (ratio - ratios[i]) / (ratios[i + 1] - ratios[i]);
  return min_shape * std::exp((static_cast<double>(i) + fraction) * step);
}

// K(s) = ln mean exp(s · z), with z = ln|x| − the largest such, as a cubic around one shape.
// Both likelihoods depend on the sample through K alone.
class Cumulants {
 public:
  Cumulants(SampleParts parts, const LogMoments& logs, double shape)
      : centre_(static_cast<float>(shape)) {
    const auto kernel = [&](const float* values, Index count) {
      return sample_kernels().power_sums(values, count, static_cast<float>(shape),
                                         static_cast<float>(logs.largest));
    };
    const PowerSums sums = over_parts(parts, kernel, [](PowerSums a, const PowerSums& b) {
      for (int k = 0; k < 4; ++k) a.of[k] += b.of[k];
      return a;
    });
    const double mean = sums.of[1] / sums.of[0], square = sums.of[2] / sums.of[0];
    terms_ = {std::log(sums.of[0] / logs.moments.count), mean, square - mean * mean,
              sums.of[3] / sums.of[0] - 3 * mean * square + 2 * mean * mean * mean};
  }

  [[nodiscard]] double value(double shape) const {
    const double d = shape - centre_;
    return terms_[0] + d * (terms_[1] + d * (terms_[2] / 2 + d * terms_[3] / 6));
  }

  [[nodiscard]] double slope(double shape) const {
    const double d = shape - centre_;
    return terms_[1] + d * (terms_[2] + d * terms_[3] / 2);
  }

 private:
  double centre_;
  std::array<double, 4> terms_{};
};

// The shape at which score(shape, K) falls through zero, and K there. Halley's method on ln shape
// needs one or two passes over the sample, and a bracket keeps it safe.
template <class Score>
std::pair<double, double> solve(SampleParts parts, const LogMoments& logs, double start,
                                double max_shape, const Score& score) {
  constexpr double probe = 1e-3, last_step = 0.03;  // the error left is about last_step³
  const double least = std::log(min_shape), most = std::log(max_shape);
  double low = least - 1, high = most + 1;
  double at = std::clamp(std::log(start), least, most);
  for (int pass = 0;; ++pass) {
    const Cumulants model(parts, logs, std::exp(at));
    const double before = score(std::exp(at - probe), model);
    const double here = score(std::exp(at), model);
    const double after = score(std::exp(at + probe), model);
    const double slope = (after - before) / (2 * probe);
    const double bend = (after - 2 * here + before) / (probe * probe);
    (here > 0 ? low : high) = at;
    double step = here > 0 ? 1 : -1;
    if (slope < 0) step = -here / slope / std::max(0.5, 1 - here * bend / (2 * slope * slope));
    double next = std::clamp(at + std::clamp(step, -1.0, 1.0), least, most);
    const bool bracketed = next >= low && next <= high;
    if (!bracketed) next = (low + high) / 2;
    if (std::abs(next - at) < (bracketed ? last_step : 1e-5) || pass == 50) {
      const double shape = next >= most ? max_shape : next <= least ? min_shape : std::exp(next);
      return {shape, model.value(shape)};
    }
    at = next;
  }
}

LogMoments take_logs(SampleParts parts) {
  return over_parts(parts, sample_kernels().take_logs,
                    [](const LogMoments& a, const LogMoments& b) {
                      return LogMoments{a.moments + b.moments, std::max(a.largest, b.largest)};
                    });
}

}  // namespace

ScaleShape match_ggd(const MomentSums& magnitudes) {
  const auto [count, first, second] = magnitudes;
  if (!(second > 0) || !std::isfinite(second)) return undefined;
  const double shape = shape_of_ratio(first * first / (second * count));
  return {first / count * std::exp(log_gamma(1 / shape) - log_gamma(2 / shape)), shape};
}

ScaleShape estimate_ggd(SampleParts parts, GgdMethod method, double size) {
  const ScaleShape start = match_ggd(over_parts(parts, sample_kernels().moments, std::plus()));
  if (method == GgdMethod::moments || std::isnan(start.shape)) return start;
  LogMoments logs = take_logs(parts);
  if (logs.moments.count >= 0.99 * size) logs.moments.count = std::max(logs.moments.count, size);
  const auto [shape, value] =
      solve(parts, logs, start.shape, max_ggd_shape, [](double s, const Cumulants& model) {
        return 1 + (digamma(1 / s) + std::log(s) + model.value(s)) / s - model.slope(s);
      });
  return {std::exp(logs.largest + (std::log(shape) + value) / shape), shape};
}

ScaleShape estimate_weibull(SampleParts parts) {
  const LogMoments logs = take_logs(parts);
  const auto [count, first, second] = logs.moments;
  if (count == 0) return undefined;
  const double mean = first / count;
  // ln x has the variance π²/(6 shape²).
  const double variance = std::max(second / count - mean * mean, 1e-12);
  const double start = std::numbers::pi / std::sqrt(6 * variance);
  const auto [shape, value] =
      solve(parts, logs, start, max_weibull_shape, [&](double s, const Cumulants& model) {
        return 1 / s + mean - logs.largest - model.slope(s);
      });
  return {std::exp(logs.largest + value / shape), shape};
}

}  // namespace texgeo
