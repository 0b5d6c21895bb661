#include "kernels/greylevel/windows.hpp"

#include "kernels/greylevel/tally_terms.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using Code = std::uint32_t;
using Gain = Vec<double, 2>;

// For round_to: multiples of its last place are exact up to twice `bound`.
double anchor_for(double bound) {
  double anchor = 1;
  while (anchor < bound) anchor *= 2;
  return anchor;
}

Index out_stride(const Windows& windows) { return (windows.cols + 7) / 8 * 8; }

void fill_gains(double area, Gains gains) {
  const double anchor = anchor_for(2 * information(splat(2 * area))[0]);
  __builtin_memset(gains.values, 0, sizeof(Gain) * 3 * gains.size);
  for (int step = 1; step <= 2; ++step) {
    double* table = gains.values + gains.size * 2 * (step - 1);
    const double cells = 2.0 / step;
    Doubles before = lane_numbers<Doubles>() * static_cast<double>(step);
    for (Index i = 0; i < gains.size / step;
         i += width, before += static_cast<double>(step * width)) {
      const Doubles after = before + static_cast<double>(step);
      const Doubles gain =
          round_to(information(after), anchor) - round_to(information(before), anchor);
      for (int lane = 0; lane < width; ++lane) {
        table[2 * (i + lane)] = cells * gain[lane];
        table[2 * (i + lane) + 1] = cells * (after * after - before * before)[lane];
      }
    }
  }
}

// Tallies that are plain sums over pairs: column sums move down, and each window adds its columns.
enum Column : std::uint8_t {
  pairs,
  level_sum,
  level_squares,
  squared,
  absolute,
  close,
  column_count
};

void add_line(const Windows& windows, Index line, double sign, double anchor, double* columns) {
  const Index stride = windows.stride;
  const double levels = windows.levels;
  const Level *first = windows.first + line, *second = windows.second + line;
  for (Index i = 0; i < stride; i += width) {
    const Doubles a = load_levels<double>(first + i), b = load_levels<double>(second + i);
    const Doubles weight = max(a, b) < levels ? splat(sign) : Doubles{};
    const auto add = [&](Column column, Doubles term) {
      double* at = columns + column * stride + i;
      store(at, load(at) + weight * term);
    };
    add(pairs, splat(1.0));
    add(level_sum, a + b);
    add(level_squares, a * a + b * b);
    add(squared, (a - b) * (a - b));
    add(absolute, abs(a - b));
    add(close, round_to(closeness(a - b), anchor));
  }
}

void tally_sums(const Windows& windows, bool moments, double* columns, Tallies out) {
  const auto [depth, height, breadth] = windows.window;
  const Index stride = windows.stride;
  const double anchor = anchor_for(windows.area);
  const auto move = [&, depth = depth](Index row, double sign) {
    for (Index s = 0; s < depth; ++s) {
      add_line(windows, s * windows.plane + row * stride, sign, anchor, columns);
    }
  };
  __builtin_memset(columns, 0, sizeof(double) * column_count * stride);
  for (Index row = 0; row < height - 1; ++row) move(row, 1);
  for (Index row = 0; row < windows.rows; ++row) {
    if (row > 0) move(row - 1, -1);
    move(row + height - 1, 1);
    for (Index col = 0; col < windows.cols; col += width) {
      Doubles sums[column_count] = {};
      for (Index c = 0; c < breadth; ++c) {
#pragma GCC unroll 8
        for (int k = 0; k < column_count; ++k) sums[k] += load(columns + k * stride + col + c);
      }
      double* const at = out.values + row * out_stride(windows) + col;
      const auto put = [&](int name, Doubles value) { store(at + name * out.stride, value); };
      const Doubles total = 2 * sums[pairs];
      put(tally::total, total);
      put(tally::squared_difference, 2 * sums[squared]);
      put(tally::absolute_difference, 2 * sums[absolute]);
      put(tally::closeness, 2 * sums[close]);
      if (!moments) continue;
      const Doubles mean = sums[level_sum] / total;
      const Doubles spread = variance_of_levels(sums[level_sum], sums[level_squares], total);
      for (int axis = 0; axis < 2; ++axis) {
        put(tally::mean_x + axis, mean);
        put(tally::variance_x + axis, spread);
      }
    }
  }
}

