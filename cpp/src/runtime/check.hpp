// Argument checks.
#pragma once

#include <sstream>
#include <stdexcept>

#include "texgeo/image.hpp"

namespace texgeo {

/// Throws std::invalid_argument, with the parts joined as its message, unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (condition) [[likely]] {
    return;
  }
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

/// Throws an ImageError for image `index`, with the parts as its reason, unless `condition` holds.
template <class... Parts>
void require_image(bool condition, std::size_t index, const Parts&... parts) {
  if (condition) [[likely]] {
    return;
  }
  std::ostringstream reason;
  (reason << ... << parts);
  throw ImageError(static_cast<Index>(index), reason.str());
}

}  // namespace texgeo
