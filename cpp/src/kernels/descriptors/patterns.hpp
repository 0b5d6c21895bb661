// Counting the binary patterns of some rows.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// A point between four pixels, which are given as offsets from the centre.
struct Neighbor {
  Index offsets[4];
  float weights[4];
};

struct PatternJob {
  /// The first centre. A vector may start at any pixel that is read.
  const float* centres;
  Index stride, rows, cols;
  const Neighbor* neighbors;
  Index points;
  /// A neighbour darker by no more than this counts as equal.
  float tie;
};

struct PatternKernels {
  /// Adds to points + 2 counts.
  void (*count)(const PatternJob& job, Index* counts);
};

TEXGEO_KERNELS(PatternKernels, pattern)

}  // namespace texgeo
