// Jeffrey divergences of one subband, between blocks of signatures that fill a vector's lanes.
//
// A block holds terms that depend on one signature only, each for all lanes: those of the shape,
// then for SIRV the packed lower triangles of the covariance and of its inverse.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/signatures.hpp"

namespace texgeo {

inline constexpr Index shape_terms = 7;
inline constexpr Index max_block_lanes = 8;

struct DivergenceKernels {
  Index lanes, candidates;
  /// Fills a block from one record for each lane. With p = 0 it writes only the shape terms, from
  /// records of (scale, shape). Returns false if a covariance is not positive definite.
  bool (*prepare)(Family family, Index p, const double* const* records, double* block);
  /// Adds to sums[j][lane] weights[j] times the divergence between that lane of `a` and lane j of
  /// `b`.
  void (*add_pairs)(Family family, Index p, const double* a, const double* b, const double* weights,
                    double* sums);
  /// The summed divergence of the shapes of `count` signatures from each of the first
  /// `candidates` lanes of `b`. The blocks of both hold shape terms only.
  void (*sum_shapes)(Family family, const double* blocks, Index count, const double* b,
                     double* sums);
};

TEXGEO_KERNELS(DivergenceKernels, divergence)

}  // namespace texgeo
