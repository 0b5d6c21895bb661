#include "greylevel/size_matrix.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/greylevel/families.hpp"
#include "runtime/buffer.hpp"

namespace texgeo {
namespace {

constexpr unsigned level_mask = (1U << level_bits) - 1;

}  // namespace

void SizeMatrix::reset(Index levels, Index tabled) {
  levels_ = levels;
  tabled_ = tabled;
  table_.clear();
  listed_.clear();
  grow(std::min<Index>(tabled, 2 + 256 / levels));
}

void SizeMatrix::grow(Index rows) {
  rows_ = rows;
  table_.resize(rows * levels_);
}

void SizeMatrix::add_large(Index level, Index size) {
  if (size >= tabled_) return listed_.push_back(size << level_bits | level);
  grow(std::min(tabled_, size + size / 2 + 1));
  ++table_[size * levels_ + level];
}

void SizeMatrix::add(const std::uint32_t* codes, Index count) {
  for (const std::uint32_t* end = codes + count; codes < end;) {
    std::uint32_t* const table = table_.data();
    const Index levels = levels_, bound = rows_ << level_bits;
    for (; codes < end && *codes < bound; ++codes) {
      ++table[(*codes >> level_bits) * levels + (*codes & level_mask)];
    }
    if (codes == end) return;
    add_large(*codes & level_mask, *codes >> level_bits);
    ++codes;
  }
}

void SizeMatrix::add(const SizeMatrix& other) {
  grow(std::max(rows_, other.rows_));
  std::ranges::transform(other.table_, table_, table_.begin(), std::plus{});
  listed_.insert(listed_.end(), other.listed_.begin(), other.listed_.end());
}

void SizeMatrix::add_single_runs(std::span<const double> histogram, Index times) {
  std::uint32_t* const singles = &table_[levels_];
  const Index levels = levels_;
  for (Index level = 0; level < levels; ++level) {
    singles[level] = static_cast<std::uint32_t>(static_cast<Index>(histogram[level]) * times);
  }
  for (std::uint32_t size = 2; size < rows_; ++size) {
    const std::uint32_t* row = &table_[size * levels];
    for (Index level = 0; level < levels; ++level) singles[level] -= size * row[level];
  }
  for (const auto code : listed_) singles[code & level_mask] -= code >> level_bits;
}

void SizeMatrix::tally(double pixels, Tallies out) {
  const Index levels = levels_;
  const Index room =
      std::min(rows_ * levels + std::ssize(listed_), static_cast<Index>(pixels)) + 16;
  const Buffer<double> memory(3 * room + levels);
  double *const is = memory.data(), *const js = is + room, *const counts = js + room;
  double* const by_level = counts + room;
  std::fill_n(by_level, levels, 0);
  Index cells = 0;
  double size_squares = 0;
  const auto append = [&](Index level, Index size, Index count) {
    is[cells] = static_cast<double>(level + 1);
    js[cells] = static_cast<double>(size);
    by_level[level] += counts[cells] = static_cast<double>(count);
    cells += count > 0 ? 1 : 0;
  };
  const auto close_size = [&](Index count) {
    size_squares += static_cast<double>(count) * static_cast<double>(count);
  };
  for (Index size = 1; size < rows_; ++size) {
    const std::uint32_t* row = &table_[size * levels];
    const std::uint32_t count = std::accumulate(row, row + levels, 0U);
    for (Index level = 0; count > 0 && level < levels; ++level) append(level, size, row[level]);
    close_size(count);
  }
  std::ranges::sort(listed_);
  for (auto cell = listed_.begin(), first_of_size = cell; cell != listed_.end();) {
    const std::uint64_t code = *cell, size = code >> level_bits;
    const auto next = std::find_if(cell, listed_.end(), [&](auto other) { return other != code; });
    append(static_cast<Index>(code & level_mask), static_cast<Index>(size), next - cell);
    cell = next;
    if (cell == listed_.end() || *cell >> level_bits != size) {
      close_size(cell - std::exchange(first_of_size, cell));
    }
  }
  family_kernels().tally_cells({is, js, counts, cells}, out);
  const auto at = [&](int name) -> double& { return out.values[name * out.stride]; };
  at(size_tally::pixels) = pixels;
  at(size_tally::size_squares) = size_squares;
  at(size_tally::level_squares) = std::transform_reduce(by_level, by_level + levels, by_level, 0.0);
}

}  // namespace texgeo
