// Symmetric matrices of small or irregular sets of pixels.
#pragma once

#include "greylevel/pairing.hpp"
#include "greylevel/runs.hpp"
#include "kernels/greylevel/tallies.hpp"
#include "runtime/buffer.hpp"

namespace texgeo {

/// The levels of a whole image, in row-major order.
Buffer<Level> read_levels(const Image& image, const Quantizer& quantizer);

/// Haralick's 14th feature.
double maximal_correlation(const FoldedMatrix& matrix);

/// Tallies one matrix after another in the same memory. Each holds fewer than 2³¹ pairs.
class FoldedTallier {
 public:
  FoldedTallier(Index levels, const Needs& needs);

  /// Tallies the pairs with both pixels in `runs`. `values` comes from read_levels.
  void tally(const Image& image, const Level* values, std::span<const Run> runs,
             const Offset& offset, Tallies out);

  /// Tallies the sum of a square matrix and its transpose.
  void tally(const std::uint32_t* square, Tallies out);

  /// Counts the pairs (values[i], values[i + step]) along the runs, or all of another tallier's.
  void add(const Level* values, Index step, std::span<const PairRun> runs);
  void add(const FoldedTallier& other);

  /// Tallies the pairs that were added, which have `used_levels` at most, and forgets them.
  void finish(Index used_levels, Tallies out);

  [[nodiscard]] Index levels() const { return matrix_.levels; }

 private:
  const TallyKernels& kernels_ = tallying_kernels();
  Needs needs_;
  Buffer<double> scratch_;
  Buffer<std::uint32_t> counts_, listed_;
  FoldedMatrix matrix_{};
};

}  // namespace texgeo
