#include "greylevel/counts.hpp"

#include <atomic>
#include <numeric>

#include "greylevel/stretches.hpp"
#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "texgeo/runtime.hpp"

namespace texgeo {
namespace {

template <class Count>
void add_transpose(Count* matrix, Index levels) {
  constexpr Index block = 8;  // rows a power of two apart compete for the ways of the cache
  for (Index top = 0; top < levels; top += block) {
    for (Index j = top; j < levels; ++j) {
      for (Index i = top; i < std::min(top + block, j + 1); ++i) {
        matrix[i * levels + j] = matrix[j * levels + i] += matrix[i * levels + j];
      }
    }
  }
}

void check_result(Images images, const Pairing& pairing, std::size_t size) {
  const Index expected = cooccurrence_size(images, pairing);
  require(static_cast<Index>(size) == expected, "the result has room for ", size,
          " values, but images × offsets × levels × levels is ", expected);
}

template <class Count>
void count_images(Images images, const Pairing& pairing, bool symmetric, std::span<Count> counts) {
  check_result(images, pairing, counts.size());
  require(sizeof(Count) == 8 || counts_fit_32_bits(images, symmetric),
          "an image has too many pixels for 32-bit counts; use 64-bit counts");
  const Index size = std::ssize(pairing.offsets) * pairing.levels * pairing.levels;
  for_each_image(images, counting_cost(images, pairing, 0.2), [&](Index i) {
    const auto [image, oriented] = along_memory(images[i], pairing);
    count_image(image, Quantizer(oriented.quantization(), image), oriented.offsets, pairing.levels,
                symmetric, counts.data() + i * size);
  });
}

}  // namespace

template <class Count>
void count_image(const Image& image, const Quantizer& quantizer, std::span<const Offset> offsets,
                 Index levels, bool symmetric, Count* matrices) {
  const Index pixels = pixel_count(image), stretches = ceil_div(pixels, max_stretch);
  const Index cells = levels * levels, size = std::ssize(offsets) * cells;
  const double stretch_cost =
      0.3 * static_cast<double>(std::min(pixels, max_stretch) * std::ssize(offsets));
  const double matrix_cost = 0.3 * static_cast<double>(cells);
  parallel_for(std::ssize(offsets), matrix_cost,
               [&](Index k) { std::fill_n(matrices + k * cells, cells, 0); });

  // Each further thread needs matrices of its own, which must be small beside the image.
  const Index affordable = std::min({stretches / 2, pixels / cells, (Index{1} << 24) / size + 1});
  const Index workers = std::clamp<Index>(affordable, 1, num_threads());
  std::vector<Buffer<Count>> partial(workers - 1);
  std::atomic<Index> next{0};
  parallel_for(workers, stretch_cost * static_cast<double>(stretches), [&](Index worker) {
    if (next >= stretches) return;
    Count* own = matrices;
    if (worker > 0) {
      own = (partial[worker - 1] = Buffer<Count>(size)).data();
      std::fill_n(own, size, 0);
    }
    const StretchCounter counter(image, quantizer, offsets, levels, own);
    for (Index stretch = next++; stretch < stretches; stretch = next++) {
      poll_interrupt();
      counter.count(stretch * max_stretch);
    }
  });

  if (workers == 1 && !symmetric) return;
  parallel_for(std::ssize(offsets), matrix_cost, [&](Index k) {
    Count* matrix = matrices + k * cells;
    for (const auto& part : partial) {
      if (part.data() == nullptr) continue;
      std::transform(matrix, matrix + cells, part.data() + k * cells, matrix, std::plus{});
    }
    if (symmetric) add_transpose(matrix, levels);
  });
}

template void count_image(const Image&, const Quantizer&, std::span<const Offset>, Index, bool,
                          std::uint32_t*);
template void count_image(const Image&, const Quantizer&, std::span<const Offset>, Index, bool,
                          std::uint64_t*);

double counting_cost(Images images, const Pairing& pairing, double nanoseconds_a_cell) {
  double pixels = 1;
  for (const Image& image : images) pixels += static_cast<double>(pixel_count(image));
  const auto cells = static_cast<double>(std::ssize(images) * pairing.levels * pairing.levels);
  return static_cast<double>(pairing.offsets.size()) * (0.3 + nanoseconds_a_cell * cells / pixels);
}

Index cooccurrence_size(Images images, const Pairing& pairing) {
  check_pairing(pairing);
  check_images(images);
  const Index size = std::ssize(pairing.offsets) * pairing.levels * pairing.levels;
  require(std::ssize(images) <= max_cells / size, images.size(), " images × ",
          pairing.offsets.size(), " offsets × ", pairing.levels, "² levels exceed the limit of ",
          max_cells, " cells; use fewer levels, or fewer images a call");
  return std::ssize(images) * size;
}

bool counts_fit_32_bits(Images images, bool symmetric) {
  check_images(images);
  const Index limit = Index{1} << (symmetric ? 31 : 32);
  return std::ranges::all_of(images,
                             [&](const Image& image) { return pixel_count(image) < limit; });
}

void cooccurrence(Images images, const Pairing& pairing, bool symmetric,
                  std::span<std::uint32_t> counts) {
  count_images(images, pairing, symmetric, counts);
}

void cooccurrence(Images images, const Pairing& pairing, bool symmetric,
                  std::span<std::uint64_t> counts) {
  count_images(images, pairing, symmetric, counts);
}

void normed_cooccurrence(Images images, const Pairing& pairing, bool symmetric,
                         std::span<double> frequencies) {
  check_result(images, pairing, frequencies.size());
  const Index cells = pairing.levels * pairing.levels;
  for_each_image(images, counting_cost(images, pairing, 1), [&](Index i) {
    for_each_matrix(images[i], pairing, symmetric, [&](Index k, const auto* counts) {
      const auto total =
          static_cast<double>(std::max<Index>(1, std::reduce(counts, counts + cells)));
      std::transform(counts, counts + cells,
                     &frequencies[(i * std::ssize(pairing.offsets) + k) * cells],
                     [&](auto count) { return static_cast<double>(count) / total; });
    });
  });
}

}  // namespace texgeo
