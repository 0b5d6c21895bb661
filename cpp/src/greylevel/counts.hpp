// The matrices of one image.
#pragma once

#include <algorithm>

#include "greylevel/pairing.hpp"
#include "runtime/buffer.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {

/// Writes one matrix for each offset. Count is std::uint32_t or std::uint64_t.
template <class Count>
void count_image(const Image& image, const Quantizer& quantizer, std::span<const Offset> offsets,
                 Index levels, bool symmetric, Count* matrices);

/// A rough cost in nanoseconds a pixel, for an image of the batch's mean size.
double counting_cost(Images images, const Pairing& pairing, double nanoseconds_a_cell);

/// Calls use(k, counts) with the matrix of each offset k, holding few matrices at a time.
template <class Use>
void for_each_matrix(const Image& given, const Pairing& pairs, bool symmetric, const Use& use) {
  const Oriented oriented = along_memory(given, pairs);
  const Image& image = oriented.image;
  const Pairing& pairing = oriented.pairing;
  const Quantizer quantizer(pairing.quantization(), image);
  const Index cells = pairing.levels * pairing.levels, count = std::ssize(pairing.offsets);
  const Index group = std::clamp((Index{1} << 20) / cells, Index{1}, count);
  const auto run = [&]<class Count>(Count) {
    const Buffer<Count> matrices(group * cells);
    for (Index first = 0; first < count; first += group) {
      const auto offsets =
          std::span(pairing.offsets).subspan(first, std::min(group, count - first));
      count_image(image, quantizer, offsets, pairing.levels, symmetric, matrices.data());
      parallel_for(std::ssize(offsets), 0.3 * static_cast<double>(cells),
                   [&](Index k) { use(first + k, matrices.data() + k * cells); });
    }
  };
  counts_fit_32_bits({&image, 1}, symmetric) ? run(std::uint32_t{}) : run(std::uint64_t{});
}

}  // namespace texgeo
