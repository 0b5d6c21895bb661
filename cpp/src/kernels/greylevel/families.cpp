#include "kernels/greylevel/families.hpp"

#include "kernels/greylevel/family_terms.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// Calls visit(count, level, size) for each vector of cells.
template <class Visit>
void for_each_cell(const Cells& cells, const Visit& visit) {
  for (Index k = 0; k < cells.count; k += width) {
    const auto inside = lane_numbers<Doubles>() < static_cast<double>(cells.count - k);
    visit(inside ? load(cells.counts + k) : Doubles{}, inside ? load(cells.levels + k) : splat(1.0),
          inside ? load(cells.sizes + k) : splat(1.0));
  }
}

void tally_cells(const Cells& cells, Tallies out) {
  const auto at = [&](int name) -> double& { return out.values[name * out.stride]; };
  Emphases emphases;
  Doubles levels{}, sizes{}, squares{}, logarithms{};
  for_each_cell(cells, [&](Doubles c, Doubles i, Doubles j) {
    emphases.add(c, i, j);
    levels += c * i;
    sizes += c * j;
    squares += c * c;
    logarithms += information(c);
  });
  for (int name = 0; name < Emphases::count; ++name) at(name) = sum(emphases.sums[name]);
  at(size_tally::squares) = sum(squares);
  at(size_tally::information) = sum(logarithms);

  const double total = at(size_tally::total);
  const double mean_level = sum(levels) / total, mean_size = sum(sizes) / total;
  Doubles level_spread{}, size_spread{};
  for_each_cell(cells, [&](Doubles c, Doubles i, Doubles j) {
    level_spread += c * (i - mean_level) * (i - mean_level);
    size_spread += c * (j - mean_size) * (j - mean_size);
  });
  at(size_tally::level_variance) = sum(level_spread) / total;
  at(size_tally::size_variance) = sum(size_spread) / total;
}

void tally_tones(const Tone<double>* tones, Index count, double* scratch, Tallies out) {
  auto* vectors = reinterpret_cast<Tone<Doubles>*>(scratch);
  for (Index k = 0; k < count; ++k) {
    vectors[k] = {splat(tones[k].level), splat(tones[k].count), splat(tones[k].difference)};
  }
  tone_features(vectors, count,
                [&](int name, Doubles value) { out.values[name * out.stride] = value[0]; });
}

void sum_samples(const Samples& samples, const Centres& centres, double* out) {
  using namespace sample_sum;
  Doubles sums[count] = {};
  for (Index k = 0; k < samples.count; k += width) {
    const auto read = [&](const double* from) {
      const Index left = samples.count - k;
      return left >= width ? load(from + k) : load_part(from + k, left, __builtin_nan(""));
    };
    const Doubles value = read(samples.values);
    const Doubles weight = samples.weights == nullptr ? splat(1.0) : read(samples.weights);
    const Doubles x = value == value ? value : splat(centres.mean);
    const Doubles w = value == value ? weight : Doubles{};
    const Doubles deviation = x - centres.mean, square = deviation * deviation;
    const Doubles inner = min(max(x, splat(centres.low)), splat(centres.high)) == x ? w : Doubles{};
    sums[first] += w * deviation;
    sums[second] += w * square;
    sums[third] += w * square * deviation;
    sums[fourth] += w * square * square;
    sums[absolute] += w * abs(deviation);
    sums[from_median] += w * abs(x - centres.median);
    sums[squares] += w * x * x;
    sums[inner_weight] += inner;
    sums[inner_first] += inner * (x - centres.inner_mean);
    sums[inner_absolute] += inner * abs(x - centres.inner_mean);
  }
  for (int name = 0; name < count; ++name) out[name] = sum(sums[name]);
}

}  // namespace

const FamilyKernels family{tally_cells, tally_tones, sum_samples};

}  // namespace texgeo::TEXGEO_ISA
