// fit_ggd and fit_weibull: bring each sample into single precision, scaled to its largest value.
#include <cmath>
#include <functional>

#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "wavelets/fits/scalar.hpp"

namespace texgeo {
namespace {

constexpr Index part_size = 8 * pixel_block;

template <class Estimate>
std::vector<ScaleShape> fit_each(Images samples, float least, bool positive,
                                 const Estimate& estimate) {
  check_images(samples);
  std::vector<ScaleShape> fits(samples.size());
  for_each_image(samples, 1.5, [&](Index i) {
    const Summary summary = summarize(samples[i]);
    require(!positive || summary.low >= 0, "sample ", i, " holds the negative value ", summary.low,
            "; a Weibull law needs values of 0 or more");
    const double unit = std::max({-summary.low, summary.high, 1e-300});
    const Index size = pixel_count(samples[i]), padded = round_up(size, sample_padding);
    const Buffer<float> values(padded);
    const auto convert = [&](const double* grey, Index first, Index count) {
      float* block = values.data() + first;
      pixel_kernels().rescale(grey, count, 0, 1 / unit, block);
      for (Index k = 0; k < count; ++k) block[k] = std::abs(block[k]) > least ? block[k] : 0;
      return count;
    };
    reduce_blocks(samples[i], convert, std::plus());
    std::fill(values.data() + size, values.data() + padded, 0);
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
  return fit_each(samples, 1e-12F, false,
                  [&](SampleParts parts) { return estimate_ggd(parts, method); });
}

std::vector<ScaleShape> fit_weibull(Images samples) {
  return fit_each(samples, 1e-24F, true, estimate_weibull);
}

}  // namespace texgeo
