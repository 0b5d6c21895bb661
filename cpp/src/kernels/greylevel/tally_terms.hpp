// Terms that matrices and sliding windows share. For kernel sources only.
#pragma once

#include "kernels/greylevel/level_vectors.hpp"
#include "kernels/simd_math.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using Doubles = Vec<double>;
constexpr int width = lanes<double>;

template <class V>
inline V closeness(V difference) {
  return 1.0 / (1.0 + difference * difference);
}

/// IBSI's other weights of a difference of levels, for the tallies from inverse_difference on.
struct Inverses {
  Inverses(Doubles difference, double levels)
      : weights{1 / (1 + difference), levels / (levels + difference),
                levels * levels / (levels * levels + difference * difference),
                difference > 0 ? 1 / (difference * difference) : Doubles{}} {}

  static constexpr int count = 4;
  Doubles weights[count];
};

/// Loads 16- or 32-bit integers as doubles.
template <class Code>
inline Doubles widen(const Code* from) {
  if constexpr (std::is_same_v<Code, Level>) {
    return load_levels<double>(from);
  } else {
    return __builtin_convertvector((load<Code, width>(from)), Doubles);
  }
}

inline Doubles information(Doubles count) { return count * log(count); }

/// Rounds to a multiple of the last place of `anchor`, which is far larger than x.
template <class V>
inline V round_to(V x, double anchor) {
  return (x + anchor) - anchor;
}

/// From Σ c (x − m) and Σ c (x − m)². With m the level nearest to the mean little cancels, and a
/// single level gives exactly 0.
template <class V>
inline V variance(V first, V second, V total) {
  return (second - first * first / total) / total;
}

/// From Σ c x and Σ c x² of whole numbers, which move to the nearest level exactly.
inline Doubles variance_of_levels(Doubles sum, Doubles squares, Doubles total) {
  const Doubles origin = round_to(sum / total, rounder<double>), first = sum - total * origin;
  return variance(first, squares - origin * (sum + first), total);
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
