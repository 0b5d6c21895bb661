// Descends the mean divergence in (ln scale, ln shape) along the natural gradient of equation 9.
// The Fisher metric is the cost's curvature only for laws close together, so the measured
// curvature replaces it wherever that is positive: a few steps then reach the minimum.
#include "wavelets/geometry/shape_centroid.hpp"

#include <Eigen/LU>
#include <array>
#include <cmath>

#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"
#include "wavelets/geometry/blocks.hpp"
#include "wavelets/geometry/fisher.hpp"

namespace texgeo {
namespace {

using Point = Eigen::Vector2d;

constexpr int max_steps = 200;
constexpr double probe = 1e-4;
constexpr double last_step = 1e-4;  // the error left after it is about its square

// ln(1 + mean divergence) at a point, with its derivatives. The logarithm damps far outliers.
struct Local {
  double value;
  Point gradient;
  Eigen::Matrix2d curvature;
};

class Cost {
 public:
  Cost(Family family, std::span<const ScaleShape> laws)
      : family_(family),
        count_(std::ssize(laws)),
        blocks_(round_up(count_, kernels_.lanes) * shape_terms),
        candidate_(kernels_.lanes * shape_terms) {
    for (Index first = 0; first < count_; first += kernels_.lanes) {
      prepare(laws.subspan(first), blocks_.data() + first * shape_terms);
    }
  }

  [[nodiscard]] Local around(const Point& at) const {
    constexpr std::array<std::array<double, 2>, 6> stencil{
        {{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}}};
    const Index points = family_ == Family::ggd ? 6 : 3;
    std::array<ScaleShape, 6> laws{};
    for (Index i = 0; i < points; ++i) {
      laws[i] = {std::exp(at[0] + probe * stencil[i][0]), std::exp(at[1] + probe * stencil[i][1])};
    }
    std::array<double, max_block_lanes> f{};
    for (Index first = 0; first < points; first += kernels_.candidates) {
      prepare(std::span(laws).subspan(first, points - first), candidate_.data());
      kernels_.sum_shapes(family_, blocks_.data(), count_, candidate_.data(), &f[first]);
    }
    for (Index i = 0; i < points; ++i) f[i] = std::log1p(f[i] / static_cast<double>(count_));

    constexpr double area = probe * probe;
    Local local{f[0], {0, (f[1] - f[2]) / (2 * probe)}, Eigen::Matrix2d::Identity()};
    local.curvature(1, 1) = (f[1] - 2 * f[0] + f[2]) / area;
    if (family_ == Family::ggd) {
      local.gradient[0] = (f[3] - f[4]) / (2 * probe);
      local.curvature(0, 0) = (f[3] - 2 * f[0] + f[4]) / area;
      local.curvature(0, 1) = local.curvature(1, 0) = (f[5] - f[3] - f[1] + f[0]) / area;
    }
    return local;
  }

 private:
  void prepare(std::span<const ScaleShape> laws, double* block) const {
    prepare_block(family_, 0, std::ssize(laws), [&](Index i) { return &laws[i].scale; }, block);
  }

  const DivergenceKernels& kernels_ = divergence_kernels();
  Family family_;
  Index count_;
  Buffer<double> blocks_, candidate_;
};

}  // namespace

ShapeCentroid shape_centroid(Family family, std::span<const ScaleShape> laws) {
  Point at = Point::Zero();
  for (const ScaleShape& law : laws) {
    at += Point(family == Family::ggd ? std::log(law.scale) : 0, std::log(law.shape));
  }
  at /= static_cast<double>(laws.size());

  const Cost cost(family, laws);
  Local local = cost.around(at);
  for (int steps = 0; steps < max_steps; ++steps) {
    const bool convex = local.curvature(0, 0) > 0 && local.curvature.determinant() > 0;
    const Eigen::Matrix2d metric =
        convex ? local.curvature : 2 * shape_information(family, std::exp(at[1]));
    Point step = -metric.inverse() * local.gradient;
    if (!step.allFinite()) break;
    if (step.norm() < last_step) {
      at += step;
      local.value += step.dot(local.gradient) / 2;
      break;
    }
    // Halve the step until it descends.
    for (step /= std::max(1.0, step.norm() / 2); step.norm() > 1e-9; step /= 2) {
      const double log_shape = at[1] + step[1];
      if (log_shape < std::log(least_valid_shape) || log_shape > std::log(most_valid_shape))
        continue;
      if (const Local trial = cost.around(at + step); trial.value < local.value) {
        at += step;
        local = trial;
        break;
      }
    }
    if (step.norm() <= 1e-9) break;
  }
  return {{std::exp(at[0]), std::clamp(std::exp(at[1]), least_valid_shape, most_valid_shape)},
          std::max(0.0, std::expm1(local.value))};
}

}  // namespace texgeo
