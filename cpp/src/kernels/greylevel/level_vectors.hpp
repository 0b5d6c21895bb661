// Vectors of grey levels. For kernel sources only.
#pragma once

#include "kernels/greylevel/levels.hpp"
#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

/// 0, 1, 2, …
template <class V>
inline V lane_numbers() {
  V numbers{};
#pragma GCC unroll 32
  for (int lane = 0; lane < lanes_of<V>; ++lane) numbers[lane] = static_cast<Lane<V>>(lane);
  return numbers;
}

/// Loads levels into the lanes of any type that holds them.
template <class T>
inline Vec<T> load_levels(const Level* from) {
  if constexpr (std::is_same_v<T, Level>) return load(from);
  // GCC makes one instruction of this loop, and several of __builtin_convertvector.
  std::int32_t wide[lanes<T>];
  for (int lane = 0; lane < lanes<T>; ++lane) wide[lane] = from[lane];
  return __builtin_convertvector((load<std::int32_t, lanes<T>>(wide)), Vec<T>);
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
