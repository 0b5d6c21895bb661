// The covariance of 4×4 patches of unit length. It is the first step of Tyler's estimator, so like
// a SIRV signature it describes the shape of neighbourhoods apart from their local contrast.
#include <array>
#include <cmath>
#include <numbers>

#include "descriptors/channels.hpp"
#include "descriptors/logarithms.hpp"
#include "descriptors/parts/parts.hpp"

namespace texgeo {
namespace {

constexpr Index levels = 3, side = 4, p = side * side;
constexpr float least_squares = 1e-4F;
constexpr double ridge = 1e-4;
// A level with more pixels is sampled on every third row.
constexpr Index ample_pixels = 36'000;
constexpr Index block_pixels = 1024;

PlaneMoments sum_patches(const PyramidLevel& level) {
  const Plane<float>& plane = level.plane;
  // An odd step meets every phase of the rows of a sensor's mosaic or of compression blocks.
  const Index row_step = plane.rows * plane.cols >= ample_pixels ? 3 : 1;
  const Index block_rows = std::max<Index>(block_pixels / level.cols, 1);
  const auto sum_block = [&](Index top) {
    const CellPlanes patches(p + 1, std::min(block_rows, (plane.rows - top - 1) / row_step + 1),
                             level.cols);
    for (Index r = 0; r < patches.rows; ++r) {
      const Index row = top + r * row_step;
      pyramid_kernels().normalize_patches(level.pixels() + (row - 1) * level.stride - 1,
                                          level.stride, level.cols, least_squares,
                                          patches[0] + r * level.cols, patches.step);
      mark_patch(plane, {row, 0, 1, level.cols}, patches[p] + r * level.cols);
    }
    return PlaneMoments(patches);
  };
  PlaneMoments total = sum_block(0);
  for (Index top = block_rows * row_step; top < plane.rows; top += block_rows * row_step)
    total += sum_block(top);
  return total;
}

using Matrix = std::array<double, p * p>;

// Changes one index of a matrix over the pixels of a patch to the 2-D cosine basis, and transposes.
Matrix to_cosines(const Matrix& matrix) {
  static const Matrix basis = [] {
    const auto cosine = [](Index frequency, Index x) {
      const double phase = static_cast<double>(frequency * (2 * x + 1)) / (2 * side);
      return std::cos(std::numbers::pi * phase) * std::sqrt((frequency == 0 ? 1. : 2.) / side);
    };
    Matrix result;
    for (Index k = 0; k < p * p; ++k)
      result[k] = cosine(k % p / side, k / p / side) * cosine(k % side, k / p % side);
    return result;
  }();
  Matrix result{};
  for (Index i = 0; i < p; ++i) {
    for (Index k = 0; k < p; ++k) {
      for (Index j = 0; j < p; ++j) result[i * p + j] += matrix[k * p + i] * basis[k * p + j];
    }
  }
  return result;
}

// Adds the entries that no quarter turn or mirroring changes, and then those that tell direction.
// Entries that a half turn negates are left out: they are near 0 for any stationary texture.
void add_entries(const Matrix& matrix, Descriptor& out) {
  const auto transposed = [](Index k) { return k % side * side + k / side; };
  std::vector<double> directed;
  for (Index i = 1; i < p; ++i) {
    for (Index j = i; j < p; ++j) {
      const bool odd_down = (i / side + j / side) % 2 == 1, odd_across = (i + j) % 2 == 1;
      if (odd_down && odd_across) directed.push_back(matrix[i * p + j]);
      const Index a = transposed(i), b = transposed(j);
      const Index own = i * p + j, twin = std::min(a, b) * p + std::max(a, b);
      if (odd_down || odd_across || twin < own) continue;
      out.add(matrix[own] + matrix[twin]);
      if (twin > own) directed.push_back(matrix[own] - matrix[twin]);
    }
  }
  for (const double value : directed) out.add(value);
}

}  // namespace

void add_neighbourhoods(Pyramids& pyramids, Descriptor& out) {
  std::array<Matrix, levels> matrices, logarithms;
  for (Index l = 0; l < levels; ++l) {
    const PlaneMoments moments = sum_patches(pyramids.grey[l]);
    Matrix products;
    for (Index k = 0; k < p * p; ++k) {
      const Index i = std::max(k / p, k % p), j = std::min(k / p, k % p);
      products[k] = moments.product(i, j) + (i == j ? ridge : 0);
    }
    matrices[l] = to_cosines(to_cosines(products));
  }
  apply_spectral({SpectralFunction::log, p, matrices[0].data(), p * p, levels, nullptr,
                  logarithms[0].data(), single_tolerance});
  for (const Matrix& logarithm : logarithms) add_entries(logarithm, out);
}

}  // namespace texgeo
