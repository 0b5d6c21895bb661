// Tallies of small windows, one window to a lane.
//
// A small window fills few cells of a matrix. So each lane lists its pairs, runs or zones, and
// sorts the list: equal neighbours in it then show the cells' counts, whatever the levels are.
#pragma once

#include "kernels/greylevel/families.hpp"
#include "kernels/greylevel/pairs.hpp"

namespace texgeo {

/// Up to `level_slack` windows side by side. Pixel (s, r, c) of window k is
/// corner[s · plane + r · stride + c + k], which can be read for all k < level_slack.
struct WindowRow {
  const Level* corner;
  Index plane, stride;
  Window window;
  Index count;
  int levels;
  void* scratch;  ///< window_scratch bytes, aligned for the widest vector
};

/// The steps of one matrix. Each leads forward in memory, and stands for its opposite too.
struct Offsets {
  const Offset* values;
  Index count;
};

/// Eight lists of the widest vectors, and then two vectors for each level.
constexpr Index window_scratch(Index pixels, Index merged_directions, Index levels) {
  return 64 * (8 * (pixels * merged_directions + 32) + 2 * (levels + 1));
}

/// Each writes the tallies of window k as matrix k, in whole vectors.
struct WindowPairKernels {
  void (*pairs)(const WindowRow& row, Offsets offsets, const Needs& needs, Tallies out);
};

struct WindowListKernels {
  void (*runs)(const WindowRow& row, Offsets offsets, Tallies out);
  void (*zones)(const WindowRow& row, Offsets offsets, Tallies out);
  void (*dependences)(const WindowRow& row, Offsets offsets, int tolerance, Tallies out);
  void (*tones)(const WindowRow& row, Offsets offsets, Tallies out);
};

TEXGEO_KERNELS(WindowPairKernels, window_pair)
TEXGEO_KERNELS(WindowListKernels, window_list)

}  // namespace texgeo
