// The zones of a region: its connected pixels of one level.
#pragma once

#include "greylevel/canvas.hpp"
#include "greylevel/size_matrix.hpp"

namespace texgeo {

/// A forest of the canvas's pixels, in which a parent precedes its child.
class Zones {
 public:
  /// Prepares for the region that is now on the canvas.
  void prepare(const Canvas& canvas, bool volume, bool with_distances);

  /// Adds each zone of the section to the empty matrices that are not null: by its size, and by its
  /// least city-block distance to a pixel outside the spans. Several sections may be counted at
  /// once. `parts` is the number of threads to use, and does not change the result.
  void count(const Section& section, Index parts, SizeMatrix* by_size,
             SizeMatrix* by_distance) const;

 private:
  [[nodiscard]] std::uint32_t root(std::uint32_t pixel) const;
  void unite(std::uint32_t a, std::uint32_t b) const;
  void grow_forest(const Section& section, Index parts) const;
  template <bool Distances>
  Index fold(std::span<const PairRun> spans, std::uint32_t* heads) const;

  const Canvas* canvas_ = nullptr;
  bool volume_ = false;
  Index capacity_ = 0;
  std::vector<Index> steps_;
  std::vector<std::uint32_t> touching_;
  Buffer<std::uint32_t> parents_, sizes_;
  Buffer<std::int16_t> distances_;  // 0 outside the section being counted
};

}  // namespace texgeo
