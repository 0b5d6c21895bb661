// Loads and stores of floats that stop at the end of an array.
#pragma once

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

/// Lanes past `count` get 0.
inline Vec<float> load_some(const float* from, Index count) {
  return count >= lanes<float> ? load(from) : load_part(from, count, 0.F);
}

inline void store_some(float* to, Vec<float> value, Index count) {
  if (count >= lanes<float>) return store(to, value);
  for (int lane = 0; lane < count; ++lane) to[lane] = value[lane];
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
