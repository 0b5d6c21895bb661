// IBSI's features of one region after another.
#pragma once

#include <optional>

#include "greylevel/quantizer.hpp"
#include "greylevel/sections.hpp"

namespace texgeo {

struct Region {
  const Image* image;
  std::span<const Run> runs;
  Frame frame;
  /// Null if the region's own values settle its levels.
  const Quantizer* quantizer;
};

/// Keeps its memory from region to region.
class RegionDescriber {
 public:
  /// `threads` is the number that may share one region.
  RegionDescriber(const Plan& plan, Index threads) : plan_(plan), threads_(threads) {}

  /// Writes the region's record.
  void describe(const Region& region, double* record);

 private:
  void describe_matrices(const Region& region, const Level* levels,
                         std::span<const double> histogram, double* record);
  void write(TagFamily family, const TallyTable& tallies, Index sections, double* record) const;

  const Plan& plan_;
  Index threads_;
  Canvas canvas_;
  Zones zones_;
  SectionTallier tallier_{plan_, canvas_, zones_};
};

}  // namespace texgeo
