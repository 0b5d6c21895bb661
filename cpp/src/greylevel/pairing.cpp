#include "greylevel/pairing.hpp"

#include <cstdlib>
#include <utility>

#include "runtime/check.hpp"

namespace texgeo {

void check_pairing(const Pairing& pairing) {
  check_quantization(pairing.quantization());
  require(!pairing.offsets.empty() && std::ssize(pairing.offsets) <= max_offsets, "there are ",
          pairing.offsets.size(), " offsets, and the limit is 1 to ", max_offsets);
  require(pairing.quantize != Quantize::region,
          "a range for each region is for the grey-level features; give one for the image");
}

bool fits(const Offset& offset, Index slices, Index rows, Index cols) {
  const auto within = [](Index step, Index size) { return -size < step && step < size; };
  return within(offset.slice, slices) && within(offset.row, rows) && within(offset.col, cols);
}

Oriented along_memory(const Image& image, const Pairing& pairing) {
  Oriented result{image, pairing};
  if (image.mask != nullptr) return result;  // a mask is always in row-major order
  Image& to = result.image;
  const auto try_axis = [&](Index& size, Index& stride, Index Offset::* step) {
    if (size < 16 || std::abs(stride) >= std::abs(to.col_stride)) return;
    std::swap(size, to.cols);
    std::swap(stride, to.col_stride);
    for (Offset& offset : result.pairing.offsets) std::swap(offset.*step, offset.col);
  };
  try_axis(to.slices, to.slice_stride, &Offset::slice);
  try_axis(to.rows, to.row_stride, &Offset::row);
  return result;
}

}  // namespace texgeo
