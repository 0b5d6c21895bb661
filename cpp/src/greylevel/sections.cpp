#include "greylevel/sections.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr Index least_part = 8192, most_parts = 256;
// Long runs and large zones are rare. Any distance or dependence may be common.
constexpr Index tabled_sizes = 32, tabled_cells = Index{1} << 20;

// Each part has a table of `cells`, which must be small beside it.
Index parts_of(const Section& section, Index cells, Index most) {
  return std::clamp<Index>(std::ssize(section.levels) / std::max(least_part, 2 * cells), 1, most);
}

double cost_of(const Section& section, Index parts, Index reads) {
  return 0.5 * static_cast<double>(std::ssize(section.levels) * reads) / static_cast<double>(parts);
}

// Calls visit(blocks) for a few blocks at a time, each of which is read `reads` times.
constexpr Index chunk_blocks = 128;
template <class Visit>
void for_each_chunk(std::span<const std::uint32_t> blocks, Index reads, const Visit& visit) {
  for (Index first = 0; first < std::ssize(blocks); first += chunk_blocks) {
    if (first > 0 || reads > 100) poll_interrupt();
    visit(blocks.subspan(first, std::min(chunk_blocks, std::ssize(blocks) - first)));
  }
}

}  // namespace

void SectionTallier::tally(const Section& section, std::span<const double> counts, Index threads,
                           const FamilyTallies& out) {
  using enum TagFamily;
  const auto to = [&](TagFamily family, Index matrix = 0) {
    const auto [values, stride] = out[static_cast<std::size_t>(family)];
    return Tallies{values + matrix, stride};
  };
  const auto& kernels = neighbour_kernels();
  const double pixels = std::reduce(counts.begin(), counts.end());
  if (pixels == 0) return;
  levels_ = std::ssize(counts);
  threads_ = threads;

  for (Index k = 0; plan_.wants(pairs) && k < plan_.matrix_count(pairs); ++k) {
    tally_pairs(section, plan_.offsets(pairs, k), to(pairs, k));
  }
  for (Index k = 0; plan_.wants(runs) && k < plan_.matrix_count(runs); ++k) {
    const auto offsets = plan_.offsets(runs, k);
    const std::vector<Index> steps = canvas_.steps(offsets, false);
    count_sizes(section, tabled_sizes, std::ssize(steps), 1,
                [&](const Blocks& blocks, Index pass, std::uint32_t* codes) {
                  return kernels.list_runs(blocks, steps[pass], codes);
                });
    sizes_.add_single_runs(counts, std::ssize(offsets));
    sizes_.tally(pixels * static_cast<double>(offsets.size()), to(runs, k));
  }
  if (plan_.wants(size_zones) || plan_.wants(distance_zones)) {
    sizes_.reset(levels_, tabled_sizes);
    distances_.reset(levels_, tabled_cells / levels_);
    // Parts that are thin have most of their zones in common.
    const Index parts = parts_of(section, 0, std::max(threads, std::ssize(section.levels) >> 22));
    zones_.count(section, parts, plan_.wants(size_zones) ? &sizes_ : nullptr,
                 plan_.wants(distance_zones) ? &distances_ : nullptr);
    if (plan_.wants(size_zones)) sizes_.tally(pixels, to(size_zones));
    if (plan_.wants(distance_zones)) distances_.tally(pixels, to(distance_zones));
  }
  if (plan_.wants(tones)) tally_tones(section, to(tones));
  if (plan_.wants(dependences)) {
    const std::vector<Index> steps = canvas_.steps(plan_.neighbourhood, true);
    count_sizes(section, tabled_cells / levels_, 1, std::ssize(steps),
                [&](const Blocks& blocks, Index, std::uint32_t* codes) {
                  return kernels.list_dependences(blocks, {steps.data(), std::ssize(steps)},
                                                  static_cast<int>(plan_.options.tolerance), codes);
                });
    sizes_.tally(pixels, to(dependences));
  }
}

void SectionTallier::tally_pairs(const Section& section, std::span<const Offset> offsets,
                                 Tallies out) {
  // With bins of one width the levels vary from region to region, but the matrix can be kept.
  const Index room = round_up(levels_, 32);
  const Needs& needs = plan_.of(TagFamily::pairs).needs;
  if (!pairs_ || pairs_->levels() != room) pairs_ = std::make_unique<FoldedTallier>(room, needs);
  const std::vector<Index> steps = canvas_.steps(offsets, false);
  const Index parts = parts_of(section, room * room, threads_);
  std::vector<std::unique_ptr<FoldedTallier>> others(parts - 1);
  parallel_for(parts, cost_of(section, parts, std::ssize(steps)), [&](Index part) {
    if (part > 0) others[part - 1] = std::make_unique<FoldedTallier>(room, needs);
    FoldedTallier& own = part == 0 ? *pairs_ : *others[part - 1];
    for (const Index step : steps)
      own.add(canvas_.levels(), step, part_of(section.spans, part, parts));
  });
  for (const auto& other : others) pairs_->add(*other);
  pairs_->finish(levels_, out);
}

// Fills sizes_ with what list(blocks, pass, codes) gives for each pass.
template <class List>
void SectionTallier::count_sizes(const Section& section, Index tabled, Index passes, Index reads,
                                 const List& list) {
  const Index parts = parts_of(section, 8 * levels_, threads_);
  std::vector<SizeMatrix> others(parts - 1);
  parallel_for(parts, cost_of(section, parts, passes * reads), [&](Index part) {
    SizeMatrix& own = part == 0 ? sizes_ : others[part - 1];
    own.reset(levels_, tabled);
    const Buffer<std::uint32_t> codes(chunk_blocks * level_slack);
    for_each_chunk(part_of(section.blocks, part, parts), reads, [&](auto chunk) {
      for (Index pass = 0; pass < passes; ++pass) {
        own.add(codes.data(), list(canvas_.blocks(chunk), pass, codes.data()));
      }
    });
  });
  for (const SizeMatrix& other : others) sizes_.add(other);
}

// The differences are not whole numbers, so the parts follow the size alone.
void SectionTallier::tally_tones(const Section& section, Tallies out) const {
  const std::vector<Index> steps = canvas_.steps(plan_.neighbourhood, true);
  const Index cells = 8 * (levels_ + 1), parts = parts_of(section, 8 * cells, most_parts);
  const Buffer<double> tables(parts * cells);
  parallel_for(parts, cost_of(section, parts, 2 + std::ssize(steps) / 8), [&](Index part) {
    std::fill_n(&tables[part * cells], cells, 0);
    for_each_chunk(part_of(section.blocks, part, parts), std::ssize(steps), [&](auto chunk) {
      neighbour_kernels().add_tones(canvas_.blocks(chunk), {steps.data(), std::ssize(steps)},
                                    static_cast<int>(levels_), &tables[part * cells]);
    });
  });
  for (Index part = 1; part < parts; ++part) {
    std::transform(&tables[0], &tables[cells], &tables[part * cells], &tables[0], std::plus{});
  }
  const Buffer<Tone<double>> tones(levels_);
  Index occupied = 0;
  for (Index level = 0; level < levels_; ++level) {
    const double* row = &tables[8 * level];
    tones[occupied] = {static_cast<double>(level + 1), row[0] + row[2] + row[4] + row[6],
                       row[1] + row[3] + row[5] + row[7]};
    occupied += tones[occupied].count > 0 ? 1 : 0;
  }
  const Buffer<double> scratch(24 * occupied);
  family_kernels().tally_tones(tones.data(), occupied, scratch.data(), out);
}

}  // namespace texgeo
