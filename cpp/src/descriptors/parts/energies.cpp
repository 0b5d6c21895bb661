// The distribution over cells of the values that no turn changes: its bulk, and its tails.
#include <array>
#include <cmath>

#include "descriptors/parts/parts.hpp"

namespace texgeo {
namespace {

constexpr double ridge = 3e-3;

}  // namespace

// The region covariance of Tuzel, Porikli and Meer, of a level's invariants and the first four of
// the next level.
void add_energies(Pyramids& pyramids, Descriptor& out) {
  constexpr Index context = 4, p = invariant_count + context;
  for (Index l = 0; l < pyramid_levels; ++l) {
    PyramidLevel& level = pyramids.grey[l];
    const CellPlanes& own = level.invariants();
    const CellPlanes planes(p + 1, own.rows, own.cols);
    std::copy(own[0], own[invariant_count], planes[0]);
    for (Index c = 0; c < context; ++c) {
      pyramids.grey[l + 1].invariants().spread(c, Pyramid::shift(l, l + 1), planes,
                                               planes[invariant_count + c]);
    }
    std::copy_n(level.marks(), own.step, planes[p]);
    const PlaneMoments moments(planes);
    for (Index c = 0; c < invariant_count; ++c) {
      if (c != brightness) out.add(moments.mean(c));
    }
    // Coherences vary half as much as logarithms.
    const auto weight = [](Index c) { return c > brightness && c < invariant_count ? 2 : 1; };
    out.add_logarithm(p, ridge, [&](Index i, Index j) {
      return weight(i) * weight(j) * moments.covariance(i, j);
    });
  }
}

// The mean logarithms as contrasts, from which the overall strength of a level cancels, and how
// they change from one level to the next.
void add_ratios(Pyramids& pyramids, Descriptor& out) {
  std::array<double, invariant_count - 1> finer{};
  for (Index l = 0; l < pyramid_levels; ++l) {
    PyramidLevel& level = pyramids.grey[l];
    std::array<double, invariant_count> m{};
    for (Index c = 0; c < invariant_count; ++c) m[c] = level.mean(level.invariants()[c]);
    const double blobs = m[dark_blobs] + m[bright_blobs];
    const double contours = m[concave_contours] + m[convex_contours];
    const double saddles = m[anisotropy] + m[convergence];
    const double blob_sign = m[dark_blobs] - m[bright_blobs];
    const double contour_sign = m[concave_contours] - m[convex_contours];
    const std::array ratios{(m[gradient_length] + blobs + contours + saddles) / 7,
                            m[gradient_length] - (blobs + contours + saddles) / 6,
                            blob_sign + contour_sign,
                            blob_sign - contour_sign,
                            blobs - contours,
                            saddles - (blobs + contours) / 2,
                            m[anisotropy] - m[convergence],
                            2 * m[edge_coherence],
                            2 * m[line_coherence],
                            2 * m[grid_coherence],
                            2 * m[ridge_coherence]};
    for (std::size_t k = 0; k < ratios.size(); ++k) {
      out.add(ratios[k]);
      if (l > 0) out.add(ratios[k] - finer[k]);
    }
    finer = ratios;
  }
}

// The extremes, the skewness and the peakedness of each map, which rare local events change.
void add_tails(Pyramids& pyramids, Descriptor& out) {
  for (Index l = 0; l < pyramid_levels; ++l) {
    PyramidLevel& level = pyramids.grey[l];
    const CellPlanes& maps = level.invariants();
    const double count = pyramid_kernels().dot(level.marks(), level.marks(), maps.step);
    for (const Index c : std::initializer_list<Index>{gradient_length, dark_blobs, bright_blobs,
                                                      anisotropy, line_coherence, brightness}) {
      const TailSums sums = pyramid_kernels().tails(
          maps[c], level.marks(), static_cast<float>(level.mean(maps[c])), maps.step);
      const double deviation = std::sqrt(sums.squares / count + ridge);
      out.add(std::asinh(sums.low));
      out.add(std::asinh(sums.high));
      out.add(std::asinh(sums.cubes / count / (deviation * deviation * deviation)));
      out.add(sums.absolute / count / deviation);
    }
  }
}

}  // namespace texgeo
