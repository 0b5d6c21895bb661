// Argument checks.
#pragma once

#include <sstream>
#include <stdexcept>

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

}  // namespace texgeo
