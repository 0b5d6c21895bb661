#include "wavelets/signatures/subbands.hpp"

#include <array>

#include "kernels/wavelets/samples.hpp"

namespace texgeo {
namespace {

// Several times the rounding error of filtering values of deviation 1.
constexpr float noise = 1e-6F;

}  // namespace

Plane<float> prepare(const Image& image) {
  Plane<float> plane = standardize(image, FlatAreas::leave_out);
  fill_gaps(plane);
  return plane;
}

SubbandTile::SubbandTile(const Plane<float>& plane, const Transform& transform, const Rect& rect,
                         Range held)
    : rect_(rect),
      first_(held.begin),
      stride_(round_up(rect.area(), sample_padding) + sample_padding),
      values_(held.size * stride_) {
  std::array<float*, 3 * max_wavelet_levels> targets{};
  for (Index index = held.begin; index < held.begin + held.size; ++index) {
    targets[index] = subband(index);
    std::fill(subband(index) + rect.area(), subband(index) + stride_, 0);
  }
  transform_tile<float>(plane, transform, rect, targets, rect.cols.size, noise);
}

std::span<float> SubbandTile::sample(const Plane<float>& plane, Index index) const {
  for (Index row = 0; !plane.valid.empty() && row < rect_.rows.size; ++row) {
    const std::uint8_t* valid =
        &plane.valid[(rect_.rows.begin + row) * plane.cols + rect_.cols.begin];
    float* values = subband(index) + row * rect_.cols.size;
    for (Index col = 0; col < rect_.cols.size; ++col) values[col] *= static_cast<float>(valid[col]);
  }
  return {subband(index), static_cast<std::size_t>(stride_ - sample_padding)};
}

}  // namespace texgeo
