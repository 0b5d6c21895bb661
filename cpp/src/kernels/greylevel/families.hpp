// The tallies and features of the families other than co-occurrence.
#pragma once

#include "kernels/greylevel/tallies.hpp"

namespace texgeo {

/// Runs, zones and dependences all give a matrix with count c at level i and size j, both from 1.
/// A size is a run's length, a zone's pixels or distance, or a pixel's dependence.
namespace size_tally {
enum Name : std::uint8_t {
  total,       // Σ c
  small,       // Σ c / j²
  large,       // Σ c j²
  low,         // Σ c / i²
  high,        // Σ c i²
  small_low,   // Σ c / (i² j²)
  small_high,  // Σ c i² / j²
  large_low,   // Σ c j² / i²
  large_high,  // Σ c i² j²
  level_variance,
  size_variance,
  level_squares,  // Σᵢ (Σⱼ c)²
  size_squares,   // Σⱼ (Σᵢ c)²
  squares,        // Σ c²
  information,    // Σ c ln c
  pixels,         // those that the counted things cover
  count
};
}  // namespace size_tally

/// In IBSI's order. The first eight are the tallies from `small` on, divided by the total.
enum class SizeFeature : std::uint8_t {
  level_nonuniformity = 8,
  normalised_level_nonuniformity,
  size_nonuniformity,
  normalised_size_nonuniformity,
  percentage,
  level_variance,
  size_variance,
  entropy,
  energy
};

/// The features of neighbourhood tone differences are their own tallies.
namespace tone {
enum Name : std::uint8_t { total, coarseness, contrast, busyness, complexity, strength, count };
}  // namespace tone

/// The occupied cells of a matrix of levels and sizes. Each array can be read a vector past
/// `count`.
struct Cells {
  const double *levels, *sizes, *counts;
  Index count;
};

/// A level from 1, its pixels that have neighbours, and Σ |level − mean of the neighbours| over
/// them.
template <class T>
struct Tone {
  T level, count, difference;
};

/// Values with weights. NaN is left out, and null weights are all 1.
struct Samples {
  const double *values, *weights;
  Index count;
};

/// The points about which a distribution is summed. "Inner" values lie from `low` to `high`.
struct Centres {
  double mean, median, low, high, inner_mean;
};

namespace sample_sum {
enum Name : std::uint8_t {
  first,  // Σ w (x − mean), then its powers
  second,
  third,
  fourth,
  absolute,        // Σ w |x − mean|
  from_median,     // Σ w |x − median|
  squares,         // Σ w x²
  inner_weight,    // Σ w over the inner values
  inner_first,     // Σ w (x − inner_mean) over them
  inner_absolute,  // Σ w |x − inner_mean| over them
  count
};
}  // namespace sample_sum

/// Each writes the tallies of one matrix.
struct FamilyKernels {
  /// All but `pixels` and the squares of the marginals.
  void (*tally_cells)(const Cells& cells, Tallies out);
  /// The tones are the occupied ones, in rising order. `scratch` has 24 doubles for each.
  void (*tally_tones)(const Tone<double>* tones, Index count, double* scratch, Tallies out);
  /// Writes sample_sum::count sums.
  void (*sum_samples)(const Samples& samples, const Centres& centres, double* sums);
};

TEXGEO_KERNELS(FamilyKernels, family)

}  // namespace texgeo
