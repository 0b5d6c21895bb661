#include "greylevel/zones.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "greylevel/edge_distances.hpp"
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

// What Zones::fold lists for a part, with the roots first.
struct Heads {
  Buffer<std::uint32_t> list;
  Index count = 0, roots = 0;
};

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
      // A head hands nothing to itself. No branch could predict which pixels are heads.
      const Index given = parents[pixel];
      const Index child_bits = ((given - pixel) & ~(given - start)) >> 63;
      const Index parent = pixel + ((given - pixel) & child_bits);
      heads[count] = static_cast<std::uint32_t>(pixel);
      count += 1 + child_bits;
      sizes[parent] += sizes[pixel] & static_cast<std::uint32_t>(child_bits);
      if constexpr (Distances) distances[parent] = std::min(distances[parent], distances[pixel]);
    }
  }
  return count;
}

void Zones::count(const Section& section, Index parts, SizeMatrix* by_size,
                  SizeMatrix* by_distance) const {
  const bool measured = by_distance != nullptr;
  grow_forest(section, parts);
  if (measured)
    measure_edge_distances(canvas_->frame(), section.spans, volume_, parts, distances_.data());
  std::vector<Heads> heads(parts);
  const double cost = static_cast<double>(section.levels.size()) / static_cast<double>(parts);
  parallel_for(parts, cost, [&](Index part) {
    const auto spans = part_of(section.spans, part, parts);
    Index pixels = 1;
    for (const PairRun& span : spans) pixels += span.count;
    auto& [list, count, roots] = heads[part];
    list = Buffer<std::uint32_t>(pixels);
    count = measured ? fold<true>(spans, list.data()) : fold<false>(spans, list.data());
    const auto is_root = [&](std::uint32_t head) { return parents_[head] == head; };
    roots =
        part == 0 ? count : std::partition(list.data(), list.data() + count, is_root) - list.data();
  });
  for (const auto& [list, count, roots] : heads) {
    for (const std::uint32_t head : std::span(list.data() + roots, count - roots)) {
      const std::uint32_t top = root(head);
      sizes_[top] += sizes_[head];
      if (measured) distances_[top] = std::min(distances_[top], distances_[head]);
    }
  }
  // The other parts count into copies of the matrices, which are still empty.
  const auto copies = [&](const SizeMatrix* matrix) {
    return matrix == nullptr ? std::vector<SizeMatrix>() : std::vector(parts - 1, *matrix);
  };
  std::vector<SizeMatrix> more_sizes = copies(by_size), more_distances = copies(by_distance);
  parallel_for(parts, cost, [&, levels = canvas_->levels()](Index part) {
    SizeMatrix* sizes = part == 0 || by_size == nullptr ? by_size : &more_sizes[part - 1];
    SizeMatrix* distances = part == 0 || !measured ? by_distance : &more_distances[part - 1];
    for (const std::uint32_t head : std::span(heads[part].list.data(), heads[part].roots)) {
      if (levels[head] == outside) continue;
      if (sizes != nullptr) sizes->add(levels[head], sizes_[head]);
      if (measured) distances->add(levels[head], distances_[head]);
    }
    if (!measured) return;
    for (const auto& [first, count] : part_of(section.spans, part, parts)) {
      std::fill_n(&distances_[first], count, 0);
    }
  });
  for (const SizeMatrix& other : more_sizes) by_size->add(other);
  for (const SizeMatrix& other : more_distances) by_distance->add(other);
}

}  // namespace texgeo
