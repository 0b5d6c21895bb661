#include "kernels/greylevel/window_lanes.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// The co-occurrence tallies of one vector of windows. Each pair is listed once, and counts in both
// orders.
template <class Code>
class PairLists {
  using V = Vec<Code>;
  using List = Keys<V>;

 public:
  PairLists(const WindowLanes<Code>& windows, Offsets offsets, const Needs& needs, Index most)
      : windows_(windows),
        needs_(needs),
        cells_{windows.list(0, most), 0},
        sums_{windows.list(1, most), 0},
        levels_{windows.list(2, most), 0},
        counts_(windows.list(4, most)) {
    V *cell = cells_.keys, *sum = sums_.keys, *level = levels_.keys, pairs{};
    for (Index k = 0; k < offsets.count; ++k) {
      windows.for_each_pair(offsets.values[k], [&](Index, Index, V a, V b) {
        const V low = min(a, b), high = max(a, b), none = (V)(high == outside);
        *cell = (high - low) << List::half | low | none;
        *sum = (a + b) | none;
        level[0] = a | none;
        level[1] = b | none;
        const Index kept = any(~none) ? 1 : 0;  // beyond an edge, no lane has the pair
        cell += kept;
        sum += kept;
        level += 2 * kept;
        pairs += none + 1;
      });
    }
    pairs_ = pairs;
    cells_.count = sums_.count = cell - cells_.keys;
    levels_.count = 2 * cells_.count;
  }

  void tally(double levels) {
    windows_.put(tally::total, pairs_, 2);
    tally_differences(levels);
    if (needs_.moments) tally_moments();
    const bool cells = needs_.squares || needs_.cell_information || needs_.largest_cell;
    if (cells || needs_.difference_information) cells_.sort();
    if (cells) tally_cells();
    if (needs_.difference_information)
      tally_twice(tally::difference_information, cells_, List::half);
    if (needs_.sum_information) {
      sums_.sort();
      tally_twice(tally::sum_information, sums_, 0);
    }
    if (needs_.marginal_information) {
      levels_.sort();
      levels_.multiplicities(0, counts_);
      const Wide<V> information = log_product(counts_, levels_.count);
      windows_.put(tally::x_information, information);
      windows_.put(tally::y_information, information);
    }
  }

 private:
  // Differences are few and their weights dear, so each is counted and weighed once.
  void tally_differences(double levels) {
    constexpr int plain = 3, terms = plain + Inverses::count;
    constexpr int chains = 4;  // of additions, which would otherwise wait for one another
    V* const differences = counts_;
    const Index count = (cells_.count + chains - 1) / chains * chains;
    for (Index i = 0; i < count; ++i) {
      differences[i] = i < cells_.count ? cells_.keys[i] >> List::half : ~V{};
    }
    Wide<V> sums[terms];
    V left = pairs_;
    for (Code d = 0; any(left); ++d) {
      V found[chains] = {};
      for (Index i = 0; i < count; i += chains) {
#pragma GCC unroll 4
        for (int k = 0; k < chains; ++k)
          found[k] = differences[i + k] == d ? found[k] + 1 : found[k];
      }
      const V c = found[0] + found[1] + found[2] + found[3];
      if (!any(c)) continue;
      left -= c;
      const Doubles difference = splat(static_cast<double>(d));
      const auto add = [&](int term, Doubles weight) {
#pragma GCC unroll 4
        for (int k = 0; k < Wide<V>::parts; ++k) sums[term].of[k] += weight * Wide<V>::part(c, k);
      };
      add(0, difference * difference);
      add(1, difference);
      add(2, closeness(difference));
      if (!needs_.inverses) continue;
      const Inverses inverses(difference, levels);
#pragma GCC unroll 4
      for (int k = 0; k < Inverses::count; ++k) add(plain + k, inverses.weights[k]);
    }
    squared_differences_ = sums[0];
    for (int k = 0; k < plain; ++k) windows_.put(tally::squared_difference + k, sums[k], 2);
    for (int k = 0; needs_.inverses && k < Inverses::count; ++k) {
      windows_.put(tally::inverse_difference + k, sums[plain + k], 2);
    }
  }

