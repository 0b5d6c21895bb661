// The matrices of one section of a region, for every family.
#pragma once

#include <memory>

#include "greylevel/canvas.hpp"
#include "greylevel/folded.hpp"
#include "greylevel/plan.hpp"
#include "greylevel/zones.hpp"

namespace texgeo {

/// Where each family's tallies go.
using FamilyTallies = std::array<Tallies, family_count>;

/// Keeps its memory from section to section. A large section is cut into parts for the threads.
class SectionTallier {
 public:
  SectionTallier(const Plan& plan, const Canvas& canvas, const Zones& zones)
      : plan_(plan), canvas_(canvas), zones_(zones) {}

  /// Writes Plan::matrix_count matrices of each family that is wanted and has neighbours.
  /// `counts` is the histogram of the section's levels. `threads` does not change the result.
  void tally(const Section& section, std::span<const double> counts, Index threads,
             const FamilyTallies& out);

 private:
  void tally_pairs(const Section& section, std::span<const Offset> offsets, Tallies out);
  template <class List>
  void count_sizes(const Section& section, Index tabled, Index passes, Index reads,
                   const List& list);
  void tally_tones(const Section& section, Tallies out) const;

  const Plan& plan_;
  const Canvas& canvas_;
  const Zones& zones_;
  Index levels_ = 0, threads_ = 1;
  std::unique_ptr<FoldedTallier> pairs_;
  SizeMatrix sizes_, distances_;
};

}  // namespace texgeo
