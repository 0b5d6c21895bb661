#include "kernels/greylevel/neighbours.hpp"

#include "kernels/greylevel/family_terms.hpp"
#include "kernels/greylevel/lane_masks.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using Levels = Vec<Level>;
using Words = Vec<std::uint32_t>;

// Calls visit(position) for each vector of T in the blocks.
template <class T, class Visit>
void for_each_vector(const Blocks& blocks, const Visit& visit) {
  for (Index k = 0; k < blocks.count; ++k) {
    for (Index i = 0; i < level_slack; i += lanes<T>) visit(blocks.firsts[k] + i);
  }
}

// Lists the levels at `levels` whose size is not 0.
inline Index list(const Level* levels, Levels sizes, std::uint32_t* codes) {
  Level stored[lanes<Level>];
  store(stored, sizes);
  Index count = 0;
  for (int i = 0; i < lanes<Level>; i += lanes<std::uint32_t>) {
    const Words size = load_levels<std::uint32_t>(stored + i);
    const Words code = size << level_bits | load_levels<std::uint32_t>(levels + i);
    count += compress(code, size, codes + count);
  }
  return count;
}

Index list_runs(const Blocks& blocks, Index step, std::uint32_t* codes) {
  Index count = 0;
  for_each_vector<Level>(blocks, [&](Index position) {
    const Level *first = blocks.levels + position, *next = first + step;
    const Levels level = load(first), zero{};
    // 1 in the lanes whose run has started here and not yet ended.
    Levels running = level != outside ? zero + 1 : zero;
    running = load(first - step) != level ? running : zero;
    running = load(next) == level ? running : zero;
    Levels length = running + running;
    do {
      // Several steps to a test, whose outcome is hard to predict.
      for (int k = 0; k < run_overshoot; ++k) {
        running = load(next += step) == level ? running : zero;
        length += running;
      }
    } while (any(running));
    count += list(first, length, codes + count);
  });
  return count;
}

Index list_dependences(const Blocks& blocks, Steps steps, int tolerance, std::uint32_t* codes) {
  Index count = 0;
  for_each_vector<Level>(blocks, [&](Index position) {
    const Level* centre = blocks.levels + position;
    const Levels level = load(centre);
    Levels dependence = Levels{} + 1;
    for (Index k = 0; k < steps.count; ++k) {
      dependence += dependent(level, load(centre + steps.values[k]), tolerance);
    }
    count += list(centre, level != outside ? dependence : Levels{}, codes + count);
  });
  return count;
}

// A Code holds the sum of a neighbourhood.
template <class Code>
void add_tones(const Blocks& blocks, Steps steps, Code levels, double* table) {
  using V = Vec<Code>;
  constexpr int size = lanes<Code>;
  for_each_vector<Code>(blocks, [&](Index position) {
    const Level* centre = blocks.levels + position;
    V neighbours{}, their_sum{};
    for (Index k = 0; k < steps.count; ++k) {
      const V other = load_levels<Code>(centre + steps.values[k]);
      neighbours = other != outside ? neighbours + 1 : neighbours;
      their_sum = other != outside ? their_sum + other : their_sum;
    }
    const V level = neighbours > 0 ? min(load_levels<Code>(centre), V{} + levels) : V{} + levels;
    Code rows[size], counts[size], sums[size];
    store(rows, level);
    store(counts, neighbours);
    store(sums, their_sum);
    double differences[size];
    for (int i = 0; i < size; i += width) {
      store(differences + i, tone_difference(widen(rows + i), widen(counts + i), widen(sums + i)));
    }
#pragma GCC unroll 4
    for (int i = 0; i < size; ++i) {
      double* cell = table + Index{8} * opaque(rows)[i] + Index{2} * (i % 4);
      store(cell, load<double, 2>(cell) + Vec<double, 2>{1, differences[i]});
    }
  });
}

void add_tones(const Blocks& blocks, Steps steps, int levels, double* table) {
  levels* steps.count <= 0xFFFF ? add_tones(blocks, steps, static_cast<Level>(levels), table)
                                : add_tones(blocks, steps, static_cast<unsigned>(levels), table);
}

// Two adjacent precursors of one level are in one zone already, so only the first needs a link.
Index link(const Blocks& blocks, const Precursors& precursors, std::uint32_t* parents,
           std::uint32_t* sizes, std::uint32_t* joints, std::uint32_t* joined) {
  Index count = 0;
  for_each_vector<std::uint32_t>(blocks, [&](Index position) {
    const Level* centre = blocks.levels + position;
    const Words own = lane_numbers<Words>() + static_cast<std::uint32_t>(position), zero{};
    const Words given = load_levels<std::uint32_t>(centre);
    const Words level = given != outside ? given : ~zero;  // equal to nothing
    Words parent = own, equal{}, needed{};
    for (Index k = 0; k < precursors.steps.count; ++k) {
      const Index step = precursors.steps.values[k];
      const Words bit =
          load_levels<std::uint32_t>(centre + step) == level ? zero + (1U << k) : zero;
      parent = equal == 0 ? own + static_cast<std::uint32_t>(step) : parent;
      needed = (equal & precursors.touching[k]) == 0 ? needed | bit : needed;
      equal |= bit;
    }
    store(parents + position, equal == 0 ? own : parent);
    store(sizes + position, zero + 1);
    needed &= needed - 1;  // the first is the parent
    compress(own, needed, joints + count);
    count += compress(needed, needed, joined + count);
  });
  return count;
}

}  // namespace

const NeighbourKernels neighbour{list_runs, list_dependences, add_tones, link};

}  // namespace texgeo::TEXGEO_ISA
