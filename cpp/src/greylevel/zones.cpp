#include "greylevel/zones.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

// Those that touch most of the others come first.
constexpr std::array<Offset, 13> precursors{{{-1, 0, 0},
                                             {0, -1, 0},
                                             {0, 0, -1},
                                             {-1, -1, 0},
                                             {-1, 0, -1},
                                             {-1, 0, 1},
                                             {-1, 1, 0},
                                             {0, -1, -1},
                                             {0, -1, 1},
                                             {-1, -1, -1},
                                             {-1, -1, 1},
                                             {-1, 1, -1},
                                             {-1, 1, 1}}};

bool adjacent(const Offset& a, const Offset& b) {
  return std::max(
             {std::abs(a.slice - b.slice), std::abs(a.row - b.row), std::abs(a.col - b.col)}) <= 1;
}

// More than the distance from the edge of any region within the limits.
constexpr Index far = 30000;

void approach(std::int16_t* __restrict line, const std::int16_t* __restrict beside,
              const std::int16_t* __restrict behind, Index count) {
  for (Index i = 0; i < count; ++i) {
    line[i] = std::min(line[i], static_cast<std::int16_t>(std::min(beside[i], behind[i]) + 1));
  }
}

}  // namespace

void Zones::prepare(const Canvas& canvas, bool volume, bool with_distances) {
  canvas_ = &canvas;
  volume_ = volume;
  if (capacity_ < canvas.capacity()) {
    capacity_ = canvas.capacity();
    parents_ = Buffer<std::uint32_t>(capacity_);
    sizes_ = Buffer<std::uint32_t>(capacity_);
    if (with_distances) {
      distances_ = Buffer<std::int16_t>(capacity_);
      fill_in_parallel(distances_.data(), capacity_, std::int16_t{});
    }
  }
  const bool deep = volume && canvas.frame().sides.slices > 1;
  std::array<Offset, precursors.size()> used;
  const auto end = std::copy_if(precursors.begin(), precursors.end(), used.begin(),
                                [&](const Offset& offset) { return deep || offset.slice == 0; });
  steps_.clear();
  touching_.clear();
  for (auto own = used.begin(); own != end; ++own) {
    steps_.push_back(canvas.frame().step(*own));
    touching_.push_back(0);
    for (auto other = used.begin(); other != own; ++other) {
      if (adjacent(*own, *other)) touching_.back() |= 1U << (other - used.begin());
    }
  }
}

// Halves the path as it goes. A pixel's parent only ever moves toward its root, so threads may
// race here.
inline std::uint32_t Zones::root(std::uint32_t pixel) const {
  std::uint32_t* const parents = parents_.data();
  const auto parent_of = [&](std::uint32_t p) {
    return __atomic_load_n(parents + p, __ATOMIC_RELAXED);
  };
  for (;;) {
    const std::uint32_t parent = parent_of(pixel), grandparent = parent_of(parent);
    if (parent == grandparent) return parent;
    __atomic_store_n(parents + pixel, grandparent, __ATOMIC_RELAXED);
    pixel = grandparent;
  }
}

