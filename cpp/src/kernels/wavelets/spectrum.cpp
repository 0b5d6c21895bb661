// One-sided Jacobi, with one matrix in each lane. Rotating the columns of a Cholesky factor until
// they are orthogonal leaves the eigenvectors times the roots of the eigenvalues. A lane that has
// converged gets exact identity rotations, so its result does not depend on its neighbours.
#include "kernels/wavelets/spectrum.hpp"

#include "kernels/simd_math.hpp"
#include "texgeo/fits.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<double>;
constexpr int width = lanes<double>;
constexpr int max_sweeps = 30;

inline V dot(const V* a, const V* b, Index p) {
  V total = a[0] * b[0];
#pragma GCC unroll 9
  for (Index k = 1; k < p; ++k) total += a[k] * b[k];
  return total;
}

// m ← W m W
inline void whiten(V* m, V* spare, const V* w, Index p) {
  for (int side = 0; side < 2; ++side) {
    const V* from = side == 0 ? m : spare;
    V* to = side == 0 ? spare : m;
    for (Index i = 0; i < p; ++i) {
      for (Index j = side == 0 ? 0 : i; j < p; ++j) {
        V total{};
#pragma GCC unroll 9
        for (Index k = 0; k < p; ++k) total += from[j * p + k] * w[i * p + k];
        to[i * p + j] = total;
      }
    }
  }
}

// Replaces the upper triangle by the rows g with m = Σ g gᵀ. Rounding may leave a pivot slightly
// negative, which is raised; returns which lanes needed no more than that.
inline Bits<V> factorize(V* m, Index p) {
  V trace{};
  for (Index i = 0; i < p; ++i) trace += m[i * p + i];
  auto valid = (trace > 1e-100) & (trace < 1e100);
  for (Index i = 0; i < p; ++i) {
    V* row = m + i * p;
    valid &= row[i] > -1e-6 * trace;
    const auto regular = row[i] > 1e-24 * trace;
    const V root = sqrt(regular ? row[i] : 1e-24 * trace), factor = regular ? 1 / root : V{};
    for (Index j = 0; j < p; ++j) row[j] = j > i ? row[j] * factor : j == i ? root : V{};
    for (Index r = i + 1; r < p; ++r) {
      for (Index j = r; j < p; ++j) m[r * p + j] -= row[r] * row[j];
    }
  }
  return valid;
}

// Rotates the rows until the cosine between any two is under the tolerance. The pairs with one sum
// modulo p are disjoint, so their slow square roots overlap.
inline void orthogonalize(V* m, V* norms, Index p, double tolerance) {
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    for (Index i = 0; i < p; ++i) norms[i] = dot(m + i * p, m + i * p, p);
    bool rotated = false;
    for (Index round = 0; round < p; ++round) {
      struct Rotation {
        V cosine, sine;
        Index i, j;
      } rotations[max_dimension / 2];
      Index count = 0;
      for (Index i = 0; i < p; ++i) {
        const Index j = round - i + (round < i ? p : 0);
        if (j <= i) continue;
        const V product = dot(m + i * p, m + j * p, p);
        const auto active = product * product > tolerance * tolerance * norms[i] * norms[j];
        if (sum(active) == 0) continue;
        const V gap = (norms[j] - norms[i]) / 2, root = sqrt(gap * gap + product * product);
        const V tangent = active ? product / (gap + (gap < 0 ? -root : root)) : V{};
        const V cosine = 1 / sqrt(1 + tangent * tangent);
        norms[i] -= tangent * product;
        norms[j] += tangent * product;
        rotations[count++] = {cosine, cosine * tangent, i, j};
      }
      for (Index r = 0; r < count; ++r) {
        const auto [cosine, sine, i, j] = rotations[r];
#pragma GCC unroll 9
        for (Index k = 0; k < p; ++k) {
          const V a = m[i * p + k], b = m[j * p + k];
          m[i * p + k] = cosine * a - sine * b;
          m[j * p + k] = sine * a + cosine * b;
        }
      }
      rotated |= count > 0;
    }
    if (!rotated) return;
  }
}

template <int Fixed>
bool apply_with(const SpectralJob& job, double* scratch) {
  const Index p = Fixed > 0 ? Fixed : job.p;
  V* m = reinterpret_cast<V*>(scratch);
  V* spare = m + p * p;
  for (Index first = 0; first < job.count; first += width) {
    const Index count = min<Index>(width, job.count - first);
    const auto read = [&](V* to, const auto& matrix) {
      const double* records[width];
      for (Index lane = 0; lane < width; ++lane)
        records[lane] = matrix(first + min(lane, count - 1));
      for (Index i = 0; i < p; ++i) {
        for (Index j = 0; j <= i; ++j) to[i * p + j] = to[j * p + i] = gather(records, i * p + j);
      }
    };
    read(m, [&](Index i) { return job.matrices + i * job.step; });
    if (job.whitenings != nullptr) {
      read(spare + p * p, [&](Index i) { return job.whitenings[i]; });
      whiten(m, spare, spare + p * p, p);
    }
    if (sum(factorize(m, p)) != -width) return false;
    orthogonalize(m, spare, p, job.tolerance);

    for (Index k = 0; k < p; ++k) {
      const V eigenvalue = dot(m + k * p, m + k * p, p);
      const V value = job.function == SpectralFunction::log    ? log(eigenvalue)
                      : job.function == SpectralFunction::sqrt ? sqrt(eigenvalue)
                                                               : 1 / sqrt(eigenvalue);
      const V weight = value / eigenvalue;
      for (Index i = 0; i < p; ++i) spare[k * p + i] = m[k * p + i] * weight;
    }
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j <= i; ++j) {
        V total{};
#pragma GCC unroll 9
        for (Index k = 0; k < p; ++k) total += spare[k * p + i] * m[k * p + j];
        for (Index lane = 0; lane < count; ++lane) {
          double* result = job.results + (first + lane) * p * p;
          result[i * p + j] = result[j * p + i] = total[lane];
        }
      }
    }
  }
  return true;
}

bool apply(const SpectralJob& job, double* scratch) {
  return job.p == 9 ? apply_with<9>(job, scratch) : apply_with<0>(job, scratch);
}

}  // namespace

const SpectrumKernels spectrum{apply};

}  // namespace texgeo::TEXGEO_ISA
