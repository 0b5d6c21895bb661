// The loops of the anomaly map.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// The most values in a vector of NearestJob.
inline constexpr Index max_depth = 32;

struct NearestJob {
  /// `depth` planes of `count` values, `step` apart.
  const float* vectors;
  Index depth, count, step;
  /// depth, and depth × depth.
  const float *mean, *whitening;
  /// The least value of x − mean.
  float floor;
  /// prototype_count × depth, and minus half the squared length of each.
  const float *prototypes, *offsets;
  Index prototype_count;
  float* distances;
};

struct SurfaceKernels {
  /// Replaces each value by log(value / light + floor). NaN stays.
  void (*relative_log)(float* values, const float* light, Index count, float floor);
  /// Writes weight · d / √(|d| + 0.02), where d = median(a, v, b) − v for each value v and those
  /// `across` before and after it. Rows of all arrays are `stride` apart, and `cols` is at
  /// least 16.
  void (*valleys)(const float* values, const float* weights, Index stride, Index across, Index rows,
                  Index cols, float* depths);
  /// Writes the greatest and the least of each 4×4 cell, by rows. `cols` is a multiple of 16.
  void (*cell_extremes)(const float* values, Index rows, Index cols, float* greatest, float* least);
  /// Writes min over prototypes p of ‖whitening · max(x − mean, floor) − p‖, or NaN if x holds one.
  void (*nearest)(const NearestJob&);
};

TEXGEO_KERNELS(SurfaceKernels, surface)

}  // namespace texgeo
