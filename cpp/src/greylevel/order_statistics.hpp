// The values of given ranks, without sorting them all.
#pragma once

#include <span>

#include "kernels/images/pixels.hpp"

namespace texgeo {

inline constexpr Index max_ranked_values = (Index{1} << 31) - 1;

/// A view of one or more values. NaN is left out.
class RankedValues {
 public:
  explicit RankedValues(std::span<const double> values);

  [[nodiscard]] Index count() const { return summary_.count; }
  [[nodiscard]] double least() const { return summary_.low; }
  [[nodiscard]] double greatest() const { return summary_.high; }

  /// Writes the value of each rank. Ranks count from 0, are below count(), and never fall.
  void select(std::span<const Index> ranks, std::span<double> out) const;

 private:
  std::span<const double> values_;
  Summary summary_;
};

}  // namespace texgeo