// Moves a histogram along one row, and gives write(col, its information and squares). The counts
// index the gains, and end as they began.
template <class Write>
void slide(const Code* codes, const Index* lines, Index line_count, Index breadth, Index cols,
           Code* __restrict counts, const double* gains, const Write& write) {
  const auto gain = [&](Code count) { return load<double, 2>(gains + count); };
  Gain sums{};
  for (Index col = 0; col < breadth; ++col) {
    for (Index k = 0; k < line_count; ++k) sums += gain((counts[codes[lines[k] + col]] += 2) - 2);
  }
  write(0, sums);
  for (Index col = 1; col < cols; ++col) {
    const Code *leaving = codes + col - 1, *entering = leaving + breadth;
    Gain lost{}, won{};
    for (Index k = 0; k < line_count; ++k) {
      lost += gain(counts[leaving[lines[k]]] -= 2);
      won += gain((counts[entering[lines[k]]] += 2) - 2);
    }
    sums += won - lost;
    write(col, sums);
  }
  for (Index col = cols - 1; col < cols - 1 + breadth; ++col) {
    for (Index k = 0; k < line_count; ++k) counts[codes[lines[k] + col]] -= 2;
  }
}

// Tallies that need a histogram. encode(a, b, copy) gives the bins of a pair, one for each of
// `copies`; bins under `doubled` count a pair twice.
template <class Encode, class Write>
void tally_histogram(const Windows& windows, Gains gains, const WindowScratch& scratch, Code bins,
                     Code doubled, int copies, const Encode& encode, const Write& write) {
  using V = Vec<Code>;
  const auto [depth, height, breadth] = windows.window;
  const Index size = (windows.rows + height - 1) * windows.stride;
  const auto levels = static_cast<Code>(windows.levels);
  Index line_count = 0;
  for (Index p = 0; p < copies * depth; ++p) {
    const Index from = p % depth * windows.plane;
    for (Index i = 0; i < size; i += lanes<Code>) {
      const V a = load_levels<Code>(windows.first + from + i);
      const V b = load_levels<Code>(windows.second + from + i);
      store(scratch.codes + p * size + i,
            max(a, b) < levels ? encode(min(a, b), max(a, b), p >= depth) : V{} + bins);
    }
    for (Index r = 0; r < height; ++r) scratch.lines[line_count++] = p * size + r * windows.stride;
  }
  // A count starts at its table. With many levels, only the bins that occur are set.
  const auto table = static_cast<Code>(2 * gains.size);
  const auto start = [&](Code bin) { scratch.counts[bin] = bin < doubled ? table : 0; };
  if (const Index all = copies * depth * size; bins < 8 * all) {
    for (Code bin = 0; bin < bins; ++bin) start(bin);
  } else {
    for (Index i = 0; i < all; ++i) start(scratch.codes[i]);
  }
  scratch.counts[bins] = 2 * table;
  for (Index row = 0; row < windows.rows; ++row) {
    const Index first = row * out_stride(windows);
    slide(scratch.codes + row * windows.stride, scratch.lines, line_count, breadth, windows.cols,
          scratch.counts, gains.values, [&](Index col, Gain sums) { write(first + col, sums); });
  }
}

void tally_windows(const Windows& windows, const Needs& needs, Gains gains,
                   const WindowScratch& scratch, Tallies out) {
  using V = Vec<Code>;
  const auto levels = static_cast<Code>(windows.levels);
  const auto at = [out](int name, Index i) -> double& { return out.values[name * out.stride + i]; };
  tally_sums(windows, needs.moments, scratch.columns, out);
  if (needs.squares || needs.cell_information) {
    tally_histogram(
        windows, gains, scratch, levels * levels, levels, 1,
        [=](V low, V high, bool) { return (high - low) * levels + low; },
        [=](Index i, Gain sums) {
          at(tally::cell_information, i) = sums[0];
          at(tally::squares, i) = sums[1];
        });
  }
  if (needs.marginal_information) {
    tally_histogram(
        windows, gains, scratch, levels, 0, 2,
        [](V low, V high, bool copy) { return copy ? high : low; },
        [=](Index i, Gain sums) {
          at(tally::x_information, i) = at(tally::y_information, i) = sums[0] / 2;
        });
  }
  if (needs.sum_information) {
    tally_histogram(
        windows, gains, scratch, 2 * levels, 2 * levels, 1,
        [](V low, V high, bool) { return low + high; },
        [=](Index i, Gain sums) { at(tally::sum_information, i) = sums[0]; });
  }
  if (needs.difference_information) {
    tally_histogram(
        windows, gains, scratch, levels, levels, 1, [](V low, V high, bool) { return high - low; },
        [=](Index i, Gain sums) { at(tally::difference_information, i) = sums[0]; });
  }
}

}  // namespace

const WindowKernels window{fill_gains, tally_windows};

}  // namespace texgeo::TEXGEO_ISA
