#include "greylevel/folded.hpp"

#include <algorithm>
#include <array>

#include "images/pixels.hpp"
#include "kernels/greylevel/pairs.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

// Calls visit(run) for the pairs with both pixels in a region, by merging the region's runs with
// the same runs moved by the offset.
template <class Visit>
void for_each_pair_run(std::span<const Run> runs, const Offset& offset, const Image& image,
                       const Visit& visit) {
  const Index line_step = offset.slice * image.rows + offset.row;
  const auto rows = static_cast<std::int32_t>(image.rows);
  for (auto from = runs.begin(), to = from; from != runs.end() && to != runs.end();) {
    const Index lead = from->line + line_step - to->line, end = to->end - offset.col;
    if (lead == 0) {
      const Index begin = std::max<Index>(from->begin, to->begin - offset.col);
      const Index count = std::min<Index>(from->end, end) - begin;
      const Index row = (image.slices == 1 ? from->line : from->line % rows) + offset.row;
      if (count > 0 && row >= 0 && row < rows)
        visit(PairRun{from->line * image.cols + begin, count});
    }
    ++(lead < 0 || (lead == 0 && from->end < end) ? from : to);
  }
}

}  // namespace

Buffer<Level> read_levels(const Image& image, const Quantizer& quantizer) {
  const Index pixels = pixel_count(image);
  Buffer<Level> values(pixels + level_slack);
  parallel_for(ceil_div(pixels, max_stretch), 0.3 * max_stretch, [&](Index part) {
    const Index first = part * max_stretch;
    quantizer.read(image, first, std::min(max_stretch, pixels - first), &values[first]);
  });
  return values;
}

FoldedTallier::FoldedTallier(Index levels, const Needs& needs)
    : needs_(needs), scratch_(tally_scratch(levels)) {
  const Index stride = round_up(levels, 8), cells = levels * stride + 1;
  const Index room = levels * levels / 8 + 32;  // past this, reading every cell is quicker
  counts_ = Buffer<std::uint32_t>(cells);
  std::fill_n(counts_.data(), cells, 0);
  listed_ = Buffer<std::uint32_t>(room);
  matrix_ = {levels, stride, counts_.data(), listed_.data(), room, 0, levels};
}

void FoldedTallier::tally(const Image& image, const Level* values, std::span<const Run> runs,
                          const Offset& offset, Tallies out) {
  if (!fits(offset, image.slices, image.rows, image.cols)) return;
  std::array<PairRun, 256>
      pending;  // NOLINT(*-member-init): clearing costs more than a small region
  Index count = 0;
  const auto flush = [&] {
    add(values, flat_step(offset, image), std::span(pending).first(count));
    count = 0;
  };
  for_each_pair_run(runs, offset, image, [&](const PairRun& run) {
    pending[count++] = run;
    if (count == std::ssize(pending)) flush();
  });
  flush();
  finish(matrix_.levels, out);
}

void FoldedTallier::tally(const std::uint32_t* square, Tallies out) {
  const Index levels = matrix_.levels;
  for (Index distance = 0; distance < levels; ++distance) {
    const std::uint32_t *above = square + distance, *below = square + distance * levels;
    std::uint32_t* row = matrix_.counts + distance * matrix_.stride;
    for (Index x = 0, at = 0; x < levels - distance; ++x, at += levels + 1) {
      row[x] = above[at] + (distance > 0 ? below[at] : 0);
    }
  }
  matrix_.pairs = matrix_.room + 1;
  finish(matrix_.levels, out);
}

void FoldedTallier::add(const Level* values, Index step, std::span<const PairRun> runs) {
  constexpr Index chunk = 256;
  for (Index first = 0; first < std::ssize(runs); first += chunk) {
    kernels_.add_runs(values, step, &runs[first], std::min(chunk, std::ssize(runs) - first),
                      matrix_);
    if (matrix_.pairs > max_stretch) poll_interrupt();
  }
}

void FoldedTallier::add(const FoldedTallier& other) {
  const Index cells = matrix_.levels * matrix_.stride;
  std::transform(matrix_.counts, matrix_.counts + cells, other.matrix_.counts, matrix_.counts,
                 std::plus{});
  matrix_.pairs = matrix_.room + 1;
}

void FoldedTallier::finish(Index used_levels, Tallies out) {
  if (needs_.maximal_correlation) {
    out.values[texgeo::tally::maximal_correlation * out.stride] = maximal_correlation(matrix_);
  }
  matrix_.scale_levels = used_levels;
  kernels_.tally_folded(matrix_, needs_, scratch_.data(), out);
}

}  // namespace texgeo
