#include "kernels/greylevel/family_terms.hpp"
#include "kernels/greylevel/window_lanes.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// The key of a run, zone or dependence. There is none outside, or if the size is 0.
template <class V>
inline V key_of(V level, V size) {
  return level << Keys<V>::half | size | (V)(level == outside) | (V)(size == 0);
}

template <class Code, class V = Vec<Code>>
V count_pixels(const WindowLanes<Code>& windows) {
  V count{};
  windows.for_each_pixel([&](Index, V level) { count = level != outside ? count + 1 : count; });
  return count;
}

// Tallies the keys in list 0, and overwrites lists 1 to 3.
template <class Code, class V = Vec<Code>>
[[gnu::noinline]] void tally_sizes(const WindowLanes<Code>& windows, Index count, V pixels) {
  using namespace size_tally;
  Keys<V> items{windows.list(0, count), count};
  V *counts = windows.list(1, count), *levels = windows.list(2, count);
  items.sort();
  items.multiplicities(0, counts);
  windows.put(squares, sum_items(counts, items.count));
  windows.put(size_tally::information, log_product(counts, items.count));
  items.multiplicities(items.half, counts);
  windows.put(level_squares, sum_items(counts, items.count));
  windows.put(size_tally::pixels, pixels);

  V level_sum{}, size_sum{};
  Keys<V> sizes{windows.list(3, count), items.count};
  for (Index k = 0; k < items.count; ++k) {
    const V key = items.keys[k], none = (V)(key == items.none);
    level_sum += levels[k] = ((key >> items.half) + 1) & ~none;
    size_sum += key & items.lower & ~none;
    sizes.keys[k] = (key & items.lower) | none;
  }
  for (int part = 0; part < Wide<V>::parts; ++part) {
    const Doubles one = splat(1.0);
    Emphases emphases;
    for (Index k = 0; k < items.count; ++k) {
      const Doubles i = Wide<V>::part(levels[k], part);
      emphases.add(min(i, one), max(i, one), Wide<V>::part(sizes.keys[k], part));
    }
    const Doubles* sums = emphases.sums;
#pragma GCC unroll 9
    for (int name = 0; name < Emphases::count; ++name) windows.put(name, part, sums[name]);
    windows.put(level_variance, part,
                variance_of_levels(Wide<V>::part(level_sum, part), sums[high], sums[total]));
    windows.put(size_variance, part,
                variance_of_levels(Wide<V>::part(size_sum, part), sums[large], sums[total]));
  }
  sizes.sort();
  sizes.multiplicities(0, counts);
  windows.put(size_squares, sum_items(counts, sizes.count));
}

void tally_runs(const WindowRow& row, Offsets offsets, Tallies out) {
  const Index pixels = pixels_of(row), count = pixels * offsets.count;
  for_each_vector(row, count, out, [&]<class Code>(const WindowLanes<Code>& windows) {
    using V = Vec<Code>;
    for (Index k = 0; k < offsets.count; ++k) {
      // Each pixel hands the length so far to the next of its run.
      V* lengths = windows.list(0, count) + k * pixels;
      for (Index i = 0; i < pixels; ++i) lengths[i] = V{} + 1;
      windows.for_each_pair(offsets.values[k], [&](Index i, Index j, V a, V b) {
        const V handed = a == b ? lengths[i] : V{};
        lengths[i] -= handed;
        lengths[j] = handed + 1;
      });
      windows.for_each_pixel([&](Index i, V level) { lengths[i] = key_of(level, lengths[i]); });
    }
    tally_sizes(windows, count, count_pixels(windows) * static_cast<Code>(offsets.count));
  });
}

// Gives both pixels of each pair of one level the lesser label. Returns whether any changed.
template <bool Backward, class Code, class V = Vec<Code>>
bool spread_labels(const WindowLanes<Code>& windows, Offsets offsets, V* labels) {
  V changed{};
  for (Index k = 0; k < offsets.count; ++k) {
    windows.template for_each_pair<Backward>(offsets.values[k], [&](Index i, Index j, V a, V b) {
      const V first = labels[i], second = labels[j];
      labels[i] = a == b ? min(first, second) : first;
      labels[j] = a == b ? min(first, second) : second;
      changed = a == b ? changed | (first ^ second) : changed;
    });
  }
  return any(changed);
}

void tally_zones(const WindowRow& row, Offsets offsets, Tallies out) {
  const Index pixels = pixels_of(row);
  for_each_vector(row, pixels, out, [&]<class Code>(const WindowLanes<Code>& windows) {
    using V = Vec<Code>;
    // A label holds the level, and the number of a pixel of the zone.
    Keys<V> labels{windows.list(1, pixels), pixels};
    windows.for_each_pixel(
        [&](Index i, V level) { labels.keys[i] = key_of(level, V{} + static_cast<Code>(i + 1)); });
    while (spread_labels<false>(windows, offsets, labels.keys) &&
           spread_labels<true>(windows, offsets, labels.keys)) {
    }
    labels.sort();
    V *zones = windows.list(0, pixels), previous = ~V{};
    labels.multiplicities(0, zones);
    for (Index i = 0; i < labels.count; ++i) {
      const V label = labels.keys[i];
      zones[i] = key_of(label >> labels.half, label != previous ? zones[i] : V{});
      previous = label;
    }
    tally_sizes(windows, labels.count, count_pixels(windows));
  });
}

