// The sums over a co-occurrence matrix from which every feature follows.
#pragma once

#include "kernels/levels.hpp"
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
  count
};
}  // namespace tally

/// The groups of tallies that some features need; the others are not computed.
struct Needs {
  bool moments, squares, cell_information, marginal_information, sum_information,
      difference_information;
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

/// A symmetric matrix that lists its cells in use, so that few pairs cost little at many levels.
/// The cell of levels x ≤ y is (y − x) << shift | x, and cell levels << shift takes pairs left out.
struct SparseMatrix {
  int levels, shift;
  std::uint32_t* counts;  ///< zero in all cells not listed
  std::uint32_t* used;    ///< room for one more than all that can be used
  Index size;
};

struct TallyKernels {
  /// Tallies a matrix into `out` as matrix 0. Returns false if a cell is negative or not finite.
  bool (*tally_dense)(const Image& matrix, const Needs& needs, double* scratch, Tallies out);
  /// Adds the pairs (levels[i], levels[i + step]) for each i of each run.
  void (*add_runs)(const Level* levels, Index step, const PairRun* runs, Index count,
                   SparseMatrix& matrix);
  /// Tallies a matrix into `out` as matrix 0, and empties it.
  void (*tally_sparse)(SparseMatrix& matrix, const Needs& needs, double* scratch, Tallies out);
};

TEXGEO_KERNELS(TallyKernels, tallying)

}  // namespace texgeo
