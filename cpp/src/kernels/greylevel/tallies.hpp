// The sums over a co-occurrence matrix from which every feature follows.
#pragma once

#include "kernels/greylevel/levels.hpp"
#include "texgeo/haralick.hpp"

namespace texgeo {

/// For a matrix with count c in row x and column y. An "information" is Σ c ln c over the cells
/// or over one of the four marginal histograms.
namespace tally {
enum Name : std::uint8_t {
  total,  // Σ c
  mean_x,
  mean_y,
  variance_x,
  variance_y,
  squared_difference,   // Σ c (x − y)²
  absolute_difference,  // Σ c |x − y|
  closeness,            // Σ c / (1 + (x − y)²)
  squares,              // Σ c²
  cell_information,
  x_information,
  y_information,
  sum_information,
  difference_information,
  haralick_count,
  // Only symmetric matrices have the others. N is the number of levels, and d is |x − y|.
  inverse_difference = haralick_count,  // Σ c / (1 + d)
  normalised_inverse_difference,        // Σ c / (1 + d / N)
  normalised_closeness,                 // Σ c / (1 + d² / N²)
  inverse_variance,                     // Σ c / d², off the diagonal
  largest_cell,
  sum_third,  // the central moments of x + y
  sum_fourth,
  maximal_correlation,
  count
};
}  // namespace tally

/// The groups of tallies that some features need; the others are not computed.
struct Needs {
  bool moments = false, squares = false, cell_information = false, marginal_information = false;
  bool sum_information = false, difference_information = false;
  bool inverses = false, largest_cell = false, higher_moments = false, maximal_correlation = false;
};

/// Tally t of matrix i is values[t · stride + i].
struct Tallies {
  double* values;
  Index stride;
};

/// Pairs whose first pixels are consecutive.
struct PairRun {
  Index first, count;
};

/// The doubles of scratch memory that tallying needs.
constexpr Index tally_scratch(Index levels) { return 7 * (levels + 16) + 2048; }

/// Half of a symmetric matrix. Cell (y − x) · stride + x counts the pairs of levels x ≤ y, and cell
/// levels · stride those left out. The first pairs are also listed, so that few pairs cost little
/// at many levels.
struct FoldedMatrix {
  Index levels, stride;  ///< the stride is a multiple of 8
  std::uint32_t* counts;
  std::uint32_t* listed;  ///< x + 2¹⁶ (y − x) of each pair, unless there are more than `room`
  Index room, pairs;
  Index scale_levels;  ///< N of the normalised tallies, which may be less than `levels`
};

struct TallyKernels {
  /// Tallies a matrix into `out` as matrix 0. Returns false if a cell is negative or not finite.
  bool (*tally_dense)(const Image& matrix, const Needs& needs, double* scratch, Tallies out);
  /// Adds the pairs (levels[i], levels[i + step]) for each i of each run.
  void (*add_runs)(const Level* levels, Index step, const PairRun* runs, Index count,
                   FoldedMatrix& matrix);
  /// Tallies a matrix into `out` as matrix 0, and empties it.
  void (*tally_folded)(FoldedMatrix& matrix, const Needs& needs, double* scratch, Tallies out);
};

TEXGEO_KERNELS(TallyKernels, tallying)

}  // namespace texgeo
