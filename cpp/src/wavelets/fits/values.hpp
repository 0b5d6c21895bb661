// The values of a sample as doubles, without a copy where they are stored so.
#pragma once

#include "images/pixels.hpp"
#include "kernels/wavelets/samples.hpp"

namespace texgeo {

/// Returns `count` values from value `first`, followed by zeros up to a multiple of `padding`,
/// either in place or in `buffer`. Those left out are NaN or infinite.
inline const double* read_values(const Image& sample, Index first, Index count, Index padding,
                                 double* buffer) {
  const bool adjoin =
      sample.col_stride == 1 && (sample.rows == 1 || sample.row_stride == sample.cols);
  if (sample.type == PixelType::float64 && sample.slices == 1 && sample.channels == 1 && adjoin &&
      sample.mask == nullptr && count % padding == 0) {
    return static_cast<const double*>(sample.data) + first;
  }
  pixel_kernels().read(sample, first, count, buffer);
  std::fill(buffer + count, buffer + round_up(count, padding), 0);
  return buffer;
}

}  // namespace texgeo
