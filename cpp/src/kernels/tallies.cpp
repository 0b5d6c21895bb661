#include "kernels/tallies.hpp"

#include "kernels/pixels.hpp"
#include "kernels/tally_terms.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr Index block = 1024;

inline void add_to(double* to, Doubles value) { store(to, load(to) + value); }

// Σ term(c, k) over a histogram that is followed by zeros.
template <class Term>
double sum_over(const double* counts, Index size, const Term& term) {
  Doubles total{}, level = lane_numbers<Doubles>();
  for (Index k = 0; k < size; k += width, level += width) total += term(load(counts + k), level);
  return sum(total);
}

double information_of(const double* counts, Index size) {
  return sum_over(counts, size, [](Doubles c, Doubles) { return information(c); });
}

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

  void write(const Needs& needs, Tallies out) const {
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
    at(tally::squares) = sum(squares);
    at(tally::cell_information) = sum(cell_information);
    if (needs.sum_information) at(tally::sum_information) = information_of(sums, 2 * levels - 1);
    if (needs.difference_information) {
      at(tally::difference_information) = information_of(differences, levels);
    }
  }

  Index levels;
  double *x, *y, *sums;
  double* differences;  // has room for negative indices too
  double* spare;
  Doubles squares{}, cell_information{};
};

// Adds `scale` times the matrix. Returns its largest cell, or NaN if one is negative or NaN.
double add_dense(const Image& matrix, double scale, bool logarithms, Marginals& to) {
  const Index levels = to.levels, block_rows = max(block / levels, Index{1});
  const Doubles lane = lane_numbers<Doubles>();
  Doubles highest{}, squares{}, cell_information{};
  Bits<Doubles> wrong{};
  for (Index top = 0; top < levels; top += block_rows) {
    const Index rows = min(block_rows, levels - top);
    pixel.read(matrix, top * levels, rows * levels, to.spare);
    for (Index x = top; x < top + rows; ++x) {
      const double* row = to.spare + (x - top) * levels;
      Doubles row_total{};
      for (Index y = 0; y < levels; y += width) {
        Doubles c = load(row + y);
        if (y + width > levels) c = lane < static_cast<double>(levels - y) ? c : Doubles{};
        if (reduce((Bits<Doubles>)c, [](auto a, auto b) { return a | b; }) == 0) continue;
        wrong |= !(c >= 0);
        highest = max(c, highest);
        c *= scale;
        row_total += c;
        squares += c * c;
        if (logarithms) cell_information += information(c);
        add_to(to.y + y, c);
        add_to(to.sums + x + y, c);
        add_to(to.differences + y - x, c);
      }
      to.x[x] = sum(row_total);
    }
  }
  for (Index d = 1; d < levels; ++d) to.differences[d] += to.differences[-d];
  to.squares = squares;
  to.cell_information = cell_information;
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
  marginals.write(needs, out);
  return true;
}

void add_runs(const Level* levels, Index step, const PairRun* runs, Index count,
              SparseMatrix& matrix) {
  using Code = std::uint32_t;
  using V = Vec<Code>;
  const V none = V{} + static_cast<Code>(matrix.levels);
  const int shift = matrix.shift;
  Code codes[block + lanes<Code>];
  Index pending = 0;
  const auto flush = [&] {
    Code* __restrict counts = matrix.counts;
    Code* __restrict used = matrix.used + matrix.size;
#pragma GCC unroll 4
    for (Index i = 0; i < pending; ++i) {
      *used = codes[i];
      used += counts[codes[i]]++ == 0;
    }
    matrix.size = used - matrix.used;
    pending = 0;
  };
  for (Index r = 0; r < count; ++r) {
    const Level* firsts = levels + runs[r].first;
    for (Index i = 0; i < runs[r].count; i += lanes<Code>) {
      const V a = load_levels<Code>(firsts + i), b = load_levels<Code>(firsts + i + step);
      const V low = min(a, b), high = max(a, b);
      store(codes + pending, high < none ? (high - low) << shift | low : none << shift);
      pending += min(runs[r].count - i, Index{lanes<Code>});
      if (pending >= block) flush();
    }
  }
  flush();
}

void tally_sparse(SparseMatrix& matrix, const Needs& needs, double* scratch, Tallies out) {
  Marginals to(matrix.levels, scratch);
  const std::uint32_t left_out = matrix.levels << matrix.shift, low_bits = (1U << matrix.shift) - 1;
  matrix.counts[left_out] = 0;
  double *const pairs = to.spare, *const distances = pairs + block / 2 + width;
  for (Index first = 0; first < matrix.size; first += block / 2) {
    const Index count = min(block / 2, matrix.size - first);
    for (Index i = 0; i < count; ++i) {
      const std::uint32_t cell = matrix.used[first + i];
      const std::uint32_t x = cell & low_bits, distance = cell >> matrix.shift;
      const double c = pairs[i] = matrix.counts[cell];
      distances[i] = distance;
      matrix.counts[cell] = 0;
      to.x[x] += c;
      to.y[x + distance] += c;
      to.sums[2 * x + distance] += 2 * c;
      to.differences[distance] += 2 * c;
    }
    store(pairs + count, Doubles{});
    for (Index i = 0; i < count; i += width) {
      // A pair of equal levels counts twice in one cell, and any other once in each of two.
      const auto diagonal = load(distances + i) == 0;
      const Doubles c = diagonal ? 2 * load(pairs + i) : load(pairs + i);
      const Doubles cells = diagonal ? splat(1.0) : splat(2.0);
      to.squares += cells * c * c;
      if (needs.cell_information) to.cell_information += cells * information(c);
    }
  }
  matrix.size = 0;
  for (Index k = 0; k < to.levels; k += width) add_to(to.x + k, load(to.y + k));
  to.y = to.x;
  to.write(needs, out);
}

}  // namespace

const TallyKernels tallying{tally_dense, add_runs, tally_sparse};

}  // namespace texgeo::TEXGEO_ISA
