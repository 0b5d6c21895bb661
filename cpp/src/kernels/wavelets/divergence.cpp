// With scale b and shape a, both families have
//   J = g(1, 2) + g(2, 1) + (a₁ − a₂)(m₁ − m₂),  g(1, 2) = (b₁/b₂)^a₂ Γ(a₂/a₁ + o₁)/Γ(o₁) − o₁,
// where o = 1/a and m = 0 for the generalized Gaussian, and o = 1 and m = ln b − γ/a for Weibull.
// Every step treats the two sides alike, so J(1, 2) equals J(2, 1) to the last bit.
#include "kernels/wavelets/divergence.hpp"

#include "kernels/simd_math.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<double>;
constexpr int width = lanes<double>;
constexpr int at_once = width < 4 ? width : 4;
constexpr double euler = 0.577215664901532860607;
// Wildly different laws get about e³⁰⁰, which can still be summed and squared.
constexpr double max_exponent = 300;

// The first terms of a block: a, ln a, 1/a, ln b, o, ln Γ(o) and m.
enum Term : std::uint8_t { shape, log_shape, inverse, log_scale, offset, log_norm, mean_log };
static_assert(mean_log + 1 == shape_terms);

struct EveryLane {
  V operator[](Term term) const { return load(block + Index{term} * width); }
  const double* block;
};

struct OneLane {
  V operator[](Term term) const { return splat(first[Index{term} * width]); }
  const double* first;
};

// Γ(z) = exp(exponent) / divisor, by Stirling's series at z + 6. The error is under 1e-12.
template <class W>
struct Gamma {
  W exponent, divisor;
};

template <class W>
[[gnu::always_inline]] inline Gamma<W> gamma(W z) {
  const W ends = z * (z + 5), x = z + 6, r = 1 / x, r2 = r * r;
  const W series =
      1.0 / 12 +
      r2 * (-1.0 / 360 +
            r2 * (1.0 / 1260 + r2 * (-1.0 / 1680 + r2 * (1.0 / 1188 + r2 * (-691.0 / 360360)))));
  return {(x - 0.5) * log(x) + (r * series + (0.918938533204672741780 - x)),
          ends * (ends + 4) * (ends + 6)};
}

V log_gamma(V z) {
  const auto parts = gamma(z);
  return parts.exponent - log(parts.divisor);
}

// ln Γ(1 + eᵗ) for |t| up to `near`, interpolated at Chebyshev points, in rising powers. The error
// is under 1e-12.
constexpr double near = 1.5;
constexpr double near_series[] = {
    -4.18428136101684e-13, 0.422784335098527,     0.533859201003517,     0.325578788216329,
    0.125274139947616,     0.0337256507106141,    0.00685935523979862,   0.00117260786430496,
    0.000183179369012439,  2.25770631461834e-05,  1.53103378118518e-06,  2.74861631741465e-07,
    1.12528062242164e-07,  -5.08552504653654e-09, -7.16561961280666e-09, 8.17219324353105e-10,
    3.63805871436668e-10,  -4.60090392506516e-11};

// Several vectors as one, so that the compiler interleaves their long chains of dependent steps.
template <int Count>
union Bundle {
  V parts[Count];
  Vec<double, Count * width> whole;
};

// The shapes of every lane of a block, paired with those of a few lanes of another.
struct Pairs {
  // Calls body(i, from, to) for both directions of each pair, which are numbered 2j and 2j + 1.
  template <class Body>
  void each_way(const Body& body) const {
#pragma GCC unroll 4
    for (int j = 0; j < at_once; ++j) {
      body(2 * j, a, OneLane{b + j});
      body(2 * j + 1, OneLane{b + j}, a);
    }
  }

  // Writes g for any laws. Inlined, it would share products with the other path for some pairs
  // only, which would then round differently.
  [[gnu::flatten, gnu::noinline]] void any_terms(V* __restrict results) const {
    Bundle<2 * at_once> terms;
    each_way([&](int i, auto from, auto to) {
      terms.parts[i] = to[shape] * from[inverse] + from[offset];
    });
    const auto parts = gamma(terms.whole);
    terms.whole = parts.exponent;
    each_way([&](int i, auto from, auto to) {
      const V sum =
          to[shape] * (from[log_scale] - to[log_scale]) + (terms.parts[i] - from[log_norm]);
      terms.parts[i] = min(max(sum, splat(-max_exponent)), splat(max_exponent));
    });
    terms.whole = bounded_exp(terms.whole) / parts.divisor;
    each_way([&](int i, auto from, auto) { results[i] = terms.parts[i] - from[offset]; });
  }

  // Writes g for Weibull laws. Their shapes are nearly always close, and then both directions come
  // from the even and odd parts of one polynomial, at half the cost.
  [[gnu::flatten]] void weibull_terms(V* __restrict results) const {
    Bundle<at_once> gaps, even, odd;
    V widest{};
    for (int j = 0; j < at_once; ++j) {
      gaps.parts[j] = abs(a[log_shape] - OneLane{b + j}[log_shape]);
      widest = max(widest, gaps.parts[j]);
    }
    const auto square = gaps.whole * gaps.whole;
    even.whole = square * near_series[16] + near_series[14];
    odd.whole = square * near_series[17] + near_series[15];
#pragma GCC unroll 7
    for (int k = 12; k >= 0; k -= 2) {
      even.whole = even.whole * square + near_series[k];
      odd.whole = odd.whole * square + near_series[k + 1];
    }
    Bundle<2 * at_once> terms;
    each_way([&](int i, auto from, auto to) {
      const V log_gamma = (to[log_shape] - from[log_shape]) * odd.parts[i / 2] + even.parts[i / 2];
      terms.parts[i] = to[shape] * (from[log_scale] - to[log_scale]) + log_gamma;
    });
    terms.whole = bounded_exp(terms.whole) - 1;
    for (int i = 0; i < 2 * at_once; ++i) results[i] = terms.parts[i];
    if (largest(widest) <= near) return;
    any_terms(results);
    for (int i = 0; i < 2 * at_once; ++i) {
      results[i] = gaps.parts[i / 2] <= near ? terms.parts[i] : results[i];
    }
  }

