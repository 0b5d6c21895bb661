// Tests and selections across the lanes of a vector. For kernel sources only.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

/// Whether any lane of a full vector is not zero.
template <class V>
inline bool any(V value) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask((__m512i)value, (__m512i)value) != 0;
#elif defined(__AVX2__)
  return _mm256_testz_si256((__m256i)value, (__m256i)value) == 0;
#else
  const auto halves = (Vec<std::uint64_t>)value;
  return (halves[0] | halves[1]) != 0;
#endif
}

/// Writes the lanes of `values` where `kept` is not zero one after another, and returns how many
/// they are. It may write a whole vector.
inline Index compress(Vec<std::uint32_t> values, Vec<std::uint32_t> kept, std::uint32_t* out) {
#if defined(__AVX512F__)
  const __mmask16 mask = _mm512_test_epi32_mask((__m512i)kept, (__m512i)kept);
  _mm512_storeu_si512(out, _mm512_mask_compress_epi32((__m512i)values, mask, (__m512i)values));
  return __builtin_popcount(mask);
#elif defined(__AVX2__)
  // For each mask, the numbers of its set bits, one to a byte.
  static constexpr struct Orders {
    std::uint64_t of[256]{};
    constexpr Orders() {
      for (unsigned mask = 1; mask < 256; ++mask) {
        of[mask] = of[mask & (mask - 1)] << 8U | __builtin_ctz(mask);
      }
    }
  } orders;
  const int mask = _mm256_movemask_ps((__m256)(kept != 0));
  const __m256i order =
      _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<long long>(orders.of[mask])));
  store(out, (Vec<std::uint32_t>)_mm256_permutevar8x32_epi32((__m256i)values, order));
  return __builtin_popcount(mask);
#else
  Index count = 0;
  for (int lane = 0; lane < lanes<std::uint32_t>; ++lane) {
    out[count] = values[lane];
    count += kept[lane] != 0 ? 1 : 0;
  }
  return count;
#endif
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
