// Haralick's tallies of windows of any size, by histograms that slide along a row.
#pragma once

#include "greylevel/averages.hpp"
#include "greylevel/tiles.hpp"
#include "kernels/greylevel/windows.hpp"

namespace texgeo {

class SlidingMapper {
 public:
  /// `window` is the one asked for. A tile's may be smaller, if that covers the same pixels.
  SlidingMapper(const FeatureSet& features, Index levels, const Window& window,
                const Window& in_tiles);

  /// Writes the tile's features, averaged over the offsets. `box` holds its levels, and the
  /// record of pixel i of the image starts at records[i · stride].
  void map(const Image& image, const Tile& tile, const Level* box, std::span<const Offset> offsets,
           double* records, Index stride) const;

 private:
  const FeatureSet& features_;
  Index levels_;
  double area_;
  Index gain_count_;
  Buffer<double> gains_;
};

}  // namespace texgeo
