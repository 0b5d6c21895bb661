// Counting pairs of levels.
//
// A processor makes about one increment in memory a cycle, which bounds these kernels. They know
// nothing of rows: pair i is (firsts[i], seconds[i]), and it counts unless a level is left out.
#pragma once

#include "kernels/greylevel/levels.hpp"

namespace texgeo {

/// The most pairs in one call, so that 16 bits can count them.
inline constexpr Index max_stretch = 32768;
/// The levels in the widest vector. Arrays of levels can be read this far past their end.
inline constexpr Index level_slack = 32;
/// Up to this many levels, two offsets can be counted at once.
inline constexpr int max_triple_levels = 32;

/// The second pixels of some pairs. `count` is a multiple of level_slack.
struct Stretch {
  const Level* seconds;
  Index count;
  int levels;
};

/// The first pixels of the pairs of one offset, and where they are counted.
template <class Count>
struct Partners {
  const Level* firsts;
  Count* matrix;
};

/// Counts of (first, other first, second) for one number of levels, all zero at first. Two offsets
/// count in the low half of a cell and two more in the high half. The cells run on modulo 2³² from
/// call to call, since clearing them would cost more than summing them.
struct alignas(64) Triples {
  static constexpr Index width = max_triple_levels, side = width + 1, planes = side + 1;
  std::uint32_t cells[planes * side * width];
  std::uint32_t sums[2][planes * width];  ///< over the other first, after the last call
};

template <class Count>
struct Counters {
  /// Adds the pairs of one offset to its matrix.
  void (*count_pairs)(const Stretch& stretch, const Partners<Count>& partners);
  /// Adds those of 2 or 4 offsets with one increment for two pairs, by counting triples of levels
  /// and then summing out each partner.
  void (*count_triples)(const Stretch& stretch, const Partners<Count>* partners, int count,
                        Triples& triples);
};

struct PairKernels : Counters<std::uint32_t>, Counters<std::uint64_t> {};

TEXGEO_KERNELS(PairKernels, pair)

}  // namespace texgeo
