// The vector that the parts of a recipe append to.
#pragma once

#include <span>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

class Descriptor {
 public:
  explicit Descriptor(std::span<float> values) : values_(values) {}

  void add(double value) {
    if (size_ < std::ssize(values_)) values_[size_] = static_cast<float>(value);
    ++size_;
  }

  /// Adds the upper triangle of the logarithm of a symmetric p × p matrix, with `ridge` added to
  /// its diagonal. entry(i, j) is called for j ≤ i. The values appear when finish() is called.
  template <class Entry>
  void add_logarithm(Index p, double ridge, const Entry& entry) {
    Matrices& pending = pending_of(p);
    pending.places.push_back(size_);
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j < p; ++j)
        pending.values.push_back(j > i ? 0 : entry(i, j) + (i == j ? ridge : 0));
    }
    size_ += p * (p + 1) / 2;
  }

  /// Takes the logarithms. Matrices of one size share the lanes of a vector, so they wait for this.
  void finish();

  [[nodiscard]] Index size() const { return size_; }

 private:
  struct Matrices {
    Index p;
    std::vector<double> values;
    std::vector<Index> places;
  };

  Matrices& pending_of(Index p);

  std::span<float> values_;
  Index size_ = 0;
  std::vector<Matrices> pending_;
};

}  // namespace texgeo
