// From tallies to features, for every family.
#pragma once

#include "kernels/greylevel/families.hpp"

namespace texgeo {

/// What IBSI adds to the features of `haralick`, whose codes these continue. Its levels count
/// from 1.
enum class SymmetricFeature : std::uint8_t {
  joint_average = feature_count,
  sum_average,
  autocorrelation,
  inverse_difference,
  normalised_inverse_difference,
  normalised_homogeneity,
  inverse_variance,
  joint_maximum,
  cluster_shade,
  cluster_prominence,
  maximal_correlation
};

/// What the code of a feature is. Tally 0 is the total of a matrix in every family.
enum class Formulas : std::uint8_t {
  pairs,  ///< a Feature or a SymmetricFeature
  sizes,  ///< a SizeFeature
  stored  ///< the tally that holds it
};

/// Sums of features over matrices. Row f of `values` belongs to codes[f], and one more row counts
/// the matrices that were not empty. `stride` is a multiple of 8.
struct FeatureSums {
  Formulas formulas;
  const std::uint8_t* codes;
  Index feature_count;
  bool entropies;  ///< whether any feature is made of entropies
  double* values;
  Index stride;
};

/// Feature f of record i is values[i · stride + columns[f]].
struct Records {
  double* values;
  Index stride;
  const Index* columns;
};

struct FeatureKernels {
  /// Adds the features of `count` matrices, rounded up to whole vectors, one to each column.
  void (*add)(Tallies tallies, Index count, const FeatureSums& sums);
  /// Writes the means of `count` columns as records.
  void (*average)(const FeatureSums& sums, Index first, Index count, const Records& records);
};

TEXGEO_KERNELS(FeatureKernels, feature)

}  // namespace texgeo
