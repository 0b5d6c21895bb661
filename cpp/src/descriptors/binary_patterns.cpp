#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>

#include "descriptors/parts/parts.hpp"
#include "images/plane.hpp"
#include "kernels/descriptors/patterns.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/patterns.hpp"

namespace texgeo {
namespace {

// In deviations of the image. It exceeds rounding errors, so equal pixels tie under any gain.
constexpr float tie = 2e-6F;
constexpr Index part_pixels = Index{1} << 15;

struct Position {
  double row, col;
};

// Rounded to five decimals, as in scikit-image, which puts points that should be on a pixel there.
std::vector<Position> positions(const Ring& ring) {
  std::vector<Position> result;
  for (Index i = 0; i < ring.points; ++i) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(ring.points);
    result.push_back({std::round(-ring.radius * std::sin(angle) * 1e5) / 1e5,
                      std::round(ring.radius * std::cos(angle) * 1e5) / 1e5});
  }
  return result;
}

Index margin(const Ring& ring) { return static_cast<Index>(std::ceil(ring.radius)); }

void count_ring(const Plane<float>& plane, Index border, const std::vector<Position>& ring,
                double* shares) {
  const Index points = std::ssize(ring);
  const Buffer<Neighbor> neighbors(points);
  for (Index i = 0; i < points; ++i) {
    const auto [row, col] = ring[i];
    const auto top = static_cast<Index>(std::floor(row)),
               left = static_cast<Index>(std::floor(col));
    const auto down = static_cast<float>(row - static_cast<double>(top));
    const auto across = static_cast<float>(col - static_cast<double>(left));
    const Index corner = top * plane.cols + left;
    const Index below = down > 0 ? plane.cols : 0, right = across > 0 ? 1 : 0;
    neighbors[i] = {
        {corner, corner + right, corner + below, corner + below + right},
        {(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across}};
  }
  const Index rows = plane.rows - 2 * border, cols = plane.cols - 2 * border;
  const Index part_rows = round_up(ceil_div(part_pixels, cols), 4);
  const auto part = [&](Index i) {
    std::vector<Index> counts(points + 2);
    const float* centres = plane.values.data() + (border + i * part_rows) * plane.cols + border;
    pattern_kernels().count({centres, plane.cols, std::min(part_rows, rows - i * part_rows), cols,
                             neighbors.data(), points, tie},
                            counts.data());
    return counts;
  };
  const auto add = [](std::vector<Index> a, const std::vector<Index>& b) {
    std::transform(a.begin(), a.end(), b.begin(), a.begin(), std::plus());
    return a;
  };
  const auto counts = parallel_reduce(ceil_div(rows, part_rows),
                                      0.1 * static_cast<double>(part_pixels * points), part, add);
  const auto total = std::max(1.0, std::accumulate(counts.begin(), counts.end(), 0.0));
  for (Index code = 0; code < points + 2; ++code)
    shares[code] = static_cast<double>(counts[code]) / total;
}

}  // namespace

void add_patterns(const PreparedImage& image, Descriptor& out) {
  static const std::array rings{positions({1, 8}), positions({2, 16}), positions({3, 24})};
  const Plane<float>& grey = image.grey;
  std::optional<Plane<float>> with_gaps;
  if (!grey.valid.empty()) {
    with_gaps.emplace(grey.rows, grey.cols);
    for (Index i = 0; i < grey.rows * grey.cols; ++i)
      with_gaps->values[i] = grey.valid[i] != 0 ? grey.values[i] : NAN;
    // A wide ring is otherwise seldom whole among scattered gaps.
    interpolate_gaps(*with_gaps, scattered_gaps);
  }
  for (Index r = 0; r < std::ssize(rings); ++r) {
    std::vector<double> shares(rings[r].size() + 2);
    if (image.count > 0) count_ring(with_gaps ? *with_gaps : grey, r + 1, rings[r], shares.data());
    // The square root evens out the sampling error of rare and common patterns.
    for (const double share : shares) out.add(std::sqrt(share));
  }
}

std::vector<double> binary_patterns(Images images, std::span<const Ring> rings,
                                    FlatAreas flat_areas) {
  require(!rings.empty(), "there are no rings; give at least one radius");
  Index size = 0, border = 0;
  std::vector<std::vector<Position>> circles;
  for (const Ring& ring : rings) {
    require(ring.radius > 0 && ring.radius <= max_ring_radius, "a radius is ", ring.radius,
            "; it must be positive and at most ", max_ring_radius);
    require(ring.points >= 1 && ring.points <= max_ring_points, "a ring has ", ring.points,
            " points; use 1 to ", max_ring_points);
    size += ring.points + 2;
    border = std::max(border, margin(ring));
    circles.push_back(positions(ring));
  }
  check_planes(images, 2 * border + 1, 2 * border + 1);

  std::vector<double> shares(images.size() * size);
  for_each_image(images, 1 + 0.1 * static_cast<double>(size), [&](Index i) {
    Plane<float> plane = standardize(images[i], flat_areas);
    if (flat_areas == FlatAreas::leave_out && plane.has_gaps)
      interpolate_gaps(plane, scattered_gaps);
    double* next = &shares[i * size];
    for (std::size_t r = 0; r < rings.size(); ++r) {
      count_ring(plane, margin(rings[r]), circles[r], next);
      next += rings[r].points + 2;
    }
  });
  return shares;
}

}  // namespace texgeo
