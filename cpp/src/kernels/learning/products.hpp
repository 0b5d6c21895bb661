// Rows of one matrix against a panel of columns of another.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// The most columns in a panel.
inline constexpr Index panel_width = 64;

struct ProductJob {
  /// rows × depth, contiguous.
  const float* a;
  /// depth × cols and rows × cols, both with rows `stride` apart.
  const float* b;
  float* results;
  Index rows, depth, cols, stride;
  /// Room for depth × panel_width values.
  float* scratch;
};

struct ProductKernels {
  void (*multiply)(const ProductJob&);
  void (*laplace)(const ProductJob&);
  /// Replaces `classes` planes of `count` logits, `step` apart, by probabilities.
  void (*softmax)(float* planes, Index classes, Index count, Index step);
};

TEXGEO_KERNELS(ProductKernels, product)

}  // namespace texgeo
