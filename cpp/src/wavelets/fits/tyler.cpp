// The estimate is held as a lower-triangular W with scatter (WᵀW)⁻¹. Each sweep sums the whitened
// vectors Wx, whose scatter is near the identity, so single precision serves at any condition.
#include "wavelets/fits/tyler.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/signatures.hpp"
#include "wavelets/fits/anderson.hpp"

namespace texgeo {
namespace {

constexpr int max_sweeps = 300;

// The sorted norms of some of the vectors.
template <class T>
std::vector<T> sample_norms(std::span<const Vectors<T>> parts) {
  constexpr Index enough = 256, most_tries = 16 * enough;
  constexpr Index stride = 7919;  // a prime, so that no pattern's period matches it
  std::vector<T> norms;
  const Index count = std::ssize(parts), tries = std::min(most_tries, count * parts[0].count);
  for (Index i = 0; i < tries && std::ssize(norms) < enough; ++i) {
    const Vectors<T>& part = parts[i % count];
    if (i / count >= part.count) continue;
    const Index at = i / count * stride % part.count;
    // A vector of zeros has the norm 0, like one that was left out.
    const Index last = (part.dimension / part.cols - 1) * part.stride + part.cols - 1;
    const bool is_zero = part.data[at] == 0 && part.data[at + last] == 0;
    if (part.norms[at] > 0 || is_zero) norms.push_back(part.norms[at]);
  }
  std::ranges::sort(norms);
  return norms;
}

// `Fixed` is the dimension when it is known at compile time.
template <class T, int Fixed>
class Iteration {
 public:
  using Matrix = Eigen::Matrix<double, Fixed, Fixed, Eigen::RowMajor>;
  using Vector = Eigen::Matrix<double, Fixed, 1>;

  explicit Iteration(std::span<const Vectors<T>> parts)
      : parts_(parts), dimension_(parts[0].dimension), whitening_(Matrix::Identity(p(), p())) {}

  TylerFit run(const TylerOptions& options) {
    const Matrix products = sweep(nullptr);
    Matrix scatter = products;
    const double largest = scatter.diagonal().maxCoeff();
    if (!(largest > 0) || !std::isfinite(largest)) return {};
    const Vector variances = scatter.diagonal().cwiseMax(largest * least_variance * least_variance);
    deviations_ = (variances / largest).cwiseSqrt();
    bounded_.setZero(p());
    scatter.diagonal() = variances;
    // The sums of raw vectors are only good to the precision of T.
    step(scatter / largest, 8 * std::numeric_limits<T>::epsilon());

    double previous = 0;
    int sweeps = 0;
    while (sweeps < max_sweeps) {
      ++sweeps;
      const Eigen::Matrix<T, Fixed, Fixed, Eigen::RowMajor> rounded = whitening_.template cast<T>();
      whitening_ = rounded.template cast<double>();
      scatter = sweep(rounded.data());
      const double residual = relax(scatter);
      if (!std::isfinite(residual)) break;
      // With errors that shrink at a steady rate, this much is left after the step.
      const double rate = sweeps == 1 ? 0.5 : std::clamp(residual / previous, 0.1, 0.99);
      const double length = options.accelerate ? accelerate(scatter, residual, rate) : residual;
      const bool converged = length * rate / (1 - rate) < options.tolerance || residual < noise;
      const bool stalled = options.may_give_up && !converged && is_stalled(sweeps, rate);
      step(scatter, 1e-6);
      if (stalled || (options.may_give_up && bounded_.sum() > 0))
        return sample_covariance(products);
      if (converged) break;
      previous = residual;
    }
    TylerFit fit{inverse(), bounded_.sum() > 0 ? std::numeric_limits<double>::infinity() : 1,
                 sweeps};
    for (Index k = 0; k < p(); ++k) {
      const double precision = whitening_.col(k).squaredNorm();
      fit.inflation = std::max(fit.inflation, precision * fit.scatter[k * p() + k]);
    }
    return fit;
  }

 private:
  // The least variance of a component given those before it, relative to its own.
  static constexpr double least_variance = std::is_same_v<T, float> ? 1e-10 : 1e-14;
  static constexpr double noise = 10 * std::numeric_limits<T>::epsilon();

  [[nodiscard]] Index p() const { return Fixed == Eigen::Dynamic ? dimension_ : Fixed; }

  Matrix sweep(const T* whitening) const {
    const auto part = [&](Index i) {
      const Buffer<T> scratch(sweep_scratch(p()));
      Matrix scatter = Matrix::Zero(p(), p());
      scatter_functions<T>().sweep(parts_[i], whitening, scratch.data(), scatter.data());
      return scatter;
    };
    const double cost = 0.012 * static_cast<double>(parts_[0].count * p() * (p() + 3));
    if (cost > 20e3) poll_interrupt();
    return parallel_reduce(std::ssize(parts_), cost, part,
                           [](const Matrix& a, const Matrix& b) -> Matrix { return a + b; });
  }

