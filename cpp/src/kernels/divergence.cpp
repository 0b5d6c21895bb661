// With scale b and shape a, both families have
//   J = g(1, 2) + g(2, 1) + (a₁ − a₂)(m₁ − m₂),  g(1, 2) = (b₁/b₂)^a₂ Γ(a₂/a₁ + o₁)/Γ(o₁) − o₁,
// where o = 1/a and m = 0 for the generalized Gaussian, and o = 1 and m = ln b − γ/a for Weibull.
// Every step treats the two sides alike, so J(1, 2) equals J(2, 1) to the last bit.
#include "kernels/divergence.hpp"

#include "kernels/simd_math.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<double>;
constexpr int width = lanes<double>;
constexpr double euler = 0.577215664901532860607;
// Wildly different laws get about e³⁰⁰, which can still be summed and squared.
constexpr double max_exponent = 300;

struct Shape {
  V shape, inverse, log_scale, offset, log_norm, mean_log;
};
static_assert(sizeof(Shape) == shape_terms * sizeof(V));

// Γ(z) = exp(exponent) / divisor, by Stirling's series at z + 6. The error is under 1e-12.
struct Gamma {
  V exponent, divisor;
};

inline Gamma gamma(V z) {
  const V ends = z * (z + 5), x = z + 6, r = 1 / x, r2 = r * r;
  const V series =
      1.0 / 12 +
      r2 * (-1.0 / 360 +
            r2 * (1.0 / 1260 + r2 * (-1.0 / 1680 + r2 * (1.0 / 1188 + r2 * (-691.0 / 360360)))));
  return {(x - 0.5) * log(x) + (r * series + (0.918938533204672741780 - x)),
          ends * (ends + 4) * (ends + 6)};
}

V log_gamma(V z) {
  const Gamma parts = gamma(z);
  return parts.exponent - log(parts.divisor);
}

inline V one_way(const Shape& from, const Shape& to) {
  const Gamma parts = gamma(to.shape * from.inverse + from.offset);
  const V exponent = to.shape * (from.log_scale - to.log_scale) + (parts.exponent - from.log_norm);
  return exp(min(exponent, splat(max_exponent))) / parts.divisor - from.offset;
}

[[gnu::always_inline]] inline V shape_divergence(const Shape& a, const double* block, Index lane) {
  const auto term = [&](Index k) { return splat(block[k * width + lane]); };
  const Shape b{term(0), term(1), term(2), term(3), term(4), term(5)};
  return (a.shape - b.shape) * (a.mean_log - b.mean_log) + (one_way(a, b) + one_way(b, a));
}

// The place of (row, col), with col ≤ row, in a lower triangle packed by rows.
constexpr Index packed(Index row, Index col) { return row * (row + 1) / 2 + col; }

// Inverts through the Cholesky factor, in place. Returns which lanes were positive definite.
template <int Fixed>
Bits<V> invert(V* m, Index dimension) {
  const Index p = Fixed > 0 ? Fixed : dimension;
  auto positive = V{} == 0;
  // The factor L, with reciprocals on its diagonal.
#pragma GCC unroll 9
  for (Index j = 0; j < p; ++j) {
    for (Index i = j; i < p; ++i) {
      V value = m[packed(i, j)];
      for (Index k = 0; k < j; ++k) value -= m[packed(i, k)] * m[packed(j, k)];
      if (i == j) positive &= (value > 1e-150) & (value < 1e150);
      m[packed(i, j)] = i == j ? 1 / sqrt(value) : value * m[packed(j, j)];
    }
  }
  // L⁻¹, then L⁻ᵀL⁻¹.
#pragma GCC unroll 9
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j < i; ++j) {
      V value{};
      for (Index k = j; k < i; ++k) value -= m[packed(i, k)] * m[packed(k, j)];
      m[packed(i, j)] = value * m[packed(i, i)];
    }
  }
#pragma GCC unroll 9
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j <= i; ++j) {
      V value{};
      for (Index k = i; k < p; ++k) value += m[packed(k, i)] * m[packed(k, j)];
      m[packed(i, j)] = value;
    }
  }
  return positive;
}

bool prepare(Family family, Index p, const double* const* records, double* block) {
  const V shape = gather(records, p > 0 ? p * p : 1), inverse = 1 / shape;
  Shape& terms = *reinterpret_cast<Shape*>(block);
  if (family == Family::ggd) {
    terms = {shape, inverse, log(gather(records, 0)), inverse, log_gamma(inverse), V{}};
    return true;
  }
  const V log_scale = -log_gamma(1 + inverse);  // for a mean of 1
  terms = {shape, inverse, log_scale, splat(1.0), V{}, log_scale - euler * inverse};

  V* covariance = reinterpret_cast<V*>(block) + shape_terms;
  V* precision = covariance + packed(p, 0);
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const V value = precision[packed(i, j)] = gather(records, i * p + j);
      // Halving the diagonal makes the dot product of two triangles half a trace.
      covariance[packed(i, j)] = i == j ? value / 2 : value;
    }
  }
  return sum(p == 9 ? invert<9>(precision, p) : invert<0>(precision, p)) == -width;
}

void add_pairs(Family family, Index p, const double* a, const double* b, Index count,
               double* sums) {
  V gaussian[width] = {};
  if (family == Family::sirv) {
    const Index size = packed(p, 0) * width;
    const double *ours = a + shape_terms * width, *theirs = b + shape_terms * width;
    V forward[width] = {}, backward[width] = {};
    for (Index k = 0; k < size; k += width) {
      const V covariance = load(ours + k), precision = load(ours + size + k);
#pragma GCC unroll 8
      for (int j = 0; j < width; ++j) {
        forward[j] += covariance * theirs[size + k + j];
        backward[j] += precision * theirs[k + j];
      }
    }
#pragma GCC unroll 8
    for (int j = 0; j < width; ++j) gaussian[j] = forward[j] + backward[j] - static_cast<double>(p);
  }
  const Shape shape = *reinterpret_cast<const Shape*>(a);
  for (Index j = 0; j < count; ++j) {
    const V divergence = max(gaussian[j] + shape_divergence(shape, b, j), V{});
    store(sums + j * width, load(sums + j * width) + divergence);
  }
}

void sum_shapes(const double* blocks, Index count, const double* b, Index candidates,
                double* sums) {
  const V lane = make_vector<V>([](int i) { return static_cast<double>(i); });
  for (Index j = 0; j < candidates; ++j) {
    V total{};
    for (Index first = 0; first < count; first += width) {
      const V values =
          shape_divergence(reinterpret_cast<const Shape*>(blocks)[first / width], b, j);
      total += lane < static_cast<double>(count - first) ? values : V{};
    }
    sums[j] = sum(total);
  }
}

}  // namespace

const DivergenceKernels divergence{width, prepare, add_pairs, sum_shapes};

}  // namespace texgeo::TEXGEO_ISA
