// The number of some values, and the sums of them and of their squares.
#pragma once

namespace texgeo {

struct Moments {
  double count, first, second;
};

inline Moments operator+(const Moments& a, const Moments& b) {
  return {a.count + b.count, a.first + b.first, a.second + b.second};
}

}  // namespace texgeo
