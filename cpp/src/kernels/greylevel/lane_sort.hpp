// Sorts a list in each lane, by Batcher's bitonic network. For kernel sources only.
//
// Sixteen vectors at a time pass through up to four stages in registers, since a store for every
// comparison would take four times as long.
#pragma once

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr int sort_block = 16;

/// Merges two rising halves if `Halves`, and otherwise sorts a bitonic sequence.
template <int Size, bool Halves, class V>
[[gnu::always_inline]] inline void merge_registers(V* keys) {
#pragma GCC unroll 8
  for (int i = 0; i < Size / 2; ++i) {
    const int partner = Halves ? Size - 1 - i : Size / 2 + i;
    const V a = keys[i], b = keys[partner];
    keys[i] = min(a, b);
    keys[partner] = max(a, b);
  }
  if constexpr (Size > 2) {
    merge_registers<Size / 2, false>(keys);
    merge_registers<Size / 2, false>(keys + Size / 2);
  }
}

template <int Size, class V>
[[gnu::always_inline]] inline void sort_registers(V* keys) {
  if constexpr (Size > 2) {
    sort_registers<Size / 2>(keys);
    sort_registers<Size / 2>(keys + Size / 2);
  }
  merge_registers<Size, true>(keys);
}

template <bool Bitonic, class V>
inline void sort_one_block(V* keys) {
  V held[sort_block];
#pragma GCC unroll 16
  for (int i = 0; i < sort_block; ++i) held[i] = in_register(keys[i]);
  if constexpr (Bitonic) {
    merge_registers<sort_block, false>(held);
  } else {
    sort_registers<sort_block>(held);
  }
#pragma GCC unroll 16
  for (int i = 0; i < sort_block; ++i) keys[i] = held[i];
}

/// The first stages of a merge, which leave `Ways` bitonic parts of `part` keys. The keys from
/// `count` on are not stored, and stand for the greatest value.
template <int Ways, class V>
inline void split(V* keys, Index count, Index part, bool halves) {
  for (Index i = 0; i < part; ++i) {
    // Reading the upper half backward makes two rising halves bitonic.
    const Index upper = halves ? part - 1 - i : i;
    const auto at = [&](int way) { return way * part + (way < Ways / 2 ? i : upper); };
    V held[Ways];
#pragma GCC unroll 8
    for (int way = 0; way < Ways; ++way) held[way] = at(way) < count ? keys[at(way)] : ~V{};
    halves ? merge_registers<Ways, true>(held) : merge_registers<Ways, false>(held);
#pragma GCC unroll 8
    for (int way = 0; way < Ways; ++way) {
      if (at(way) < count) keys[at(way)] = held[way];
    }
  }
}

template <class V>
void merge_lanes(V* keys, Index count, Index size, bool halves) {
  if (size == sort_block) return sort_one_block<true>(keys);
  if (count <= size / 2) return halves ? void() : merge_lanes(keys, count, size / 2, false);
  const Index ways = min(size / sort_block, Index{8}), part = size / ways;
  (ways == 2 ? split<2, V> : ways == 4 ? split<4, V> : split<8, V>)(keys, count, part, halves);
  for (Index first = 0; first < count; first += part) {
    merge_lanes(keys + first, min(part, count - first), part, false);
  }
}

/// `keys` has room for `count` rounded up to a whole block.
template <class V>
[[gnu::noinline]] void sort_lanes(V* keys, Index count) {
  while (count % sort_block != 0) keys[count++] = ~V{};
  for (Index first = 0; first < count; first += sort_block) sort_one_block<false>(keys + first);
  for (Index size = Index{2} * sort_block; size / 2 < count; size *= 2) {
    for (Index first = 0; first < count; first += size) {
      merge_lanes(keys + first, min(size, count - first), size, true);
    }
  }
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