  // The powers of x + y are summed about a whole number near their mean, so little cancels.
  void tally_moments() const {
    const Index count = sums_.count;
    V total{};
    for (Index i = 0; i < count; ++i) total += sums_.keys[i] != List::none ? sums_.keys[i] : V{};
    constexpr int parts = Wide<V>::parts;
    Wide<V> origins, seconds, thirds, fourths;
    for (int part = 0; part < parts; ++part) {
      origins.of[part] =
          round_to(Wide<V>::part(total, part) / Wide<V>::part(pairs_, part), rounder<double>);
    }
    for (Index i = 0; i < count; ++i) {
#pragma GCC unroll 4
      for (int part = 0; part < parts; ++part) {
        const Doubles key = Wide<V>::part(sums_.keys[i], part);
        const Doubles x = key != double{List::none} ? key - origins.of[part] : Doubles{},
                      xx = x * x;
        seconds.of[part] += xx;
        thirds.of[part] += xx * x;
        fourths.of[part] += xx * xx;
      }
    }
    for (int part = 0; part < parts; ++part) {
      const Doubles pairs = Wide<V>::part(pairs_, part), mean = Wide<V>::part(total, part) / pairs;
      const Doubles origin = origins.of[part], second = seconds.of[part];
      const Doubles third = thirds.of[part], fourth = fourths.of[part];
      const Doubles first = Wide<V>::part(total, part) - pairs * origin, shift = first / pairs;
      // 4 var x = var (x + y) + E (x − y)²
      const Doubles spread = variance(first, second, pairs) + squared_differences_.of[part] / pairs;
      for (int axis = 0; axis < 2; ++axis) {
        windows_.put(tally::mean_x + axis, part, mean / 2);
        windows_.put(tally::variance_x + axis, part, spread / 4);
      }
      if (!needs_.higher_moments) continue;
      windows_.put(tally::sum_third, part,
                   (third - shift * (3 * second - 2 * shift * first)) / pairs);
      windows_.put(
          tally::sum_fourth, part,
          (fourth - shift * (4 * third - shift * (6 * second - 3 * shift * first))) / pairs);
    }
  }

  // Σ 2c ln 2c, for a histogram that counts each pair twice in one bin.
  void tally_twice(int name, const List& sorted, int shift) const {
    sorted.multiplicities(shift, counts_);
    Wide<V> information = log_product(counts_, sorted.count);
    for (int k = 0; k < information.parts; ++k) information.of[k] += ln2 * Wide<V>::part(pairs_, k);
    windows_.put(name, information, 2);
  }

  void tally_cells() const {
    cells_.multiplicities(0, counts_);
    V highest{};
    for (Index i = 0; i < cells_.count; ++i) {
      // A pair of equal levels counts twice in one cell.
      counts_[i] = cells_.keys[i] <= List::lower ? counts_[i] + counts_[i] : counts_[i];
      highest = max(highest, counts_[i]);
    }
    windows_.put(tally::squares, sum_items(counts_, cells_.count), 2);
    if (needs_.largest_cell) windows_.put(tally::largest_cell, highest);
    if (needs_.cell_information) {
      windows_.put(tally::cell_information, log_product(counts_, cells_.count), 2);
    }
  }

  V pairs_;
  Wide<V> squared_differences_;
  const WindowLanes<Code>& windows_;
  const Needs& needs_;
  List cells_, sums_, levels_;
  V* counts_;
};

void tally_pairs(const WindowRow& row, Offsets offsets, const Needs& needs, Tallies out) {
  const Index most = pixels_of(row) * offsets.count;
  for_each_vector(row, 2 * most, out, [&](const auto& windows) {
    PairLists(windows, offsets, needs, most).tally(row.levels);
  });
}

}  // namespace

const WindowPairKernels window_pair{tally_pairs};

}  // namespace texgeo::TEXGEO_ISA
