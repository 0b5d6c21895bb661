// fit_ggd and fit_weibull: bring the magnitudes of each sample into single precision, near 1.
#include <cmath>

#include "runtime/check.hpp"
#include "wavelets/fits/scalar.hpp"
#include "wavelets/fits/values.hpp"

namespace texgeo {
namespace {

constexpr Index part_size = 8 * pixel_block;

SampleRange merge(const SampleRange& a, const SampleRange& b) {
  return {std::min(a.lowest, b.lowest), std::min(a.smallest, b.smallest),
          std::max(a.largest, b.largest)};
}

// Writes the first `size` magnitudes in units of `unit`, with 0 for those up to `least` units.
SampleRange narrow(const Image& sample, Index size, double unit, double least, float* magnitudes) {
  const auto part = [&](Index i) {
    const Buffer<double> buffer(pixel_block);
    const Index end = std::min(size, (i + 1) * part_size);
    SampleRange range{0, HUGE_VAL, 0};
    for (Index first = i * part_size, count = 0; first < end; first += count) {
      // The last few values go alone, so that the others need no padding.
      count = std::min(pixel_block, end - first);
      if (count > sample_padding) count -= count % sample_padding;
      const double* values = read_values(sample, first, count, sample_padding, buffer.data());
      range = merge(range, sample_kernels().narrow(values, round_up(count, sample_padding), unit,
                                                   least, magnitudes + first));
    }
    return range;
  };
  return parallel_reduce(ceil_div(size, part_size), 0.2 * part_size, part, merge);
}

// Magnitudes up to `least` times the largest are left out.
template <class Estimate>
std::vector<ScaleShape> fit_each(Images samples, double least, bool positive,
                                 const Estimate& estimate) {
  check_images(samples);
  std::vector<ScaleShape> fits(samples.size());
  for_each_image(samples, 1, [&](Index i) {
    const Index size = pixel_count(samples[i]), padded = round_up(size, sample_padding);
    const Buffer<float> values(padded);
    const auto unit_of = [](const SampleRange& some) { return std::max(some.largest, 1e-300); };
    // The first few values usually give a unit that serves, which saves a pass.
    double unit = unit_of(narrow(samples[i], std::min(size, sample_padding), 1, 0, values.data()));
    const SampleRange all = narrow(samples[i], size, unit, least, values.data());
    require(!positive || all.lowest >= 0, "sample ", i, " holds the negative value ", all.lowest,
            "; a Weibull law needs values of 0 or more");
    if (all.largest > 1e4 * unit || all.smallest <= least * all.largest) {
      unit = unit_of(all);
      narrow(samples[i], size, unit, least, values.data());
    }
    std::vector<std::span<float>> parts;
    for (Index first = 0; first < padded; first += part_size) {
      parts.emplace_back(values.data() + first, std::min(part_size, padded - first));
    }
    fits[i] = estimate(parts);
    fits[i].scale *= unit;
  });
  return fits;
}

}  // namespace

std::vector<ScaleShape> fit_ggd(Images samples, GgdMethod method) {
  return fit_each(samples, 1e-12, false,
                  [&](SampleParts parts) { return estimate_ggd(parts, method); });
}

std::vector<ScaleShape> fit_weibull(Images samples) {
  return fit_each(samples, 1e-24, true, estimate_weibull);
}

}  // namespace texgeo
