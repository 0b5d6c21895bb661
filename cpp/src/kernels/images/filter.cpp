#include "kernels/images/filter.hpp"

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// Filters `Rows` rows at once, which gives enough independent sums to hide their latency.
template <class T, int Lanes, int Rows, bool Low, bool High>
void filter_rows(const FilterJob<T> job, Index first_row) {
  using V = Vec<T, Lanes>;
  for (Index next = 0; next < job.cols; next += Lanes) {
    const Index col = min(next, job.cols - Lanes);  // the last vector overlaps the one before
    const T* input = job.input + first_row * job.input_stride + col;
    V low[Rows] = {}, high[Rows] = {};
#pragma GCC unroll 2
    for (Index k = 0; k < job.taps; ++k) {
      const T* tap = input + job.offsets[k];
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
        const V value = in_register(load<T, Lanes>(tap + row * job.input_stride));
        if (Low) low[row] += value * job.lowpass[k];
        if (High) high[row] += value * job.highpass[k];
      }
    }
    if (job.noise > 0) {
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
        low[row] = abs(low[row]) <= job.noise ? V{} : low[row];
        high[row] = abs(high[row]) <= job.noise ? V{} : high[row];
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      const Index at = (first_row + row) * job.output_stride + col;
      if (Low) store(job.low + at, low[row]);
      if (High) store(job.high + at, high[row]);
    }
  }
}

template <class T, int Lanes, bool Low, bool High, int Rows = (Low && High ? 4 : 8)>
void filter_block(const FilterJob<T>& job, Index row = 0) {
  for (; row + Rows <= job.rows; row += Rows) filter_rows<T, Lanes, Rows, Low, High>(job, row);
  if constexpr (Rows > 1) filter_block<T, Lanes, Low, High, Rows / 2>(job, row);
}

template <class T, int Lanes = lanes<T>>
void run(const FilterJob<T>& job) {
  if constexpr (Lanes > 1) {
    if (job.cols < Lanes) return run<T, (Lanes > 4 ? 4 : 1)>(job);
  }
  if (job.low != nullptr && job.high != nullptr) {
    filter_block<T, Lanes, true, true>(job);
  } else if (job.low != nullptr) {
    filter_block<T, Lanes, true, false>(job);
  } else if (job.high != nullptr) {
    filter_block<T, Lanes, false, true>(job);
  }
}

}  // namespace

const FilterKernels filter{run<float>, run<double>};

}  // namespace texgeo::TEXGEO_ISA
