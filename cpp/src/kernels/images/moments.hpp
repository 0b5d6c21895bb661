// The number of some values, and the sums of them and of their squares.
#pragma once

namespace texgeo {

struct MomentSums {
  double count, first, second;
};

inline MomentSums operator+(const MomentSums& a, const MomentSums& b) {
  return {a.count + b.count, a.first + b.first, a.second + b.second};
}

}  // namespace texgeo
