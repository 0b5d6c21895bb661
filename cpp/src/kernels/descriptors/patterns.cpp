#include "kernels/descriptors/patterns.hpp"

#include "kernels/simd.hpp"
#include "texgeo/patterns.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<float>;
using Codes = Bits<V>;
constexpr int width = lanes<float>;
constexpr int rows_at_once = vector_registers / 8;  // they share the loads of the weights
constexpr int copies = 4;  // of the histogram, so that equal codes do not wait for each other

template <int Rows>
void encode(const PatternJob& job, const float* centres, Codes* codes) {
  V threshold[Rows], total[Rows];
  Codes ones[Rows] = {}, changes[Rows] = {}, previous[Rows];
  const auto is_bright = [&](const Neighbor& neighbor, int row) {
    const float* at = centres + row * job.stride;
    V value = load(at + neighbor.offsets[0]) * neighbor.weights[0];
    for (int k = 1; k < 4; ++k) value += load(at + neighbor.offsets[k]) * neighbor.weights[k];
    total[row] += value;
    const Codes bit = value >= threshold[row];
    ones[row] -= bit;
    return bit;
  };
  for (int row = 0; row < Rows; ++row) {
    total[row] = threshold[row] = load(centres + row * job.stride) - job.tie;
    previous[row] = is_bright(job.neighbors[0], row);
  }
  for (Index point = 1; point < job.points; ++point) {
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      const Codes bit = is_bright(job.neighbors[point], row);
      changes[row] -= bit ^ previous[row];
      previous[row] = bit;
    }
  }
  // A pattern that read NaN goes to a spare bin.
  const Codes mixed = Codes{} + static_cast<Lane<Codes>>(job.points + 1);
  for (int row = 0; row < Rows; ++row) {
    codes[row] = total[row] != total[row] ? mixed + 1 : changes[row] <= 2 ? ones[row] : mixed;
  }
}

void count(const PatternJob& job, Index* counts) {
  std::uint32_t histograms[copies][max_ring_points + 3];
  for (auto& histogram : histograms) __builtin_memset(histogram, 0, 4 * (job.points + 3));
  for (Index row = 0; row < job.rows;) {
    const int rows = job.rows - row >= rows_at_once ? rows_at_once : 1;
    for (Index col = 0; col < job.cols; col += width) {
      Codes codes[rows_at_once];
      const float* centres = job.centres + row * job.stride + col;
      rows == 1 ? encode<1>(job, centres, codes) : encode<rows_at_once>(job, centres, codes);
      const Index used = min<Index>(width, job.cols - col);
      for (Index lane = 0; lane < used; ++lane) {
        for (int r = 0; r < rows; ++r) ++histograms[(r + lane) % copies][codes[r][lane]];
      }
    }
    row += rows;
  }
  for (const auto& histogram : histograms) {
    for (Index code = 0; code < job.points + 2; ++code) counts[code] += histogram[code];
  }
}

}  // namespace

const PatternKernels pattern{count};

}  // namespace texgeo::TEXGEO_ISA
