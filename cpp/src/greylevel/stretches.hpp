// Counting the pairs of an image, one stretch of pixels after another.
#pragma once

#include "greylevel/pairing.hpp"
#include "kernels/greylevel/pairs.hpp"
#include "runtime/buffer.hpp"

namespace texgeo {

/// Adds to one matrix for each offset. Count is std::uint32_t or std::uint64_t.
template <class Count>
class StretchCounter {
 public:
  StretchCounter(const Image& image, const Quantizer& quantizer, std::span<const Offset> offsets,
                 Index levels, Count* matrices);

  /// Counts the pairs whose second pixel is among the max_stretch from `first` on.
  void count(Index first) const;

 private:
  struct Direction {
    Offset offset;
    /// Most pixels have a partner, so it is quickest to count as if rows ran on into one another,
    /// and to take back the pairs that cross an edge.
    bool near;
    Partners<Count> partners;
  };

  /// The stretch moved by each step from `low` to `high`, kept at `position` in the values.
  struct Piece {
    Index low, high, position;
  };

  void lay_out();
  [[nodiscard]] const Level* shifted(Index step) const;
  void read(Index first) const;
  void finish(const Direction& direction, Index first, Index counted, Index size) const;

  const Image& image_;
  const Quantizer& quantizer_;
  int levels_;
  Index length_, direction_count_ = 0, piece_count_ = 0;
  Buffer<Direction> directions_;
  Buffer<Piece> pieces_;
  Buffer<Level> values_;
};

}  // namespace texgeo
