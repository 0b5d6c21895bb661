// From pixels to grey levels.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// A grey level. The number of levels itself marks a pixel that is left out.
using Level = std::uint16_t;

/// If `scaled`, a value's level is (value/2 − half_low) · scale + nudge, rounded down and clamped.
/// Halving keeps the widest range of doubles from overflowing.
struct Quantizer {
  int levels;
  bool scaled;
  double half_low, scale, nudge;
};

struct LevelKernels {
  /// Writes the levels of `count` pixels, from pixel `first` in row-major order. Returns false if a
  /// value that should be a level already is not one.
  bool (*quantize)(const Image& image, const Quantizer& quantizer, Index first, Index count,
                   Level* out);
};

TEXGEO_KERNELS(LevelKernels, level)

}  // namespace texgeo
