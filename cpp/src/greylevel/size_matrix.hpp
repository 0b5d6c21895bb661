// The matrix of levels and sizes that runs, zones and dependences fill.
#pragma once

#include <span>
#include <vector>

#include "kernels/greylevel/neighbours.hpp"
#include "kernels/greylevel/tallies.hpp"

namespace texgeo {

/// Small sizes are counted in a table, and the rare large ones are listed.
class SizeMatrix {
 public:
  /// Empties the matrix. Sizes under `tabled` go to the table, which grows as they come.
  void reset(Index levels, Index tabled);

  void add(Index level, Index size) {
    if (size < rows_) [[likely]] {
      ++table_[size * levels_ + level];
    } else {
      add_large(level, size);
    }
  }

  /// Adds the codes that the neighbour kernels list.
  void add(const std::uint32_t* codes, Index count);
  void add(const SizeMatrix& other);

  /// Counts as runs of length 1 all that the other runs leave of times × histogram[level] pixels.
  void add_single_runs(std::span<const double> histogram, Index times);

  /// Writes the tallies as matrix 0.
  void tally(double pixels, Tallies out);

 private:
  void grow(Index rows);
  void add_large(Index level, Index size);

  Index levels_ = 0, rows_ = 0, tabled_ = 0;
  std::vector<std::uint32_t> table_;   // a row for each size
  std::vector<std::uint64_t> listed_;  // codes
};

}  // namespace texgeo