void tally_dependences(const WindowRow& row, Offsets offsets, int tolerance, Tallies out) {
  const Index pixels = pixels_of(row);
  for_each_vector(row, pixels, out, [&]<class Code>(const WindowLanes<Code>& windows) {
    using V = Vec<Code>;
    V* sizes = windows.list(0, pixels);
    for (Index i = 0; i < pixels; ++i) sizes[i] = V{} + 1;
    for (Index k = 0; k < offsets.count; ++k) {
      windows.for_each_pair(offsets.values[k], [&](Index i, Index j, V a, V b) {
        const V close = dependent(a, b, tolerance);
        sizes[i] += close;
        sizes[j] += close;
      });
    }
    windows.for_each_pixel([&](Index i, V level) { sizes[i] = key_of(level, sizes[i]); });
    tally_sizes(windows, pixels, count_pixels(windows));
  });
}

// Sums the pixels of each lane by level, and lists its occupied levels in rising order. Returns the
// most that a lane has. A pixel that does not count has the level `levels`.
Index collect_tones(const Doubles* own, const Doubles* differences, Index pixels, int levels,
                    Vec<double, 2>* table, Tone<Doubles>* tones) {
  const Doubles none = splat(static_cast<double>(levels));
  Doubles lowest = none, highest{};
  for (Index i = 0; i < pixels; ++i) {
    lowest = min(lowest, own[i]);
    highest = own[i] != none ? max(highest, own[i]) : highest;
  }
  const auto first = static_cast<Index>(smallest(lowest));
  const auto end = max(first, static_cast<Index>(largest(highest)) + 1);
  for (Index k = first * width; k < end * width; ++k) table[k] = Vec<double, 2>{};
  for (int lane = 0; lane < width; ++lane) table[levels * width + lane] = Vec<double, 2>{};
  for (Index i = 0; i < pixels; ++i) {
    std::int32_t rows[width];
    store(rows, __builtin_convertvector(own[i], Vec<std::int32_t, width>) * width);
    const std::int32_t* row = opaque(rows);
    const auto* difference = reinterpret_cast<const double*>(differences + i);
#pragma GCC unroll 8
    for (int lane = 0; lane < width; ++lane) {
      table[row[lane] + lane] += Vec<double, 2>{1, difference[lane]};
    }
  }
  for (Index k = 0; k <= min(pixels, end - first); ++k)
    tones[k] = {Doubles{}, Doubles{}, Doubles{}};
  Index most = 0;
  for (int lane = 0; lane < width; ++lane) {
    Index count = 0;
    for (auto level = static_cast<Index>(lowest[lane]); level <= static_cast<Index>(highest[lane]);
         ++level) {
      const Vec<double, 2> cell = table[level * width + lane];
      tones[count].level[lane] = static_cast<double>(level + 1);
      tones[count].count[lane] = cell[0];
      tones[count].difference[lane] = cell[1];
      count += cell[0] > 0 ? 1 : 0;
    }
    most = max(most, count);
  }
  return most;
}

void tally_tones(const WindowRow& row, Offsets offsets, Tallies out) {
  const Index pixels = pixels_of(row);
  for_each_vector(row, pixels, out, [&]<class Code>(const WindowLanes<Code>& windows) {
    using V = Vec<Code>;
    V *own = windows.list(0, pixels), *neighbours = windows.list(1, pixels);
    V* sums = windows.list(2, pixels);
    for (Index i = 0; i < pixels; ++i) neighbours[i] = sums[i] = V{};
    for (Index k = 0; k < offsets.count; ++k) {
      windows.for_each_pair(offsets.values[k], [&](Index i, Index j, V a, V b) {
        const V both = (V)(max(a, b) != outside);
        neighbours[i] += both & 1;
        neighbours[j] += both & 1;
        sums[i] += both & b;
        sums[j] += both & a;
      });
    }
    windows.for_each_pixel([&](Index i, V level) { own[i] = level; });
    auto* levels = reinterpret_cast<Doubles*>(windows.list(3, pixels));
    auto* differences = reinterpret_cast<Doubles*>(windows.list(4, pixels));
    auto* tones = reinterpret_cast<Tone<Doubles>*>(windows.list(5, pixels));
    auto* table = reinterpret_cast<Vec<double, 2>*>(windows.list(8, pixels));
    for (int part = 0; part < Wide<V>::parts; ++part) {
      for (Index i = 0; i < pixels; ++i) {
        const Doubles level = Wide<V>::part(own[i], part), n = Wide<V>::part(neighbours[i], part);
        const Doubles none = splat(static_cast<double>(row.levels));
        levels[i] = n > 0 ? level : none;
        differences[i] = tone_difference(level, n, Wide<V>::part(sums[i], part));
      }
      tone_features(tones, collect_tones(levels, differences, pixels, row.levels, table, tones),
                    [&](int name, Doubles value) { windows.put(name, part, value); });
    }
  });
}

}  // namespace

const WindowListKernels window_list{tally_runs, tally_zones, tally_dependences, tally_tones};

}  // namespace texgeo::TEXGEO_ISA
