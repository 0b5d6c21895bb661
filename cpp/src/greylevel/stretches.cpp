#include "greylevel/stretches.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "images/pixels.hpp"

namespace texgeo {
namespace {

struct Interval {
  Index begin, end;
};

// The positions on an axis that have a position `step` before them, and those that have none.
Interval paired(Index step, Index size) {
  return {std::max<Index>(step, 0), size + std::min<Index>(step, 0)};
}
Interval unpaired(Index step, Index size) {
  return step < 0 ? Interval{size + step, size} : Interval{0, step};
}

// Calls visit(run) for the numbers in `span` whose remainder by `period` is in `phase`.
template <class Visit>
void for_each_run(Interval span, Index period, Interval phase, const Visit& visit) {
  if (phase.begin == phase.end) return;
  if (phase.end - phase.begin == period) return visit(span);
  for (Index base = span.begin / period * period; base < span.end; base += period) {
    visit({std::max(base + phase.begin, span.begin), std::min(base + phase.end, span.end)});
  }
}

// The same, but visit(run, step) takes every step-th number of a run, which suits a narrow phase.
template <class Visit>
void for_each_comb(Interval span, Index period, Interval phase, const Visit& visit) {
  if (phase.end - phase.begin > 8) {
    return for_each_run(span, period, phase, [&](Interval run) { visit(run, 1); });
  }
  const Index base = span.begin / period * period;
  for (Index at = base + phase.begin; at < base + phase.end; ++at) {
    visit({at < span.begin ? at + period : at, span.end}, period);
  }
}

Triples& thread_triples(int levels) {
  thread_local struct {
    int levels = 0;
    std::unique_ptr<Triples> triples;
  } kept;
  if (kept.levels != levels) kept = {levels, std::make_unique<Triples>()};
  return *kept.triples;
}

}  // namespace

template <class Count>
StretchCounter<Count>::StretchCounter(const Image& image, const Quantizer& quantizer,
                                      std::span<const Offset> offsets, Index levels,
                                      Count* matrices)
    : image_(image),
      quantizer_(quantizer),
      levels_(static_cast<int>(levels)),
      length_(std::min(max_stretch, pixel_count(image))),
      directions_(std::ssize(offsets)) {
  for (Index k = 0; k < std::ssize(offsets); ++k) {
    const Offset& offset = offsets[k];
    if (!fits(offset, image.slices, image.rows, image.cols)) continue;
    const bool near = length_ >= 256 && 6 * std::abs(offset.col) < image.cols &&
                      6 * std::abs(offset.row) < image.rows;
    directions_[direction_count_++] = {offset, near, {nullptr, matrices + k * levels * levels}};
  }
  lay_out();
}

// Offsets whose partners overlap share a piece, so that a pixel is quantised once.
template <class Count>
void StretchCounter<Count>::lay_out() {
  const auto step_of = [&](Index k) { return -flat_step(directions_[k].offset, image_); };
  const Buffer<Index> steps(direction_count_ + 1);
  for (Index k = 0; k < direction_count_; ++k) steps[k] = step_of(k);
  steps[direction_count_] = 0;
  std::sort(steps.data(), steps.data() + direction_count_ + 1);
  pieces_ = Buffer<Piece>(direction_count_ + 1);
  Index size = 0;
  for (Index k = 0; k <= direction_count_; ++k) {
    if (k == 0 || steps[k] - steps[k - 1] > length_) {  // starts on a whole vector
      pieces_[piece_count_++] = {steps[k] & -level_slack, steps[k], round_up(size, level_slack)};
    }
    Piece& piece = pieces_[piece_count_ - 1];
    piece.high = steps[k];
    size = piece.position + piece.high - piece.low + length_;
  }
  values_ = Buffer<Level>(size);
  for (Index k = 0; k < direction_count_; ++k) directions_[k].partners.firsts = shifted(step_of(k));
}

template <class Count>
const Level* StretchCounter<Count>::shifted(Index step) const {
  const Piece* piece = pieces_.data();
  while (piece->high < step) ++piece;
  return &values_[piece->position + step - piece->low];
}

// Pixels before the first or after the last are left out.
template <class Count>
void StretchCounter<Count>::read(Index first) const {
  for (const Piece& piece : std::span(pieces_.data(), piece_count_)) {
    const Index start = first + piece.low, size = piece.high - piece.low + length_;
    const Index begin = std::clamp<Index>(-start, 0, size);
    const Index end = std::clamp(pixel_count(image_) - start, begin, size);
    Level* values = &values_[piece.position];
    std::fill(values, values + begin, static_cast<Level>(levels_));
    if (begin < end)
      quantizer_.read(image_, start + begin, end - begin, values + begin,
                      static_cast<Level>(levels_));
    std::fill(values + end, values + size, static_cast<Level>(levels_));
  }
}

template <class Count>
void StretchCounter<Count>::count(Index first) const {
  read(first);
  const Index size = std::min(length_, pixel_count(image_) - first);
  const Stretch stretch{shifted(0), size / level_slack * level_slack, levels_};
  std::array<Partners<Count>, 4> group{};
  int waiting = 0;
  const auto flush = [&] {
    const Counters<Count>& kernels = pair_kernels();
    // Summing out the triples costs about as much as this many increments.
    const bool repaid = size * (waiting / 2) >= 8 * levels_ * levels_ + 2048;
    const int in_twos = levels_ <= max_triple_levels && repaid ? waiting / 2 * 2 : 0;
    if (in_twos > 0) kernels.count_triples(stretch, group.data(), in_twos, thread_triples(levels_));
    for (int k = in_twos; k < waiting; ++k) kernels.count_pairs(stretch, group[k]);
    waiting = 0;
  };
  for (const Direction& direction : std::span(directions_.data(), direction_count_)) {
    if (direction.near) group[waiting++] = direction.partners;
    if (waiting == std::ssize(group)) flush();
  }
  flush();
  for (const Direction& direction : std::span(directions_.data(), direction_count_)) {
    finish(direction, first, stretch.count, size);
  }
}

// Does pair by pair what the kernels, which took `counted` pixels of near offsets, have left.
template <class Count>
void StretchCounter<Count>::finish(const Direction& direction, Index first, Index counted,
                                   Index size) const {
  const auto adding = [&](Count change) {
    return [first, change, levels = Index{levels_}, seconds = shifted(0), to = direction.partners](
               Interval run, Index step) {
      for (Index i = run.begin - first; i < run.end - first; i += step) {
        const Index a = to.firsts[i], b = seconds[i];
        if (a < levels && b < levels) to.matrix[a * levels + b] += change;
      }
    };
  };
  const Index cols = image_.cols, plane = image_.rows * cols;
  const Index row_step = direction.offset.row * cols, col_step = direction.offset.col;
  const Interval all{first, first + size};
  const auto add_lines = [&](Interval lines, Count change) {
    for_each_run(all, plane, lines, [&](Interval span) {
      for_each_comb(span, cols, paired(col_step, cols), adding(change));
    });
  };
  if (!direction.near) return add_lines(paired(row_step, plane), 1);
  adding(1)({first + counted, all.end}, 1);
  for_each_comb(all, cols, unpaired(col_step, cols), adding(~Count{}));
  if (image_.slices > 1) add_lines(unpaired(row_step, plane), ~Count{});
}

template class StretchCounter<std::uint32_t>;
template class StretchCounter<std::uint64_t>;

}  // namespace texgeo
