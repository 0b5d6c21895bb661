// The check of an array that holds a value for each place and class.
#pragma once

#include <limits>

#include "runtime/check.hpp"
#include "texgeo/image.hpp"

namespace texgeo {

inline void check_grid(Index size, Index rows, Index cols, Index classes) {
  require(classes >= 1 && classes <= std::numeric_limits<std::int16_t>::max() && rows >= 1 &&
              cols >= 1 && cols <= size / classes / rows && rows * cols * classes == size,
          size, " values are no grid of ", rows, "×", cols, " cells with ", classes, " classes");
}

}  // namespace texgeo
