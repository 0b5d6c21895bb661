// What the geometric functions share: checks, and calls of the kernels that throw on bad matrices.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/wavelets/divergence.hpp"
#include "kernels/wavelets/spectrum.hpp"

namespace texgeo {

/// The shapes that a signature may have, far wider than those that the fits give.
inline constexpr double least_valid_shape = 0.01;
inline constexpr double most_valid_shape = 1000;

/// Refuses a malformed layout, and scales or shapes out of bounds.
void check_signatures(SignatureView signatures);

void check_comparable(const Layout& a, const Layout& b);

/// Refuses a covariance that was found not to be positive definite.
void require_positive(bool positive);

/// The size of the covariance, or 0 for a family without one.
inline Index matrix_side(const Layout& layout) {
  return layout.family == Family::sirv ? layout.dimension : 0;
}

/// The number of doubles in the block of one subband.
inline Index block_size(const Layout& layout) {
  const Index p = matrix_side(layout);
  return (shape_terms + p * (p + 1)) * divergence_kernels().lanes;
}

/// Fills a block from record(i) for i under `count`, as far as there are lanes. Spare lanes repeat
/// the last record.
template <class Record>
void prepare_block(Family family, Index p, Index count, const Record& record, double* block) {
  std::array<const double*, max_block_lanes> records{};
  for (Index i = 0; i < max_block_lanes; ++i) records[i] = record(std::min(i, count - 1));
  require_positive(divergence_kernels().prepare(family, p, records.data(), block));
}

void apply_spectral(const SpectralJob& job);

}  // namespace texgeo
