// From the tallies of several offsets to records of features.
#pragma once

#include "kernels/greylevel/features.hpp"
#include "runtime/buffer.hpp"

namespace texgeo {

void check_features(Features features);
void check_records(std::span<double> records, Index count, Features features);

Needs needs_of(Features features);

/// Room for the tallies of `count` matrices, all without pairs at first.
class TallyTable {
 public:
  explicit TallyTable(Index count);

  /// The tallies from matrix `first` on.
  [[nodiscard]] Tallies from(Index first) const { return {values_.data() + first, stride_}; }

 private:
  Index stride_;
  Buffer<double> values_;
};

/// The features of `count` items, each averaged over the offsets that have pairs.
class Averages {
 public:
  Averages(Features features, Index count);

  /// Adds one offset: a matrix for each item.
  void add(Tallies tallies) const { feature_kernels().add(tallies, count_, sums_); }

  void write(Index first, Index count, double* records) const {
    feature_kernels().average(sums_, first, count, records);
  }

 private:
  Index count_;
  Buffer<double> values_;
  FeatureSums sums_;
};

}  // namespace texgeo
