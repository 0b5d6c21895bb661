// The segmenter's loops over pixels. Values come in planes that are `step` apart.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// Rows and counts hold a multiple of this many pixels.
inline constexpr Index pixel_group = 64;

struct NetworkJob {
  const float* features;
  float* logits;
  Index count, step;
  /// As in PixelNetwork.
  const float *hidden, *output;
  Index feature_count, units, classes;
  /// Room for units × pixel_group values.
  float* scratch;
};

struct EdgeJob {
  const float *logits, *guide, *validity;
  float* results;
  /// Results are written for places `begin` to `end`, which are at least a vector apart.
  Index begin, end, stride, spacing, classes, step;
  float contrast;
};

struct PixelLabelKernels {
  /// Writes 3 planes: the Hessian's eigenvalues (Ixx + Iyy)/2 ± √((Ixx − Iyy)²/4 + Ixy²), and the
  /// gradient's length, from differences over `spacing` pixels.
  void (*curvatures)(const float* smooth, Index stride, Index spacing, Index rows, Index cols,
                     float* planes, Index step);
  void (*clamp)(float* values, Index count, float low, float high);
  /// Writes output · [max(hidden · [features, 1], 0), 1].
  void (*network)(const NetworkJob&);
  /// Adds weight · log(above + share · (below − above) + floor) to a row of logits.
  void (*add_cells)(const float* above, const float* below, float share, float weight, float floor,
                    Index count, float* logits);
  /// Writes the mean of the logits of 3×3 pixels that are `spacing` apart. A neighbour's weight is
  /// validity / (1 + (its step in the guide / contrast)²), and half that for the diagonal ones.
  void (*follow_edges)(const EdgeJob&);
  /// Writes the number of the first plane that holds the largest value.
  void (*likeliest)(const float* planes, Index classes, Index count, Index step,
                    std::int16_t* labels);
};

TEXGEO_KERNELS(PixelLabelKernels, pixel_label)

}  // namespace texgeo
