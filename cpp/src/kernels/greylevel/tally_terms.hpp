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

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
