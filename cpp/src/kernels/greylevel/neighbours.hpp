// Compares the pixels of a region with their neighbours, a vector of pixels at a time.
#pragma once

#include "kernels/greylevel/pairs.hpp"

namespace texgeo {

/// Stretches of `level_slack` levels each, from levels + firsts[k]. All that is not in the region
/// is `outside`, as far as any step reaches.
struct Blocks {
  const Level* levels;
  const std::uint32_t* firsts;
  Index count;
};

/// A run is followed up to this many steps past its end.
inline constexpr Index run_overshoot = 4;

/// The distances in memory to some neighbours.
struct Steps {
  const Index* values;
  Index count;
};

/// A level and a size are listed as one code: size · 2¹² + level.
inline constexpr unsigned level_bits = 12;

/// The neighbours that precede a pixel in memory, 13 at most. Bit m of touching[k] is set if
/// neighbours k and m are adjacent.
struct Precursors {
  Steps steps;
  const std::uint32_t* touching;
};

/// Lists have room for all the blocks' pixels, and the functions return their length.
struct NeighbourKernels {
  /// Lists the runs of two or more pixels that start in the blocks.
  Index (*list_runs)(const Blocks& blocks, Index step, std::uint32_t* codes);
  /// Lists each pixel with its dependence: 1 + its neighbours within `tolerance` of its level.
  Index (*list_dependences)(const Blocks& blocks, Steps steps, int tolerance, std::uint32_t* codes);
  /// Adds a count and a tone difference to table[8 · level + 2 · copy], for one of four copies.
  /// Pixels that have no neighbour or are outside go to row `levels`.
  void (*add_tones)(const Blocks& blocks, Steps steps, int levels, double* table);
  /// Starts a forest of zones: gives each pixel a size of 1, and as its parent a precursor of its
  /// level, or else itself. Lists the pixels that join further trees, with a bit for each
  /// precursor that stands for one.
  Index (*link)(const Blocks& blocks, const Precursors& precursors, std::uint32_t* parents,
                std::uint32_t* sizes, std::uint32_t* joints, std::uint32_t* joined);
};

TEXGEO_KERNELS(NeighbourKernels, neighbour)

}  // namespace texgeo
