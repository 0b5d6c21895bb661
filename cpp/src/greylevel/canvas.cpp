#include "greylevel/canvas.hpp"

#include <algorithm>

#include "greylevel/pairing.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {

Frame::Frame(std::span<const Run> runs, Index image_rows, Index distance, bool volume) {
  corner = {runs.front().line / image_rows, image_rows, runs.front().begin};
  Index last_row = 0, end = 0, first_line = corner.slice * image_rows;
  for (const Run& run : runs) {
    if (run.line >= first_line + image_rows) first_line = run.line / image_rows * image_rows;
    corner.row = std::min(corner.row, run.line - first_line);
    corner.col = std::min<Index>(corner.col, run.begin);
    last_row = std::max(last_row, run.line - first_line);
    end = std::max<Index>(end, run.end);
    pixels += run.end - run.begin;
  }
  sides = {first_line / image_rows - corner.slice + 1, last_row - corner.row + 1, end - corner.col};
  // The gap after a row is also the gap before the next, and likewise for slices.
  const auto gap = [&](Index side) { return std::max<Index>(std::min(distance, side - 1), 1); };
  stride = sides.cols + gap(sides.cols);
  plane = (sides.rows + gap(sides.rows)) * stride + level_slack;
  const Index deep = volume && sides.slices > 1 ? 1 : 0;
  const Index reach = step({deep * gap(sides.slices), gap(sides.rows), gap(sides.cols)});
  margin = round_up(reach, level_slack);
  size = margin + sides.slices * plane + level_slack +
         std::max(reach, (run_overshoot + 1) * step({deep, 1, 1}));
}

void Canvas::clear(Index size) {
  if (size <= capacity_) {
    for (const auto& [first, count] : spans_) std::fill_n(&levels_[first], count, outside);
    return;
  }
  capacity_ = std::max(size, capacity_ + capacity_ / 2);
  levels_ = Buffer<Level>(capacity_);
  fill_in_parallel(levels_.data(), capacity_, outside);
}

void Canvas::paint(std::span<const Run> runs, Index image_rows, const Frame& frame,
                   const Level* levels) {
  clear(frame.size);
  frame_ = &frame;
  spans_.clear();
  blocks_.clear();
  slices_.clear();
  // Room for all, so that the sections' views stay valid.
  spans_.reserve(runs.size());
  blocks_.reserve(runs.size() + frame.pixels / level_slack);
  const Level* next = levels;
  Index covered = 0;
  for (auto run = runs.begin(); run != runs.end();) {
    const Index slice = run->line / image_rows, first_line = slice * image_rows;
    const Index origin =
        frame.margin +
        frame.step({slice - frame.corner.slice, -first_line - frame.corner.row, -frame.corner.col});
    const std::size_t first_span = spans_.size(), first_block = blocks_.size();
    const Level* first_level = next;
    for (; run != runs.end() && run->line < first_line + image_rows; ++run) {
      const Index first = origin + run->line * frame.stride + run->begin;
      const Index count = run->end - run->begin;
      spans_.push_back({first, count});
      next += count;
      for (covered = std::max(covered, first); covered < first + count; covered += level_slack) {
        blocks_.push_back(static_cast<std::uint32_t>(covered));
      }
    }
    slices_.push_back({std::span(spans_).subspan(first_span),
                       std::span(blocks_).subspan(first_block),
                       {first_level, next}});
  }
  whole_ = {spans_, blocks_, {levels, next}};
  for_each_run(runs, frame.pixels, 0.2, [&](Index run, Index before) {
    std::copy_n(levels + before, spans_[run].count, &levels_[spans_[run].first]);
  });
}

std::vector<Index> Canvas::steps(std::span<const Offset> offsets, bool both_ways) const {
  const auto [slices, rows, cols] = frame_->sides;
  std::vector<Index> result;
  result.reserve(2 * offsets.size());
  for (const Offset& offset : offsets) {
    if (!fits(offset, slices, rows, cols)) continue;
    result.push_back(frame_->step(offset));
    if (both_ways) result.push_back(-result.back());
  }
  return result;
}

}  // namespace texgeo
