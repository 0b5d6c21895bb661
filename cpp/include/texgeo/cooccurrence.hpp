// Grey-level co-occurrence matrices of images and volumes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "texgeo/image.hpp"
#include "texgeo/quantization.hpp"

namespace texgeo {

inline constexpr Index max_offsets = 1024;
/// The most cells in all the matrices of one call.
inline constexpr Index max_cells = Index{1} << 32;

/// The step from the first pixel of a pair to the second.
struct Offset {
  Index slice = 0, row = 0, col = 0;
};

/// Which pairs of pixels are counted, and how their values become levels.
struct Pairing {
  std::vector<Offset> offsets{{0, 0, 1}, {0, 1, 1}, {0, 1, 0}, {0, 1, -1}};
  Index levels = 32;
  Quantize quantize = Quantize::image;
  ValueRange range{};

  [[nodiscard]] Quantization quantization() const { return {levels, quantize, range}; }
};

/// Checks the arguments, and returns the size of the result: images × offsets × levels × levels.
Index cooccurrence_size(Images images, const Pairing& pairing);

/// Whether 32 bits hold every count that these images could give.
bool counts_fit_32_bits(Images images, bool symmetric);

/// Cell (i, j) counts the pixels of level i that have level j one offset away. `symmetric` counts
/// each pair in both orders.
void cooccurrence(Images images, const Pairing& pairing, bool symmetric,
                  std::span<std::uint32_t> counts);
void cooccurrence(Images images, const Pairing& pairing, bool symmetric,
                  std::span<std::uint64_t> counts);

/// The same matrices, each divided by its sum. One without pairs stays zero.
void normed_cooccurrence(Images images, const Pairing& pairing, bool symmetric,
                         std::span<double> frequencies);

}  // namespace texgeo
