// The names of the parts.
#pragma once

#include <functional>

#include "descriptors/parts/parts.hpp"

namespace texgeo {

struct Part {
  std::string_view name;
  PartLayout layout;
  std::function<void(Pyramids&, Descriptor&)> add;
};

/// Throws for an unknown name.
const Part& find_part(std::string_view name);

}  // namespace texgeo
