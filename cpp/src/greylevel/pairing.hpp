// The offsets of a pairing.
#pragma once

#include "greylevel/quantizer.hpp"
#include "texgeo/cooccurrence.hpp"

namespace texgeo {

void check_pairing(const Pairing& pairing);

/// Whether the offset joins any two pixels of a box of this size.
bool fits(const Offset& offset, Index slices, Index rows, Index cols);

/// The length of an offset that fits, in row-major order.
inline Index flat_step(const Offset& offset, const Image& image) {
  return (offset.slice * image.rows + offset.row) * image.cols + offset.col;
}

/// The same pairs, with the axes swapped if that lets rows be read along memory.
struct Oriented {
  Image image;
  Pairing pairing;
};
Oriented along_memory(const Image& image, const Pairing& pairing);

}  // namespace texgeo
