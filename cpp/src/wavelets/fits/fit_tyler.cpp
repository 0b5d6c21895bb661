// fit_tyler: lays each sample out with one plane a component.
#include <cmath>

#include "runtime/check.hpp"
#include "texgeo/fits.hpp"
#include "wavelets/fits/tyler.hpp"
#include "wavelets/fits/values.hpp"

namespace texgeo {
namespace {

constexpr Index part_rows = 8192;
constexpr double least_float_tolerance = 1e-5;

// A large vector's size that neither outliers nor many zeros sway.
double typical_size(const Image& sample) {
  const Index rows = sample.slices * sample.rows;
  const Buffer<double> row(sample.cols);
  std::vector<double> sizes;
  for (const Index step : {std::max<Index>(1, rows / 16), Index{1}}) {
    for (Index i = 0; i < rows && sizes.size() < 64; i += step) {
      pixel_kernels().read(sample, i * sample.cols, sample.cols, row.data());
      double size = 0;
      for (Index k = 0; k < sample.cols; ++k) size = std::max(size, std::abs(row[k]));
      if (size > 0) sizes.push_back(size);
    }
    if (sizes.empty()) continue;
    const auto upper = sizes.begin() + (std::ssize(sizes) - 1) * 7 / 8;
    std::nth_element(sizes.begin(), upper, sizes.end());
    return std::max(*upper, 1e-300);
  }
  return 1;
}

template <class T>
TylerFit fit_sample(const Image& sample, double tolerance) {
  const Index rows = sample.slices * sample.rows, p = sample.cols;
  const double unit = typical_size(sample);
  // An odd number of cache lines between planes keeps them in different cache sets.
  const Index stride = round_up(std::min(rows, part_rows), sample_padding) + 16;
  std::vector<Vectors<T>> parts(ceil_div(rows, part_rows));
  const Buffer<T> planes(std::ssize(parts) * (p + 1) * stride);
  parallel_for(std::ssize(parts), 0.5 * static_cast<double>(stride * p), [&](Index i) {
    T* data = planes.data() + i * (p + 1) * stride;
    T* norms = data + p * stride;
    const Index count = std::min(part_rows, rows - i * part_rows);
    const Buffer<double> block(sample_padding * p);
    for (Index at = 0; at < count; at += sample_padding) {
      const Index values = std::min(sample_padding, count - at) * p;
      const double* source =
          read_values(sample, (i * part_rows + at) * p, values, sample_padding * p, block.data());
      scatter_functions<T>().spread(source, sample_padding, p, unit, data + at, stride, norms + at);
    }
    parts[i] = {data, stride, 1, p, round_up(count, sample_padding), norms};
  });
  return estimate_tyler<T>(parts, {.tolerance = tolerance, .accelerate = true});
}

}  // namespace

std::vector<double> fit_tyler(Images samples, double tolerance) {
  check_images(samples);
  require(tolerance > 0, "the tolerance is ", tolerance, "; it must be positive");
  if (samples.empty()) return {};
  const Index p = samples[0].cols;
  require(p <= max_dimension, "the vectors have ", p, " components, and the limit is ",
          max_dimension, "; each row is one vector");
  for (const Image& sample : samples) require(sample.cols == p, "the vectors differ in length");

  std::vector<double> scatters(samples.size() * p * p);
  for_each_image(samples, 1 + 0.1 * static_cast<double>(p), [&](Index i) {
    const bool single = tolerance >= least_float_tolerance;
    TylerFit fit = single ? fit_sample<float>(samples[i], tolerance) : TylerFit{};
    // Whitening magnifies the rounding of the vectors by the root of the inflation.
    if (!single || std::sqrt(fit.inflation) * 6e-8 > tolerance)
      fit = fit_sample<double>(samples[i], tolerance);
    double* scatter = scatters.data() + i * p * p;
    if (fit.scatter.empty()) {
      for (Index k = 0; k < p; ++k) scatter[k * p + k] = 1;
      return;
    }
    double trace = 0;
    for (Index k = 0; k < p; ++k) trace += fit.scatter[k * p + k];
    for (Index k = 0; k < p * p; ++k) scatter[k] = fit.scatter[k] * static_cast<double>(p) / trace;
  });
  return scatters;
}

}  // namespace texgeo