  // Writes J for each pair.
  [[gnu::always_inline]] void divergences(Family family, V* __restrict results) const {
    V terms[2 * at_once];
    family == Family::ggd ? any_terms(terms) : weibull_terms(terms);
#pragma GCC unroll 4
    for (int j = 0; j < at_once; ++j) {
      const OneLane other{b + j};
      results[j] = (a[shape] - other[shape]) * (a[mean_log] - other[mean_log]) +
                   (terms[Index{2} * j] + terms[2 * j + 1]);
    }
  }

  EveryLane a;
  const double* b;
};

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
#pragma GCC unroll 9
    for (Index i = j; i < p; ++i) {
      V value = m[packed(i, j)];
#pragma GCC unroll 9
      for (Index k = 0; k < j; ++k) value -= m[packed(i, k)] * m[packed(j, k)];
      if (i == j) positive &= (value > 1e-150) & (value < 1e150);
      m[packed(i, j)] = i == j ? 1 / sqrt(value) : value * m[packed(j, j)];
    }
  }
  // L⁻¹, then L⁻ᵀL⁻¹.
#pragma GCC unroll 9
  for (Index i = 0; i < p; ++i) {
#pragma GCC unroll 9
    for (Index j = 0; j < i; ++j) {
      V value{};
#pragma GCC unroll 9
      for (Index k = j; k < i; ++k) value -= m[packed(i, k)] * m[packed(k, j)];
      m[packed(i, j)] = value * m[packed(i, i)];
    }
  }
#pragma GCC unroll 9
  for (Index i = 0; i < p; ++i) {
#pragma GCC unroll 9
    for (Index j = 0; j <= i; ++j) {
      V value{};
#pragma GCC unroll 9
      for (Index k = i; k < p; ++k) value += m[packed(k, i)] * m[packed(k, j)];
      m[packed(i, j)] = value;
    }
  }
  return positive;
}

bool prepare(Family family, Index p, const double* const* records, double* block) {
  V* terms = reinterpret_cast<V*>(block);
  terms[shape] = gather(records, p > 0 ? p * p : 1);
  terms[log_shape] = log(terms[shape]);
  terms[inverse] = 1 / terms[shape];
  if (family == Family::ggd) {
    terms[log_scale] = log(gather(records, 0));
    terms[offset] = terms[inverse];
    terms[log_norm] = log_gamma(terms[inverse]);
    terms[mean_log] = V{};
    return true;
  }
  terms[log_scale] = -log_gamma(1 + terms[inverse]);  // for a mean of 1
  terms[offset] = splat(1.0);
  terms[log_norm] = V{};
  terms[mean_log] = terms[log_scale] - euler * terms[inverse];

  V* covariance = terms + shape_terms;
  V* precision = covariance + packed(p, 0);
  for (Index i = 0; i < p; ++i) {
    // The next subband's records follow, and are prepared next.
    for (int lane = 0; lane < width; ++lane) __builtin_prefetch(records[lane] + (p + i) * p + i);
    for (Index j = 0; j <= i; ++j) {
      const V value = precision[packed(i, j)] = gather(records, i * p + j);
      // Halving the diagonal makes the dot product of two triangles half a trace.
      covariance[packed(i, j)] = i == j ? value / 2 : value;
    }
  }
  return sum(p == 9 ? invert<9>(precision, p) : invert<0>(precision, p)) == -width;
}

void add_pairs(Family family, Index p, const double* a, const double* b, const double* weights,
               double* sums) {
  // ½ tr(A⁻¹B + B⁻¹A) − p is ½ tr((A − B)(B⁻¹ − A⁻¹)), in which little cancels.
  V gaussian[width] = {};
  const Index size = packed(p, 0) * width;
  const double *ours = a + shape_terms * width, *theirs = b + shape_terms * width;
#pragma GCC unroll 3
  for (Index k = 0; k < size; k += width) {
    const V covariance = load(ours + k), precision = load(ours + size + k);
#pragma GCC unroll 8
    for (int j = 0; j < width; ++j) {
      gaussian[j] += (covariance - theirs[k + j]) * (theirs[size + k + j] - precision);
    }
  }
  for (Index first = 0; first < width; first += at_once) {
    V shapes[at_once];
    Pairs{{a}, b + first}.divergences(family, shapes);
    for (Index j = 0; j < at_once; ++j) {
      double* sum = sums + (first + j) * width;
      store(sum, load(sum) + weights[first + j] * max(gaussian[first + j] + shapes[j], V{}));
    }
  }
}

void sum_shapes(Family family, const double* blocks, Index count, const double* b, double* sums) {
  const V lane = make_vector<V>([](int i) { return static_cast<double>(i); });
  V totals[at_once] = {};
  for (Index first = 0; first < count; first += width) {
    V values[at_once];
    Pairs{{blocks + first * shape_terms}, b}.divergences(family, values);
    for (int j = 0; j < at_once; ++j)
      totals[j] += lane < static_cast<double>(count - first) ? values[j] : V{};
  }
  for (int j = 0; j < at_once; ++j) sums[j] = sum(totals[j]);
}

}  // namespace

const DivergenceKernels divergence{width, at_once, prepare, add_pairs, sum_shapes};

}  // namespace texgeo::TEXGEO_ISA
