// A neighbourhood is a set of offsets into a subband, so the vectors are never stored.
#include <cmath>
#include <functional>

#include "runtime/check.hpp"
#include "wavelets/fits/scalar.hpp"
#include "wavelets/fits/special.hpp"
#include "wavelets/fits/tyler.hpp"
#include "wavelets/signatures/subbands.hpp"

namespace texgeo {
namespace {

// Deep levels make a tile large. Shorter parts keep sums accurate, and can be interrupted.
constexpr Index part_size = 40'960;

// Clears each pixel of `valid` at which a neighbourhood starts that holds a pixel left out.
void erode(Plane<float>& plane, Neighborhood size) {
  std::vector<std::uint8_t>& valid = plane.valid;
  if (valid.empty()) return;
  const auto shrink = [&](Index step) {
    std::transform(valid.begin(), valid.end() - step, valid.begin() + step, valid.begin(),
                   std::bit_and<std::uint8_t>());
  };
  for (Index row = 1; row < size.rows; ++row) shrink(plane.cols);
  for (Index col = 1; col < size.cols; ++col) shrink(1);
}

// Sets a norm to 1 where a valid neighbourhood lies whole in `rect`, else to 0.
void mark_vectors(const Plane<float>& plane, const Rect& rect, Neighborhood size,
                  std::span<float> norms) {
  const Index width = rect.cols.size, cols = width - size.cols + 1;
  const Index rows = rect.rows.size - size.rows + 1;
  const auto end = norms.begin() + (rows - 1) * width + cols;
  std::fill(norms.begin(), end, 1);
  std::fill(end, norms.end(), 0);
  for (Index col = cols; col < width; ++col) {
    for (Index row = 0; row + 1 < rows; ++row) norms[row * width + col] = 0;
  }
  if (plane.valid.empty()) return;
  for (Index row = 0; row < rows; ++row) {
    const Index first = (rect.rows.begin + row) * plane.cols + rect.cols.begin;
    std::copy_n(&plane.valid[first], cols, &norms[row * width]);
  }
}

// Makes a covariance safe to invert, by adding a share of its mean variance to its diagonal.
void add_ridge(double* covariance, Index p, double share) {
  double trace = 0;
  for (Index k = 0; k < p; ++k) trace += covariance[k * p + k];
  for (Index k = 0; k < p; ++k) covariance[k * p + k] += share * trace / static_cast<double>(p);
}

void fit_subband(std::span<const Vectors<float>> vectors, SampleParts norms, Degenerate degenerate,
                 double* record) {
  const Index p = vectors[0].dimension;
  const TylerFit fit =
      estimate_tyler(vectors, {.may_give_up = degenerate == Degenerate::covariance});
  const auto [scale, shape] = fit.settled ? estimate_weibull(norms) : ScaleShape{1, 1};
  if (fit.scatter.empty() || !std::isfinite(scale)) {
    for (Index k = 0; k < p; ++k) record[k * p + k] = flat_scale * flat_scale;
    record[p * p] = 1;
    return;
  }
  // The multipliers are norms / p. Their mean moves into the covariance.
  const double mean =
      fit.settled ? scale / static_cast<double>(p) * std::exp(log_gamma(1 + 1 / shape)) : 1;
  for (Index k = 0; k < p * p; ++k) record[k] = fit.scatter[k] * mean;
  record[p * p] = shape;
  // The largest ridge lies far above the rounding of sums in single precision.
  add_ridge(record, p, !fit.settled ? 1e-3 : fit.inflation > 1e9 ? 1e-8 : 1e-11);
}

void describe(Plane<float> plane, const Transform& transform, Neighborhood size,
              Degenerate degenerate, double* signature) {
  erode(plane, size);
  const Index p = size.rows * size.cols;
  auto rects = cut_tiles(plane.rows - size.rows + 1, plane.cols - size.cols + 1, transform);
  std::vector<Index> starts{0};
  for (Rect& rect : rects) {
    rect.cols.size += size.cols - 1;
    // The last row's last few positions are not vectors, and would read past the subband.
    starts.push_back(starts.back() + round_up(rect.area() - (size.cols - 1), sample_padding));
    rect.rows.size += size.rows - 1;
  }
  const Buffer<float> storage(starts.back());
  std::vector<Vectors<float>> vectors;
  std::vector<std::span<float>> norms;
  for_each_subband(plane, transform, rects, [&](Index s, const std::vector<SubbandTile>& tiles) {
    parallel_for(std::ssize(rects), 0.1 * static_cast<double>(starts[1]), [&](Index t) {
      mark_vectors(plane, rects[t], size, {&storage[starts[t]], storage.data() + starts[t + 1]});
    });
    vectors.clear();
    norms.clear();
    for (std::size_t t = 0; t < rects.size(); ++t) {
      for (Index at = starts[t]; at < starts[t + 1]; at += part_size) {
        const Index count = std::min(part_size, starts[t + 1] - at);
        norms.emplace_back(&storage[at], count);
        vectors.push_back({tiles[t].subband(s) + (at - starts[t]), rects[t].cols.size, size.cols, p,
                           count, &storage[at]});
      }
    }
    fit_subband(vectors, norms, degenerate, signature + s * (p * p + 1));
  });
}

}  // namespace

Signatures sirv_signatures(Images images, const Transform& transform, Neighborhood neighborhood,
                           Degenerate degenerate) {
  const auto [rows, cols] = neighborhood;
  check_transform(transform);
  require(rows >= 1 && cols >= 1 && cols <= max_dimension / rows, "the neighborhood is ", rows, "×",
          cols, "; it needs 1 to ", max_dimension, " pixels");
  check_planes(images, rows, cols);
  const Layout layout{Family::sirv, 3 * transform.levels, rows * cols};
  Signatures result{layout, std::vector<double>(images.size() * layout.signature_size())};
  const double cost =
      0.08 * static_cast<double>(layout.signature_size()) + transform_cost(transform);
  for_each_image(images, cost, [&](Index i) {
    describe(prepare(images[i]), transform, neighborhood, degenerate,
             &result.values[i * layout.signature_size()]);
  });
  return result;
}

}  // namespace texgeo
