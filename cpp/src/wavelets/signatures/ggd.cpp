#include <array>
#include <cmath>

#include "wavelets/fits/scalar.hpp"
#include "wavelets/signatures/subbands.hpp"

namespace texgeo {
namespace {

void write(ScaleShape fit, double* record) {
  const bool flat = std::isnan(fit.shape);
  record[0] = flat ? flat_scale : fit.scale;
  record[1] = flat ? 1 : fit.shape;
}

double valid_count(const Plane<float>& plane) {
  const auto left_out = std::count(plane.valid.begin(), plane.valid.end(), 0);
  return static_cast<double>(plane.rows * plane.cols - left_out);
}

// Moments add up over tiles, so no subband is ever whole. A zero is an ordinary value here.
void match_moments(const Plane<float>& plane, const Transform& transform, double* signature) {
  using AllMoments = std::array<MomentSums, 3 * max_wavelet_levels>;
  const Index count = 3 * transform.levels;
  const auto rects = cut_tiles(plane.rows, plane.cols, transform);
  const auto of_tile = [&](Index t) {
    const SubbandTile tile(plane, transform, rects[t], {0, count});
    AllMoments moments{};
    for (Index s = 0; s < count; ++s) {
      const auto sample = tile.sample(plane, s);
      moments[s] = sample_kernels().moments(sample.data(), std::ssize(sample));
    }
    return moments;
  };
  const double cost = transform_cost(transform) * static_cast<double>(rects[0].area());
  const AllMoments moments =
      parallel_reduce(std::ssize(rects), cost, of_tile, [&](AllMoments a, const AllMoments& b) {
        for (Index s = 0; s < count; ++s) a[s] = a[s] + b[s];
        return a;
      });
  const double size = valid_count(plane);
  for (Index s = 0; s < count; ++s) {
    write(match_ggd({size, moments[s].first, moments[s].second}), signature + 2 * s);
  }
}

void maximize_likelihood(const Plane<float>& plane, const Transform& transform, double* signature) {
  const auto rects = cut_tiles(plane.rows, plane.cols, transform);
  std::vector<std::span<float>> parts(rects.size());
  const double size = valid_count(plane);
  for_each_subband(plane, transform, rects, [&](Index s, const std::vector<SubbandTile>& tiles) {
    for (std::size_t t = 0; t < tiles.size(); ++t) parts[t] = tiles[t].sample(plane, s);
    write(estimate_ggd(parts, GgdMethod::maximum_likelihood, size), signature + 2 * s);
  });
}

}  // namespace

Signatures ggd_signatures(Images images, const Transform& transform, GgdMethod method) {
  check_transform(transform);
  check_planes(images);
  const Layout layout{Family::ggd, 3 * transform.levels, 1};
  Signatures result{layout, std::vector<double>(images.size() * layout.signature_size())};
  const auto fit = method == GgdMethod::moments ? match_moments : maximize_likelihood;
  for_each_image(images, 1 + transform_cost(transform), [&](Index i) {
    fit(prepare(images[i]), transform, &result.values[i * layout.signature_size()]);
  });
  return result;
}

}  // namespace texgeo
