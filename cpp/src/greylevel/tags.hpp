// IBSI's names of the features.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/greylevel/features.hpp"

namespace texgeo {

enum class TagFamily : std::uint8_t {
  intensities,
  histogram,
  pairs,
  runs,
  size_zones,
  distance_zones,
  tones,
  dependences
};

inline constexpr std::size_t family_count = static_cast<std::size_t>(TagFamily::dependences) + 1;

struct Tag {
  std::string name;
  TagFamily family;
  Formulas formulas;
  std::uint8_t code;
};

/// The tags that `names` stand for, each once. No names stand for all of IBSI's.
std::vector<const Tag*> find_tags(std::span<const std::string> names);

}  // namespace texgeo
