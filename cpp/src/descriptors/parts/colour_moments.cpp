#include <Eigen/Dense>
#include <cmath>

#include "descriptors/bands.hpp"
#include "descriptors/logarithms.hpp"
#include "descriptors/parts/parts.hpp"
#include "images/pixels.hpp"
#include "images/plane.hpp"

namespace texgeo {
namespace {

using Column = Eigen::Map<Eigen::ArrayXd>;

// The summed products of brightness, the two colour differences and the constant 1. Differences
// from the first channel are exactly 0 in a grey image, whatever its offset.
Eigen::Matrix4d sum_products(const PreparedImage& prepared) {
  const Image& image = prepared.source;
  const std::vector<std::uint8_t>& valid = prepared.grey.valid;
  const Index bands = image.band_count();
  // The centre saves digits, and the gain keeps squares finite.
  const Summary range = summarize(image);
  const double centre = range.low / 2 + range.high / 2;
  const double unit = std::max(std::abs(range.low), std::abs(range.high));
  const double gain = std::isnormal(unit) ? 1 / unit : 1;

  const auto sum_block = [&](const double* grey, Index first, Index count) -> Eigen::Matrix4d {
    const Buffer<double> storage(6 * count);
    const auto column = [&](Index k) { return Column(&storage[k * count], count); };
    Column base = column(4), values = column(5);
    pixel_kernels().read(band_of(image, 0), first, count, base.data());
    for (Index third = 0; third < 3; ++third) {
      const Index begin = third * bands / 3, end = (third + 1) * bands / 3;
      column(third) = 0;
      for (Index band = std::max<Index>(begin, 1); band < end; ++band) {
        pixel_kernels().read(band_of(image, band), first, count, values.data());
        column(third) += (values - base) * (gain / static_cast<double>(end - begin));
      }
    }
    double* v = storage.data();
    for (Index i = 0; i < count; ++i) {
      const bool used = valid.empty() || valid[first + i] != 0;
      const double red = v[i], green = v[count + i], blue = v[2 * count + i];
      v[i] = used ? (grey[i] - centre) * gain : 0;
      v[count + i] = used ? red - green : 0;
      v[2 * count + i] = used ? blue - (red + green) / 2 : 0;
      v[3 * count + i] = used ? 1 : 0;
    }
    const Eigen::Map<Eigen::MatrixX4d> samples(v, count, 4);
    return samples.transpose().lazyProduct(samples);
  };
  return reduce_blocks(
      image, sum_block,
      [](const Eigen::Matrix4d& a, const Eigen::Matrix4d& b) -> Eigen::Matrix4d { return a + b; });
}

}  // namespace

void add_colour_moments(const PreparedImage& image, Descriptor& out) {
  Eigen::Matrix4d moments = sum_products(image);
  moments /= moments(3, 3);
  const Eigen::Vector3d mean = moments.col(3).head<3>();
  const Eigen::Matrix3d covariance = moments.topLeftCorner<3, 3>() - mean * mean.transpose();
  // A flat coloured image has no contrast to measure its colour by.
  const double chroma = mean.tail<2>().squaredNorm();
  const double contrast = covariance.trace() + 1e-4 * chroma;
  out.add_logarithm(3, least_variance,
                    [&](Index i, Index j) { return covariance(i, j) / contrast; });
  for (const Index k : {1, 2}) out.add(std::asinh(mean[k] / std::sqrt(contrast)));
  for (const Index k : {1, 2}) out.add(mean[k] / std::sqrt(chroma + 0.01 * contrast));
}

}  // namespace texgeo
