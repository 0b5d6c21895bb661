#include "kernels/greylevel/tallies.hpp"

#include "kernels/greylevel/increment.hpp"
#include "kernels/greylevel/tally_terms.hpp"
#include "kernels/images/pixels.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr Index block = 1024;

inline void add_to(double* to, Doubles value) { store(to, load(to) + value); }

inline bool all_zero(Doubles values) {
  return reduce((Bits<Doubles>)values, [](auto a, auto b) { return a | b; }) == 0;
}

// Σ term(c, k) over a histogram that is followed by zeros.
template <class Term>
double sum_over(const double* counts, Index size, const Term& term) {
  Doubles total{}, level = lane_numbers<Doubles>();
  for (Index k = 0; k < size; k += width, level += width) total += term(load(counts + k), level);
  return sum(total);
}

// Logarithms of whole numbers. Most counts are small, and a look-up takes a fifth of the time.
class CountLogs {
 public:
  CountLogs() {
    Doubles counts = lane_numbers<Doubles>();
    for (Index i = 0; i < size; i += width, counts += width) store(table_ + i, log(counts));
  }

  Doubles operator()(Doubles counts) const {
    if (largest(counts) >= size) return log(counts);
    const auto index = __builtin_convertvector(counts, Vec<std::int32_t, width>);
    return make_vector<Doubles>([&](int lane) { return table_[index[lane]]; });
  }

 private:
  static constexpr Index size = 4096;
  double table_[size]{};
};

const CountLogs& count_logs() {
  static const CountLogs logs;
  return logs;
}

struct CellSums {
  // A pair of equal levels counts twice in one cell, and any other once in each of two.
  void add_folded(Doubles pairs, Bits<Doubles> diagonal, const CountLogs* logs) {
    const Doubles c = diagonal ? 2 * pairs : pairs;
    squares += 2 * pairs * c;
    highest = max(highest, c);
    if (logs != nullptr) information += 2 * pairs * (*logs)(c);
  }

  Doubles squares{}, information{}, highest{};
};

// The histograms of x, y, x + y and |x − y|, and the sums over cells.
struct Marginals {
  Marginals(Index levels, double* scratch)
      : levels(levels),
        x(scratch),
        y(x + levels + width),
        sums(y + levels + width),
        differences(sums + 3 * levels + width),
        spare(differences + levels + width) {
    __builtin_memset(x, 0, sizeof(double) * (spare - x));
  }

  template <class Log>
  void write(const Needs& needs, const Log& logarithm, Tallies out) const {
    const auto information_of = [&](const double* counts, Index size) {
      return sum_over(counts, size, [&](Doubles c, Doubles) { return c * logarithm(c); });
    };
    const auto at = [&](int name) -> double& { return out.values[name * out.stride]; };
    const double total = at(tally::total) =
        sum_over(x, levels, [](Doubles c, Doubles) { return c; });
    for (int axis = 0; axis < 2; ++axis) {
      const double* counts = axis == 0 ? x : y;
      if (axis == 1 && y == x) {
        at(tally::mean_y) = at(tally::mean_x);
        at(tally::variance_y) = at(tally::variance_x);
        at(tally::y_information) = at(tally::x_information);
        break;
      }
      const auto moment = [&](double origin, int order) {
        return sum_over(counts, levels, [&](Doubles c, Doubles k) {
          return order == 1 ? c * (k - origin) : c * (k - origin) * (k - origin);
        });
      };
      const double origin = round_to(moment(0, 1) / total, rounder<double>);
      const double first = moment(origin, 1);
      at(tally::mean_x + axis) = origin + first / total;
      at(tally::variance_x + axis) = variance(first, moment(origin, 2), total);
      at(tally::x_information + axis) =
          needs.marginal_information ? information_of(counts, levels) : 0;
    }
    at(tally::squared_difference) =
        sum_over(differences, levels, [](Doubles c, Doubles d) { return c * d * d; });
    at(tally::absolute_difference) =
        sum_over(differences, levels, [](Doubles c, Doubles d) { return c * d; });
    at(tally::closeness) =
        sum_over(differences, levels, [](Doubles c, Doubles d) { return c * closeness(d); });
    at(tally::squares) = sum(cells.squares);
    at(tally::cell_information) = sum(cells.information);
    if (needs.sum_information) at(tally::sum_information) = information_of(sums, 2 * levels - 1);
    if (needs.difference_information) {
      at(tally::difference_information) = information_of(differences, levels);
    }
  }

