// Vectors of grey levels. For kernel sources only.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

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
  // GCC would convert to doubles in two halves, and join them.
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<T, double>) {
    return _mm512_maskz_cvtepi32_pd(0xFF, _mm256_cvtepu16_epi32((__m128i)load<Level, 8>(from)));
  }
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<T, double>) {
    return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_loadu_si64(from)));
  }
#endif
  // GCC makes one instruction of this loop, and several of __builtin_convertvector.
  std::int32_t wide[lanes<T>];
  for (int lane = 0; lane < lanes<T>; ++lane) wide[lane] = from[lane];
  return __builtin_convertvector((load<std::int32_t, lanes<T>>(wide)), Vec<T>);
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
