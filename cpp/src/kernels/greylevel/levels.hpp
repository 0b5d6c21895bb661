// From pixels to grey levels.
#pragma once

#include "runtime/isa.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

/// A grey level, from 0.
using Level = std::uint16_t;

/// Marks a pixel that is left out. It is above every level by more than any tolerance.
inline constexpr Level outside = 0x7FFF;

struct Bins {
  enum Kind : std::uint8_t {
    none,   ///< The values are levels.
    equal,  ///< (value/2 − half_low) · scale + nudge, rounded down and clamped.
    edged   ///< The number of `edges` below the value.
  };
  Kind kind;
  int levels;
  Level missing;                  ///< for pixels that are left out
  double half_low, scale, nudge;  ///< halving keeps the widest range of doubles from overflowing
  /// If not 0, `equal` bins span this whole number from the whole number 2 · half_low.
  int whole_span;
  const double* edges;  ///< levels − 1, rising
};

struct LevelKernels {
  /// Writes the levels of `count` pixels, from pixel `first` in row-major order. Returns false if a
  /// value that should be a level already is not one.
  bool (*quantize)(const Image& image, const Bins& bins, Index first, Index count, Level* out);
  /// Writes the least and the greatest value of an unmasked image of contiguous 8- or 16-bit
  /// unsigned pixels. Returns false for any other.
  bool (*find_extremes)(const Image& image, double* low, double* high);
};

TEXGEO_KERNELS(LevelKernels, level)

}  // namespace texgeo
