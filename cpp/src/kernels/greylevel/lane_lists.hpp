// A list of keys in each lane, and the counts of its equal keys. For kernel sources only.
#pragma once

#include "kernels/greylevel/lane_masks.hpp"
#include "kernels/greylevel/lane_sort.hpp"
#include "kernels/greylevel/tally_terms.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

/// The lanes of an integer vector, as several vectors of doubles.
template <class V>
struct Wide {
  static constexpr int parts = lanes_of<V> / width;

  static Doubles part(const V& from, int k) {
    return widen(reinterpret_cast<const Lane<V>*>(&from) + k * width);
  }

  Doubles of[parts] = {};
};

/// A key has two halves, and a key of all ones stands for no item. A list has fewer items than a
/// half has values, so that a lane holds the product of two counts.
template <class V>
struct Keys {
  static constexpr int half = 4 * sizeof(Lane<V>);
  static constexpr Lane<V> lower = (1U << half) - 1, none = static_cast<Lane<V>>(~0U);

  /// Sorts the keys, and drops those that are no item in any lane.
  void sort() {
    sort_lanes(keys, count);
    while (count > 0 && !any(~keys[count - 1])) --count;
  }

  /// Writes for each sorted key how many agree with it from bit `shift` up, and 0 for no item.
  void multiplicities(int shift, V* __restrict out) const {
    const V zero{};
    const V* const keys = this->keys;
    const Index count = this->count;
    V previous = ~zero, rank{};
    for (Index i = 0; i < count; ++i) {
      const V key = keys[i] >> shift;
      out[i] = rank = key == previous ? rank + 1 : zero + 1;
      previous = key;
    }
    for (Index i = count - 1; i >= 0; --i) {
      const V key = keys[i] >> shift;
      rank = key == previous ? rank : out[i];
      out[i] = keys[i] != none ? rank : zero;
      previous = key;
    }
  }

  V* keys;
  Index count;
};

/// Over the items, the sum of their multiplicities is Σ c² over the cells.
template <class V>
V sum_items(const V* multiplicities, Index count) {
  V total{};
  for (Index i = 0; i < count; ++i) total += multiplicities[i];
  return total;
}

/// And the logarithm of their product is Σ c ln c. The list has room for three more.
///
/// Moving values across lanes is slow, so the lanes that share 64 bits are shifted apart instead,
/// and are put back in order at the end.
template <class V>
[[gnu::noinline]] Wide<V> log_product(V* multiplicities, Index count) {
  using Words = Vec<std::uint64_t>;
  constexpr int bits = 2 * Keys<V>::half, parts = Wide<V>::parts;
  constexpr Index finite = 1920 / bits;  // so many factors cannot overflow
  const V one = V{} + 1;
  const Doubles anchor = splat(0x1p52);  // whose low bits hold a whole number
  while (count % 4 != 0) multiplicities[count++] = one;
  Doubles sums[parts] = {};
  for (Index first = 0; first < count; first += finite) {
    Doubles products[parts];
    for (Doubles& product : products) product = splat(1.0);
    for (Index i = first, end = min(count, first + finite); i < end; i += 4) {
      const V* next = multiplicities + i;
      const auto a = (Words)(max(next[0], one) * max(next[1], one));
      const auto b = (Words)(max(next[2], one) * max(next[3], one));
#pragma GCC unroll 4
      for (int k = 0; k < parts; ++k) {
        const auto value = [&](Words words) {
          return (Doubles)((words >> k * bits & Keys<V>::none) | (Words)anchor) - anchor;
        };
        products[k] *= value(a) * value(b);
      }
    }
#pragma GCC unroll 4
    for (int k = 0; k < parts; ++k) sums[k] += log(products[k]);
  }
  Wide<V> result;
#pragma GCC unroll 4
  for (int k = 0; k < parts; ++k) {
    result.of[k] = make_vector<Doubles>(
        [&](int lane) { return sums[(k * width + lane) % parts][(k * width + lane) / parts]; });
  }
  return result;
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
