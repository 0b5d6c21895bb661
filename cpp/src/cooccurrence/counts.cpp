#include "cooccurrence/counts.hpp"

#include <atomic>
#include <numeric>

#include "image/pixels.hpp"
#include "kernels/pairs.hpp"
#include "runtime/check.hpp"
#include "texgeo/runtime.hpp"

namespace texgeo {
namespace {

// Counts stretches of one image into one set of matrices.
template <class Count>
class StretchCounter {
 public:
  StretchCounter(const Image& image, const LevelReader& reader, std::span<const Offset> offsets,
                 Index levels, Count* matrices)
      : image_(image),
        reader_(reader),
        levels_(static_cast<int>(levels)),
        length_(std::min(max_stretch, pixel_count(image))),
        partners_(std::ssize(offsets)) {
    for (Index k = 0; k < std::ssize(offsets); ++k) {
      if (!fits(offsets[k], image.slices, image.rows, image.cols)) continue;
      partners_[partner_count_++] = {offsets[k], nullptr, matrices + k * levels * levels};
    }
    lay_out();
    // Summing out the triples costs about as much as this many pixels save.
    if (levels <= max_triple_levels && partner_count_ > 1 && length_ >= 4 * levels * levels + 512) {
      const Index size = (levels + 1) * (levels + 1) * max_triple_levels;
      triples_ = Buffer<std::uint16_t>(size);
      std::fill_n(triples_.data(), size, 0);
    }
  }

  void count(Index first) const {
    const Index pixels = pixel_count(image_);
    for (Index p = 0; p < piece_count_; ++p) {
      const Piece& piece = pieces_[p];
      const Index start = first + piece.low, begin = std::max<Index>(start, 0);
      const Index end = std::min(first + piece.high + length_, pixels);
      if (begin < end) reader_.read(begin, end - begin, &values_[piece.position + begin - start]);
    }
    const Counters<Count>& kernels = pair_kernels();
    const Stretch stretch{&image_, first, std::min(length_, pixels - first), levels_, shifted(0)};
    Index k = 0;
    for (; triples_.data() != nullptr && k + 1 < partner_count_; k += 2) {
      kernels.count_triples(stretch, &partners_[k], triples_.data());
    }
    for (; k < partner_count_; ++k) kernels.count_pairs(stretch, partners_[k]);
  }

 private:
  // The stretch moved by each step from `low` to `high`, kept at `position` in the values.
  struct Piece {
    Index low, high, position;
  };

  // Offsets whose partners overlap share a piece, so that a pixel is quantised once.
  void lay_out() {
    const Buffer<Index> steps(partner_count_ + 1);
    for (Index k = 0; k < partner_count_; ++k) steps[k] = -flat_step(partners_[k].offset, image_);
    steps[partner_count_] = 0;
    std::sort(steps.data(), steps.data() + partner_count_ + 1);
    pieces_ = Buffer<Piece>(partner_count_ + 1);
    Index size = 0;
    for (Index k = 0; k <= partner_count_; ++k) {
      if (k == 0 || steps[k] - steps[k - 1] > length_) {
        pieces_[piece_count_++] = {steps[k], steps[k], size};
      }
      Piece& piece = pieces_[piece_count_ - 1];
      piece.high = steps[k];
      size = piece.position + piece.high - piece.low + length_;
    }
    values_ = Buffer<Level>(size + level_slack);
    for (Index k = 0; k < partner_count_; ++k) {
      partners_[k].values = shifted(-flat_step(partners_[k].offset, image_));
    }
  }

  [[nodiscard]] const Level* shifted(Index step) const {
    const Piece* piece = pieces_.data();
    while (piece->high < step) ++piece;
    return &values_[piece->position + step - piece->low];
  }

  const Image& image_;
  const LevelReader& reader_;
  int levels_;
  Index length_, partner_count_ = 0, piece_count_ = 0;
  Buffer<Partners<Count>> partners_;
  Buffer<Piece> pieces_;
  Buffer<Level> values_;
  Buffer<std::uint16_t> triples_;
};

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
    count_image(images[i], LevelReader(images[i], pairing), pairing.offsets, pairing.levels,
                symmetric, counts.data() + i * size);
  });
}

}  // namespace

template <class Count>
void count_image(const Image& image, const LevelReader& reader, std::span<const Offset> offsets,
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
    const StretchCounter counter(image, reader, offsets, levels, own);
    for (Index stretch = next++; stretch < stretches; stretch = next++) {
      check_interrupt(stretch_cost);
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

template void count_image(const Image&, const LevelReader&, std::span<const Offset>, Index, bool,
                          std::uint32_t*);
template void count_image(const Image&, const LevelReader&, std::span<const Offset>, Index, bool,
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