inline void Zones::unite(std::uint32_t a, std::uint32_t b) const {
  while ((a = root(a)) != (b = root(b))) {
    std::uint32_t later = std::max(a, b);
    if (__atomic_compare_exchange_n(&parents_[later], &later, std::min(a, b), false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      return;
    }
  }
}

void Zones::grow_forest(const Section& section, Index parts) const {
  const Index room = std::ssize(section.blocks) * level_slack;
  const double cost = static_cast<double>(room) / static_cast<double>(parts);
  const Buffer<std::uint32_t> joints(room), joined(room);
  const Buffer<Index> counts(parts);
  const auto start = [&](Index part) {
    return (part_of(section.blocks, part, parts).data() - section.blocks.data()) * level_slack;
  };
  parallel_for(parts, cost, [&](Index part) {
    counts[part] = neighbour_kernels().link(canvas_->blocks(part_of(section.blocks, part, parts)),
                                            {{steps_.data(), std::ssize(steps_)}, touching_.data()},
                                            parents_.data(), sizes_.data(), &joints[start(part)],
                                            &joined[start(part)]);
  });
  parallel_for(parts, cost, [&](Index part) {
    for (Index k = start(part), end = k + counts[part]; k < end; ++k) {
      for (std::uint32_t bits = joined[k]; bits != 0; bits &= bits - 1) {
        unite(joints[k], static_cast<std::uint32_t>(joints[k] + steps_[std::countr_zero(bits)]));
      }
    }
  });
}

// A shortest path can run along its row first, then forward in memory, and then backward.
void Zones::measure_distances(const Section& section) const {
  const Frame& frame = canvas_->frame();
  // A region one slice thick lies on the edge of a volume everywhere.
  const Index most = volume_ && frame.sides.slices == 1 ? 1 : far;
  const Index deep = volume_ && frame.sides.slices > 1 ? frame.plane : frame.stride;
  for (const auto& [first, count] : section.spans) {
    std::int16_t* line = &distances_[first];
    const auto ramp = static_cast<std::int16_t>(std::min((count + 1) / 2, most));
    std::fill(line + ramp, line + std::max<Index>(count - ramp, ramp), ramp);
    for (std::int16_t i = 0; i < ramp; ++i) line[i] = static_cast<std::int16_t>(i + 1);
    std::int16_t* tail = line + count - ramp;
    for (std::int16_t i = 0; i < ramp; ++i) tail[i] = static_cast<std::int16_t>(ramp - i);
    approach(line, line - frame.stride, line - deep, count);
  }
  for (auto span = section.spans.rbegin(); span != section.spans.rend(); ++span) {
    std::int16_t* line = &distances_[span->first];
    approach(line, line + frame.stride, line + deep, span->count);
  }
}

// Hands each pixel's size and distance to its parent, children first. Lists the heads: the pixels
// that are roots, or whose parent lies before the spans.
template <bool Distances>
Index Zones::fold(std::span<const PairRun> spans, std::uint32_t* heads) const {
  const std::uint32_t* const parents = parents_.data();
  std::uint32_t* const sizes = sizes_.data();
  std::int16_t* const distances = distances_.data();
  Index count = 0;
  for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
    const Index start = spans.front().first;
    for (Index first = span->first, pixel = first + span->count - 1; pixel >= first; --pixel) {
      const Index parent = parents[pixel] < start ? pixel : parents[pixel];
      const std::uint32_t is_child = parent != pixel ? 1 : 0;
      heads[count] = static_cast<std::uint32_t>(pixel);
      count += 1 - is_child;
      sizes[parent] += sizes[pixel] * is_child;
      if constexpr (Distances) distances[parent] = std::min(distances[parent], distances[pixel]);
    }
  }
  return count;
}

void Zones::count(const Section& section, Index parts, SizeMatrix* by_size,
                  SizeMatrix* by_distance) const {
  const bool measured = by_distance != nullptr;
  grow_forest(section, parts);
  if (measured) measure_distances(section);
  std::vector<std::pair<Buffer<std::uint32_t>, Index>> heads(parts);
  const double cost = static_cast<double>(section.levels.size()) / static_cast<double>(parts);
  parallel_for(parts, cost, [&](Index part) {
    const auto spans = part_of(section.spans, part, parts);
    Index pixels = 1;
    for (const PairRun& span : spans) pixels += span.count;
    auto& [list, count] = heads[part];
    list = Buffer<std::uint32_t>(pixels);
    count = measured ? fold<true>(spans, list.data()) : fold<false>(spans, list.data());
  });
  const auto for_each_head = [&](Index first_part, const auto& visit) {
    for (const auto& [list, count] : std::span(heads).subspan(first_part)) {
      std::for_each(list.data(), list.data() + count, visit);
    }
  };
  for_each_head(1, [&](std::uint32_t head) {
    if (parents_[head] == head) return;
    const std::uint32_t top = root(head);
    sizes_[top] += sizes_[head];
    if (measured) distances_[top] = std::min(distances_[top], distances_[head]);
  });
  for_each_head(0, [&, levels = canvas_->levels()](std::uint32_t head) {
    if (parents_[head] != head || levels[head] == outside) return;
    if (by_size != nullptr) by_size->add(levels[head], sizes_[head]);
    if (measured) by_distance->add(levels[head], distances_[head]);
  });
  if (!measured) return;
  for (const auto& [first, count] : section.spans) std::fill_n(&distances_[first], count, 0);
}

}  // namespace texgeo