  // Scales the whitened scatter to a mean diagonal of 1, and lengthens its step from the identity.
  // Returns the length of that step. Bounded components cannot reach 1, and do not count.
  double relax(Matrix& scatter) const {
    const Vector free = 1 - bounded_.array();
    scatter *= free.sum() / scatter.diagonal().dot(free);
    double squares = 0;
    for (Index i = 0; i < p(); ++i) {
      const double across = scatter.row(i).head(i).cwiseAbs2().dot(free.head(i));
      squares += free[i] * (2 * across + (scatter(i, i) - 1) * (scatter(i, i) - 1));
    }
    // For elliptical data, (p + 2)/p makes this Newton's step. A step shorter than 1 keeps the
    // matrix positive.
    const double residual = std::sqrt(squares);
    double factor = std::min({1 + 2 / free.sum(), 1.7, 0.9 / residual});
    if (factor < 1 || bounded_.sum() > 0) factor = 1;
    scatter *= factor;
    scatter.diagonal().array() += 1 - factor;
    return factor * residual;
  }

  // Near a fixed point that exists, replaces the step by Anderson's. Returns the longer length.
  double accelerate(Matrix& scatter, double residual, double rate) {
    if (residual > 0.5 || rate > 0.8 || bounded_.sum() > 0) {
      anderson_.forget();
      return residual;
    }
    scatter.diagonal().array() -= 1;
    scatter = anderson_.step(scatter);
    const double length = std::sqrt(2 * scatter.squaredNorm() - scatter.diagonal().squaredNorm());
    scatter.diagonal().array() += 1;
    return std::max(length, residual);
  }

  // W ← L⁻¹W for scatter = LLᵀ, with pivots kept above `least_pivot` of the diagonal. The factors
  // are written out because Eigen's LLT stops at a small pivot.
  void step(Matrix scatter, double least_pivot) {
    const Index size = p();
    const Vector diagonal = scatter.diagonal().cwiseMax(1e-30);
    Vector scales(p());
#pragma GCC unroll 9
    for (Index k = 0; k < size; ++k) {
      const double least = least_pivot * diagonal[k];
      const bool regular = scatter(k, k) > least;
      const double reciprocal = 1 / (regular ? scatter(k, k) : least);
      scales[k] = std::sqrt(reciprocal);
      if (!regular) continue;
#pragma GCC unroll 9
      for (Index i = k + 1; i < size; ++i) {
        const double multiple = scatter(i, k) * reciprocal;
        for (Index j = k + 1; j <= i; ++j) scatter(i, j) -= multiple * scatter(j, k);
        for (Index j = 0; j <= k; ++j) whitening_(i, j) -= multiple * whitening_(k, j);
      }
    }
    const Vector gains = scales.cwiseProduct(whitening_.diagonal()).cwiseProduct(deviations_);
    const double most = gains.minCoeff() / std::sqrt(least_variance);
    for (Index k = 0; k < p(); ++k) {
      bounded_[k] = gains[k] > most ? 1 : 0;
      whitening_.row(k) *= gains[k] > most ? scales[k] * most / gains[k] : scales[k];
    }
  }

  // The fixed point exists only if each subspace holds less than its share of the vectors. Near
  // that bound, the residual falls at a rate near 1; on photographs it is mostly under 0.5. Two
  // signs tell sooner: vectors that repeat, and a whitening that magnifies their rounding noise.
  [[nodiscard]] bool is_stalled(int sweeps, double rate) const {
    if (rate < 0.55) return false;
    if (sweeps >= 8 && rate > 0.85) return true;
    std::vector<T> norms = sample_norms(parts_);
    if (norms.empty()) return false;
    const double noise_norm = whitening_.squaredNorm() * flat_scale * flat_scale;
    const double small_norm = norms[norms.size() / 4];
    const auto repeated = norms.end() - std::unique(norms.begin(), norms.end());
    return small_norm < 100 * noise_norm || 25 * repeated > std::ssize(norms);
  }

  [[nodiscard]] TylerFit sample_covariance(const Matrix& products) const {
    double count = 0;
    for (const Vectors<T>& part : parts_) {
      count += static_cast<double>(
          std::count_if(part.norms, part.norms + part.count, [](T norm) { return norm > 0; }));
    }
    const Matrix covariance = Matrix(products.template selfadjointView<Eigen::Lower>()) / count;
    return {.scatter = {covariance.data(), covariance.data() + covariance.size()},
            .settled = false};
  }

  [[nodiscard]] std::vector<double> inverse() const {
    Matrix factor = Matrix::Identity(p(), p());
    for (Index i = 0; i < p(); ++i) {
      for (Index k = 0; k < i; ++k) factor.row(i) -= whitening_(i, k) * factor.row(k);
      factor.row(i) *= 1 / whitening_(i, i);
    }
    std::vector<double> scatter(p() * p());
    for (Index i = 0; i < p(); ++i) {
      for (Index j = 0; j <= i; ++j) {
        scatter[i * p() + j] = scatter[j * p() + i] = factor.row(i).dot(factor.row(j));
      }
    }
    return scatter;
  }

  std::span<const Vectors<T>> parts_;
  Index dimension_;
  Matrix whitening_;
  Anderson<Matrix> anderson_;
  Vector deviations_;
  Vector bounded_;  // 1 for a component held at the least variance
};

}  // namespace

template <class T>
TylerFit estimate_tyler(std::span<const Vectors<T>> parts, const TylerOptions& options) {
  return parts[0].dimension == 9 ? Iteration<T, 9>(parts).run(options)
                                 : Iteration<T, Eigen::Dynamic>(parts).run(options);
}

template TylerFit estimate_tyler(std::span<const Vectors<float>>, const TylerOptions&);
template TylerFit estimate_tyler(std::span<const Vectors<double>>, const TylerOptions&);

}  // namespace texgeo
