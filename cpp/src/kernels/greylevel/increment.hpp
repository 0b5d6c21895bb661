// The loop that fills every histogram of pairs. For kernel sources only.
#pragma once

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

/// Adds `unit` to table[code] for each code. Neighbours often share a cell, so distant parts of the
/// list take turns. Loads are the bottleneck, so each brings several codes.
template <class Code, class Count>
[[gnu::noinline]] void increment(const Code* __restrict codes, Index count, Count unit,
                                 Count* __restrict table) {
  using Word = std::conditional_t<sizeof(Code) == 2, std::uint32_t, std::uint64_t>;
  constexpr Index parts = 8;
  const Index part = count / (2 * parts) * 2;
  for (Index i = parts * part; i < count; ++i) table[codes[i]] += unit;
  for (const Code* end = codes + part; codes < end; codes += 2) {
#pragma GCC unroll 8
    for (Index p = 0; p < parts; ++p) {
      Word both = 0;
      __builtin_memcpy(&both, codes + p * part, sizeof both);
      table[static_cast<Code>(both)] += unit;
      table[both >> 8 * sizeof(Code)] += unit;
    }
  }
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
