// From the tallies of several matrices to records of features.
#pragma once

#include <vector>

#include "kernels/greylevel/features.hpp"
#include "runtime/buffer.hpp"

namespace texgeo {

void check_features(Features features);
void check_records(std::span<double> records, Index count, Features features);

/// The features asked of one family, and their places in a record.
struct FeatureSet {
  FeatureSet() = default;
  /// A record of Haralick's features alone.
  explicit FeatureSet(Features features);

  void add(Formulas kind, std::uint8_t code, Index column);
  [[nodiscard]] bool empty() const { return codes.empty(); }

  Formulas formulas = Formulas::stored;
  std::vector<std::uint8_t> codes;
  std::vector<Index> columns;
  Needs needs{};  ///< of co-occurrence
  bool entropies = false;
};

/// Room for `names` tallies of each of `count` matrices, all empty at first.
class TallyTable {
 public:
  TallyTable() = default;
  explicit TallyTable(Index count, Index names = tally::haralick_count);

  /// The tallies from matrix `first` on.
  [[nodiscard]] Tallies from(Index first) const { return {values_.data() + first, stride_}; }

 private:
  Index stride_ = 0;
  Buffer<double> values_;
};

/// The features of `count` items, each averaged over the matrices that are not empty.
class Averages {
 public:
  Averages(const FeatureSet& features, Index count);

  /// Adds a matrix for each item.
  void add(Tallies tallies) const { feature_kernels().add(tallies, count_, sums_); }

  /// Writes the records of `count` items from `first` on, `stride` values apart.
  void write(Index first, Index count, double* records, Index stride) const {
    feature_kernels().average(sums_, first, count, {records, stride, columns_});
  }

  /// Writes one record: the mean over every `step`-th item from `first` on.
  void write_mean(Index first, Index step, double* record) const;

 private:
  Index count_;
  const Index* columns_;
  Buffer<double> values_;
  FeatureSums sums_;
};

}  // namespace texgeo