  Index levels;
  double *x, *y, *sums;
  double* differences;  // has room for negative indices too
  double* spare;
  CellSums cells;
};

// Adds `scale` times the matrix. Returns its largest cell, or NaN if one is negative or NaN.
double add_dense(const Image& matrix, double scale, bool logarithms, Marginals& to) {
  const Index levels = to.levels, block_rows = max(block / levels, Index{1});
  const Doubles lane = lane_numbers<Doubles>();
  Doubles highest{}, squares{}, cell_information{};
  Bits<Doubles> wrong{};
  double *const ys = to.y, *const sums = to.sums, *const differences = to.differences;
  for (Index top = 0; top < levels; top += block_rows) {
    const Index rows = min(block_rows, levels - top);
    pixel.read(matrix, top * levels, rows * levels, to.spare);
    for (Index x = top; x < top + rows; ++x) {
      const double* row = to.spare + (x - top) * levels;
      Doubles row_total{};
      for (Index y = 0; y < levels; y += width) {
        Doubles c = load(row + y);
        if (y + width > levels) c = lane < static_cast<double>(levels - y) ? c : Doubles{};
        if (all_zero(c)) continue;
        wrong |= !(c >= 0);
        highest = max(c, highest);
        c *= scale;
        row_total += c;
        squares += c * c;
        if (logarithms) cell_information += information(c);
        add_to(ys + y, c);
        add_to(sums + x + y, c);
        add_to(differences + y - x, c);
      }
      to.x[x] = sum(row_total);
    }
  }
  for (Index d = 1; d < levels; ++d) to.differences[d] += to.differences[-d];
  to.cells = {squares, cell_information};
  return sum(wrong) == 0 ? largest(highest) : __builtin_nan("");
}

bool tally_dense(const Image& matrix, const Needs& needs, double* scratch, Tallies out) {
  Marginals marginals(matrix.rows, scratch);
  const double highest = add_dense(matrix, 1, needs.cell_information, marginals);
  if (highest != highest) return false;
  if (highest > 1e20 || (highest > 0 && highest < 1e-20)) {  // the squares could leave the range
    marginals = Marginals(matrix.rows, scratch);
    add_dense(matrix, 1 / max(highest, 1e-300), needs.cell_information, marginals);
  }
  marginals.write(needs, [](Doubles c) { return all_zero(c) ? c : log(c); }, out);
  return true;
}

void add_runs(const Level* levels, Index step, const PairRun* runs, Index count,
              FoldedMatrix& matrix) {
  using Code = std::uint32_t;
  using V = Vec<Code>;
  const V none = V{} + static_cast<Code>(matrix.levels);
  const auto stride = static_cast<Code>(matrix.stride);
  Code codes[block + 2 * lanes<Code>];
  Index pending = 0;
  const auto flush = [&] {
    if (matrix.pairs + pending <= matrix.room) {
      __builtin_memcpy(matrix.listed + matrix.pairs, codes, pending * sizeof(Code));
    }
    for (Index i = 0; i < pending; ++i)
      codes[i] = (codes[i] >> 16U) * stride + (codes[i] & 0xFFFFU);
    increment(codes, pending, Code{1}, matrix.counts);
    matrix.pairs += pending;
    pending = 0;
  };
  for (Index r = 0; r < count; ++r) {
    const Level* firsts = levels + runs[r].first;
    for (Index i = 0; i < runs[r].count; i += lanes<Code>) {
      const V a = load_levels<Code>(firsts + i), b = load_levels<Code>(firsts + i + step);
      const V low = min(a, b), high = max(a, b);
      store(codes + pending, high < none ? (high - low) << 16 | low : none << 16);
      pending += min(runs[r].count - i, Index{lanes<Code>});
      if (pending >= block) flush();
    }
  }
  flush();
}

