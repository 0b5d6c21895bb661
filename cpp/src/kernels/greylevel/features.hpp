// From tallies to Haralick features.
#pragma once

#include "kernels/greylevel/tallies.hpp"

namespace texgeo {

/// Sums of features over offsets. Row f of `values` belongs to feature f, and one more row counts
/// the offsets that had pairs. `stride` is a multiple of 8.
struct FeatureSums {
  const Feature* features;
  Index feature_count;
  double* values;
  Index stride;
};

struct FeatureKernels {
  /// Adds the features of `count` matrices, rounded up to whole vectors, one to each column.
  void (*add)(Tallies tallies, Index count, const FeatureSums& sums);
  /// Writes the means of `count` columns as records.
  void (*average)(const FeatureSums& sums, Index first, Index count, double* records);
};

TEXGEO_KERNELS(FeatureKernels, feature)

}  // namespace texgeo
