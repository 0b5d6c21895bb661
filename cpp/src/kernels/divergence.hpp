// Jeffrey divergences of one subband, between blocks of signatures that fill a vector's lanes.
//
// A block holds terms that depend on one signature only, each for all lanes: those of the shape,
// then for SIRV the packed lower triangles of the covariance and of its inverse.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/signatures.hpp"

namespace texgeo {

inline constexpr Index shape_terms = 6;
inline constexpr Index max_block_lanes = 8;

struct DivergenceKernels {
  Index lanes;
  /// Fills a block from one record for each lane. With p = 0 it writes only the shape terms, from
  /// records of (scale, shape). Returns false if a covariance is not positive definite.
  bool (*prepare)(Family family, Index p, const double* const* records, double* block);
  /// Adds to sums[j][lane] the divergence between that lane of `a` and lane j < count of `b`.
  void (*add_pairs)(Family family, Index p, const double* a, const double* b, Index count,
                    double* sums);
  /// The summed divergence of the shapes of `count` signatures from lane j of `b`, for each
  /// j < candidates. `blocks` hold shape terms only.
  void (*sum_shapes)(const double* blocks, Index count, const double* b, Index candidates,
                     double* sums);
};

TEXGEO_KERNELS(DivergenceKernels, divergence)

}  // namespace texgeo