// A cell that is listed again has been emptied, and adds nothing.
void take_listed(const FoldedMatrix& matrix, const CountLogs* logs, Marginals& to) {
  double *const pairs = to.spare, *const distances = pairs + block / 2 + width;
  for (Index first = 0; first < matrix.pairs; first += block / 2) {
    const Index count = min(block / 2, matrix.pairs - first);
    for (Index i = 0; i < count; ++i) {
      const Index x = matrix.listed[first + i] & 0xFFFFU,
                  distance = matrix.listed[first + i] >> 16U;
      std::uint32_t& cell = matrix.counts[distance * matrix.stride + x];
      const double c = pairs[i] = cell;
      distances[i] = static_cast<double>(distance);
      cell = 0;
      to.x[x] += c;
      to.y[x + distance] += c;
      to.sums[distance % 2 * to.levels + distance / 2 + x] += 2 * c;
      to.differences[distance] += 2 * c;
    }
    store(pairs + count, Doubles{});
    store(distances + count, Doubles{});
    for (Index i = 0; i < count; i += width) {
      to.cells.add_folded(load(pairs + i), load(distances + i) == 0, logs);
    }
  }
}

void take_all(const FoldedMatrix& matrix, const CountLogs* logs, Marginals& to) {
  using Counts = Vec<std::int32_t, width>;
  CellSums cells;
  double *const lows = to.x, *const highs = to.y;
  for (Index distance = 0; distance < to.levels; ++distance) {
    auto* row = reinterpret_cast<std::int32_t*>(matrix.counts) + distance * matrix.stride;
    double* sums = to.sums + distance % 2 * to.levels + distance / 2;
    const Index size = to.levels - distance;
    std::int32_t any = 0;
    for (Index x = 0; x < (size + 7) / 8 * 8; ++x) any |= row[x];
    if (any == 0) continue;
    const auto diagonal = splat(static_cast<double>(distance)) == 0;
    Doubles total{};
    for (Index x = 0; x < size; x += width) {
      const Doubles c = __builtin_convertvector((load<std::int32_t, width>(row + x)), Doubles);
      store(row + x, Counts{});
      cells.add_folded(c, diagonal, logs);
      total += c;
      add_to(lows + x, c);
      add_to(highs + x + distance, c);
      add_to(sums + x, 2 * c);
    }
    to.differences[distance] = 2 * sum(total);
  }
  to.cells = cells;
}

// The tallies that IBSI adds to Haralick's.
void write_symmetric(const Marginals& from, const Needs& needs, double levels, Tallies out) {
  const auto at = [&](int name) -> double& { return out.values[name * out.stride]; };
  if (needs.largest_cell) at(tally::largest_cell) = largest(from.cells.highest);
  for (int k = 0; needs.inverses && k < Inverses::count; ++k) {
    at(tally::inverse_difference + k) =
        sum_over(from.differences, from.levels,
                 [&](Doubles c, Doubles d) { return c * Inverses(d, levels).weights[k]; });
  }
  const auto evens = static_cast<double>(from.levels);
  for (int order = 3; needs.higher_moments && order <= 4; ++order) {
    const auto term = [&](Doubles c, Doubles k) {
      const Doubles s = (k < evens ? 2 * k : 2 * (k - evens) + 1) - 2 * at(tally::mean_x);
      return c * s * s * (order == 3 ? s : s * s);
    };
    at(tally::sum_third + order - 3) =
        sum_over(from.sums, 2 * from.levels - 1, term) / at(tally::total);
  }
}

// In the histogram of x + y the even sums come before the odd ones, so that a row adds as a whole.
void tally_folded(FoldedMatrix& matrix, const Needs& needs, double* scratch, Tallies out) {
  Marginals to(matrix.levels, scratch);
  matrix.counts[matrix.levels * matrix.stride] = 0;
  const CountLogs* logs = needs.cell_information ? &count_logs() : nullptr;
  (matrix.pairs <= matrix.room ? take_listed : take_all)(matrix, logs, to);
  matrix.pairs = 0;
  for (Index k = 0; k < to.levels; k += width) add_to(to.x + k, load(to.y + k));
  to.y = to.x;
  to.write(needs, count_logs(), out);
  write_symmetric(to, needs, static_cast<double>(matrix.scale_levels), out);
}

}  // namespace

const TallyKernels tallying{tally_dense, add_runs, tally_folded};

}  // namespace texgeo::TEXGEO_ISA
