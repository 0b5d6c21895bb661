#include "descriptors/cell_planes.hpp"

#include <algorithm>

#include "kernels/wavelets/scatter.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {

CellPlanes::CellPlanes(Index channels, Index rows, Index cols)
    : channels(channels),
      rows(rows),
      cols(cols),
      step(round_up(rows * cols, sample_padding)),
      values_(channels * step) {
  for (Index c = 0; c < channels; ++c) std::fill((*this)[c] + rows * cols, (*this)[c + 1], 0);
}

CellPlanes CellPlanes::pooled() const {
  CellPlanes result(channels, ceil_div(rows, 2), ceil_div(cols, 2));
  for (Index c = 0; c < channels; ++c) {
    for (Index row = 0; row < result.rows; ++row) {
      const float* upper = (*this)[c] + 2 * row * cols;
      const bool whole = 2 * row + 1 < rows;
      const float* lower = whole ? upper + cols : upper;
      const float weight = whole ? 0.25F : 0.125F;
      float* __restrict out = result[c] + row * result.cols;
      for (Index col = 0; col < cols / 2; ++col) {
        out[col] = weight *
                   ((upper[2 * col] + lower[2 * col]) + (upper[2 * col + 1] + lower[2 * col + 1]));
      }
      if (cols % 2 == 1) out[cols / 2] = weight * (upper[cols - 1] + lower[cols - 1]);
    }
  }
  return result;
}

void CellPlanes::spread(Index channel, Index shift, const CellPlanes& finer, float* plane) const {
  const Index covered = std::min(finer.cols, cols << shift);
  for (Index row = 0; row < finer.rows; ++row) {
    float* out = plane + row * finer.cols;
    if (row % (Index{1} << shift) != 0) {
      std::copy_n(out - finer.cols, finer.cols, out);
      continue;
    }
    const float* line = (*this)[channel] + std::min(row >> shift, rows - 1) * cols;
    for (Index col = 0; col < covered; ++col) out[col] = line[col >> shift];
    std::fill(out + covered, out + finer.cols, 0);
  }
}

PlaneMoments::PlaneMoments(const CellPlanes& planes)
    : size_(planes.channels), sums_(size_ * size_) {
  const Buffer<float> scratch(sweep_scratch(size_));
  scatter_kernels().floats.sweep({planes[0], planes.step, 1, size_, planes.step, planes[size_ - 1]},
                                 nullptr, scratch.data(), sums_.data());
}

PlaneMoments& PlaneMoments::operator+=(const PlaneMoments& other) {
  for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k] += other.sums_[k];
  return *this;
}

}  // namespace texgeo
