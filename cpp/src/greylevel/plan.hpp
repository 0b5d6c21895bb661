// What a call for IBSI's features has to compute.
#pragma once

#include <array>
#include <vector>

#include "greylevel/averages.hpp"
#include "greylevel/tags.hpp"
#include "texgeo/grey_levels.hpp"

namespace texgeo {

/// The families that look at neighbours.
inline constexpr std::array matrix_families{TagFamily::pairs,      TagFamily::runs,
                                            TagFamily::size_zones, TagFamily::distance_zones,
                                            TagFamily::tones,      TagFamily::dependences};

/// Checked options. The offsets lead forward in memory, and each stands for its opposite too.
struct Plan {
  /// `deep` tells a volume, or a window, of several slices.
  Plan(const GreyLevelOptions& options, bool deep);

  [[nodiscard]] const FeatureSet& of(TagFamily family) const {
    return features[static_cast<std::size_t>(family)];
  }
  [[nodiscard]] bool wants(TagFamily family) const { return !of(family).empty(); }
  /// Whether anything but the intensities is wanted.
  [[nodiscard]] bool wants_levels() const {
    return std::ssize(of(TagFamily::intensities).codes) < record_size;
  }
  /// Refuses too many levels for the features, once their number is known.
  void check_levels(Index levels) const;
  /// The tallies that a matrix of the family has.
  [[nodiscard]] static Index tally_count(TagFamily family);

  /// The matrices that the family has in a slice or a volume: 1, or one for each direction.
  [[nodiscard]] Index matrix_count(TagFamily family) const;
  /// The values that a record has for each of the family's tags.
  [[nodiscard]] Index values_a_tag(TagFamily family) const {
    return options.directions == Directions::each ? matrix_count(family) : 1;
  }
  /// The offsets that are counted in one of them.
  [[nodiscard]] std::span<const Offset> offsets(TagFamily family, Index matrix) const;

  const GreyLevelOptions& options;
  bool volume;    ///< neighbours are 3-D
  bool by_slice;  ///< each slice has matrices of its own
  std::vector<Offset> directions, pair_offsets, neighbourhood;
  std::array<FeatureSet, family_count> features;
  Index record_size = 0;
  bool ranks = false;  ///< the intensities need percentiles
};

}  // namespace texgeo
