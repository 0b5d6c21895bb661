// Several values for each cell of a grid.
#pragma once

#include <span>
#include <vector>

#include "runtime/buffer.hpp"

namespace texgeo {

/// One plane a channel. Each is row-major, and is followed by zeros up to `step` values.
class CellPlanes {
 public:
  CellPlanes(Index channels, Index rows, Index cols);

  float* operator[](Index channel) const { return &values_[channel * step]; }

  /// The means over blocks of 2×2 cells, with zeros past the edges.
  [[nodiscard]] CellPlanes pooled() const;

  /// Writes one channel to a plane of the grid `finer`, whose cells are 2^`shift` times smaller.
  void spread(Index channel, Index shift, const CellPlanes& finer, float* plane) const;

  Index channels, rows, cols, step;

 private:
  Buffer<float> values_;
};

/// The means and covariances of some planes.
class PlaneMoments {
 public:
  /// The last of `planes` holds 1 for each cell that counts, and else 0.
  explicit PlaneMoments(const CellPlanes& planes);

  /// Adds the cells of other planes.
  PlaneMoments& operator+=(const PlaneMoments& other);

  [[nodiscard]] double mean(Index i) const { return product(size_ - 1, i); }
  /// These two need j ≤ i.
  [[nodiscard]] double product(Index i, Index j) const {
    return sums_.back() > 0 ? sums_[i * size_ + j] / sums_.back() : 0;
  }
  [[nodiscard]] double covariance(Index i, Index j) const {
    return product(i, j) - mean(i) * mean(j);
  }

 private:
  Index size_;
  std::vector<double> sums_;
};

}  // namespace texgeo
