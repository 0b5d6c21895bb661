// The detail subbands of one standardised image, held by tiles.
#pragma once

#include "runtime/parallel.hpp"
#include "texgeo/signatures.hpp"
#include "wavelets/transform/tiled_transform.hpp"

namespace texgeo {

/// The standardised image with its gaps filled.
Plane<float> prepare(const Image& image);

/// Some subbands of one rectangle, each row-major and followed by zeros. Coefficients are 0 where
/// they are only rounding noise.
class SubbandTile {
 public:
  SubbandTile() = default;
  SubbandTile(const Plane<float>& plane, const Transform& transform, const Rect& rect, Range held);

  [[nodiscard]] float* subband(Index index) const {
    return values_.data() + (index - first_) * stride_;
  }

  /// The subband as a sample, after setting the pixels that are left out to 0.
  [[nodiscard]] std::span<float> sample(const Plane<float>& plane, Index index) const;

 private:
  Rect rect_;
  Index first_ = 0, stride_ = 0;
  Buffer<float> values_;
};

/// Calls fit(subband, tiles) for each subband. A large image holds only a few at a time.
template <class Fit>
void for_each_subband(const Plane<float>& plane, const Transform& transform,
                      const std::vector<Rect>& rects, const Fit& fit) {
  constexpr Index most_coefficients = Index{1} << 24;
  const Index count = 3 * transform.levels;
  const Index at_once = std::max<Index>(1, most_coefficients / (plane.rows * plane.cols));
  const double cost = transform_cost(transform) * static_cast<double>(rects[0].area());
  for (Index first = 0; first < count; first += at_once) {
    const Range held{first, std::min(at_once, count - first)};
    std::vector<SubbandTile> tiles(rects.size());
    parallel_for(std::ssize(rects), cost,
                 [&](Index t) { tiles[t] = SubbandTile(plane, transform, rects[t], held); });
    for (Index subband = first; subband < first + held.size; ++subband) fit(subband, tiles);
  }
}

}  // namespace texgeo
