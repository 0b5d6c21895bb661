// Tallies of sliding windows.
//
// Every term is rounded to a grid on which all its sums are exact. A window's tallies therefore do
// not depend on the windows before it: nothing drifts, and tiles agree with the whole to the bit.
#pragma once

#include "kernels/greylevel/tallies.hpp"

namespace texgeo {

/// What one more pair adds to the information and to the squares, by the count before it. Three
/// tables of `size` entries follow one another: for pairs that count once in two cells, for those
/// that count twice in one, and for those left out.
struct Gains {
  double* values;  ///< 3 × size × 2
  Index size;      ///< a multiple of 8
};

/// The windows of one offset over a tile. The window of output (row, col) holds the pairs
/// (first[i], second[i]) at i = s · plane + (row + r) · stride + col + c, for s < window.slices,
/// r < window.rows and c < window.cols.
struct Windows {
  const Level *first, *second;
  int levels;
  Index plane, stride;  ///< multiples of 32, with at least 8 columns to spare
  Window window;
  Index rows, cols;  ///< of the output, whose rows are `cols` rounded up to 8 apart
  double area;       ///< the pixels of a whole window, which fix the grids
};

struct WindowScratch {
  double* columns;        ///< 6 × stride
  std::uint32_t* codes;   ///< 2 × window.slices × plane
  std::uint32_t* counts;  ///< (levels + 1)² + 1
  Index* lines;           ///< 2 × window.slices × window.rows
};

struct WindowKernels {
  void (*fill_gains)(double area, Gains gains);
  void (*tally)(const Windows& windows, const Needs& needs, Gains gains,
                const WindowScratch& scratch, Tallies out);
};

TEXGEO_KERNELS(WindowKernels, window)

}  // namespace texgeo
