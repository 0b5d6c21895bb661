// Counting pairs of levels.
#pragma once

#include "kernels/levels.hpp"
#include "texgeo/cooccurrence.hpp"

namespace texgeo {

/// The most pixels in a stretch, so that 16 bits can index and count them.
inline constexpr Index max_stretch = 32768;
/// Arrays of levels can be read this far past their end.
inline constexpr Index level_slack = 32;
/// Up to this many levels, two offsets can be counted at once.
inline constexpr int max_triple_levels = 32;

/// Consecutive pixels of an image, in row-major order: the second pixels of the pairs to count.
struct Stretch {
  const Image* image;
  Index first, count;
  int levels;
  const Level* values;
};

/// The pixels one offset before those of a stretch. Those outside the image may hold anything.
template <class Count>
struct Partners {
  Offset offset;
  const Level* values;
  Count* matrix;
};

template <class Count>
struct Counters {
  /// Adds the pairs of one offset to its matrix.
  void (*count_pairs)(const Stretch& stretch, const Partners<Count>& partners);
  /// Adds those of two offsets with one increment a pixel, by counting triples of levels and then
  /// summing out each partner. `table` holds (levels + 1)² × max_triple_levels zeros, and is left
  /// so.
  void (*count_triples)(const Stretch& stretch, const Partners<Count>* two, std::uint16_t* table);
};

struct PairKernels : Counters<std::uint32_t>, Counters<std::uint64_t> {};

TEXGEO_KERNELS(PairKernels, pair)

}  // namespace texgeo
