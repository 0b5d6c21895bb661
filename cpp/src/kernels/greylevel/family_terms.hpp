// Terms that regions and windows share. For kernel sources only.
#pragma once

#include "kernels/greylevel/families.hpp"
#include "kernels/greylevel/tally_terms.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

/// The tallies from size_tally::total to large_high.
struct Emphases {
  /// Adds c things of level i and size j.
  [[gnu::always_inline]] void add(Doubles c, Doubles i, Doubles j) {
    using namespace size_tally;
    const Doubles ii = i * i, jj = j * j, both = ii * jj, share = c / both;
    const Doubles by_size = share * ii, by_level = share * jj;
    sums[total] += c;
    sums[small] += by_size;
    sums[large] += c * jj;
    sums[low] += by_level;
    sums[high] += c * ii;
    sums[small_low] += share;
    sums[small_high] += by_size * ii;
    sums[large_low] += by_level * jj;
    sums[large_high] += c * both;
  }

  static constexpr int count = size_tally::large_high + 1;
  Doubles sums[count] = {};
};

/// Whether b is a level within `tolerance` of the level a, as 0 or 1.
template <class V>
inline V dependent(V a, V b, Lane<V> tolerance) {
  return max(a, b) - min(a, b) <= tolerance ? V{} + 1 : V{};
}

/// |level − mean of its neighbours|, or 0 if it has none.
inline Doubles tone_difference(Doubles level, Doubles neighbours, Doubles their_sum) {
  return abs(level * neighbours - their_sum) / max(neighbours, splat(1.0));
}

/// Gives put(name, value) the features of Amadasun and King, as IBSI defines them. In each lane the
/// occupied tones come first, and the others are finite with a count and difference of 0.
template <class Put>
void tone_features(const Tone<Doubles>* tones, Index count, const Put& put) {
  const Doubles one = splat(1.0), zero{};
  Doubles pixels{}, occupied{}, differences{}, weighted{};
  Doubles contrast{}, busyness{}, complexity{}, strength{};  // over each two tones, once
  for (Index k = 0; k < count; ++k) {
    const auto [level, n, s] = tones[k];
    const Doubles present = min(n, one);
    pixels += n;
    occupied += present;
    differences += s;
    weighted += n * s;
    for (const Tone<Doubles>* lower = tones; lower < tones + k; ++lower) {
      const Doubles step = present * (level - lower->level), both = n + lower->count;
      contrast += n * lower->count * step * step;
      busyness += present * abs(level * n - lower->level * lower->count);
      complexity += step * (n * s + lower->count * lower->difference) / max(both, one);
      strength += both * step * step;
    }
  }
  const Doubles flat_or_undefined = occupied > 1 ? splat(__builtin_nan("")) : zero;
  put(tone::total, pixels);
  put(tone::coarseness, min(pixels / weighted, splat(1e6)));
  put(tone::contrast, 2 * contrast * differences /
                          (pixels * pixels * pixels * max(occupied * (occupied - 1), one)));
  put(tone::busyness, busyness > 0 ? weighted / (2 * busyness) : flat_or_undefined);
  put(tone::complexity, 2 * complexity / pixels);
  put(tone::strength, differences > 0 ? 2 * strength / (pixels * differences) : zero);
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
