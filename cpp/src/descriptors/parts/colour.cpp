// The two opponent colours: their distribution, how they vary with brightness, and their texture.
#include <array>
#include <cmath>

#include "descriptors/channels.hpp"
#include "descriptors/parts/parts.hpp"

namespace texgeo {
namespace {

constexpr std::array percentiles{0.002, 0.02, 0.16, 0.5, 0.84, 0.98, 0.998};
constexpr Index median = 3;
constexpr Index sample_side = 32;

// Of a regular sample of the valid pixels.
std::array<double, percentiles.size()> find_percentiles(const Plane<float>& plane) {
  std::vector<float> sample;
  const auto gather = [&](Index row_step, Index col_step) {
    for (Index row = row_step / 2; row < plane.rows; row += row_step) {
      for (Index at = row * plane.cols + col_step / 2; at < (row + 1) * plane.cols;
           at += col_step) {
        if (plane.valid.empty() || plane.valid[at] != 0) sample.push_back(plane.values[at]);
      }
    }
  };
  gather((plane.rows - 1) / sample_side + 1, (plane.cols - 1) / sample_side + 1);
  if (std::ssize(sample) < sample_side) gather(1, 1);
  const auto place = [&](Index k) {
    return sample.begin() + std::lround(percentiles[k] * static_cast<double>(sample.size() - 1));
  };
  std::array<double, percentiles.size()> values{};
  std::nth_element(sample.begin(), place(median), sample.end());
  values[median] = *place(median);
  for (Index k = 1; k <= median; ++k) {
    std::nth_element(sample.begin(), place(median - k), place(median - k + 1) + 1);
    values[median - k] = *place(median - k);
  }
  for (Index k = median + 1; k < std::ssize(values); ++k) {
    std::nth_element(
        k == median + 1 ? place(median) + (place(k) > place(median) ? 1 : 0) : place(k - 1),
        place(k), sample.end());
    values[k] = *place(k);
  }
  return values;
}

// Of the grey and the two opponent planes of a level, or of what smoothing takes from them.
PlaneMoments colour_moments(Pyramids& pyramids, Index l, bool details) {
  const std::array levels{&pyramids.grey[l], &pyramids.opponents[0][l], &pyramids.opponents[1][l]};
  const PyramidLevel& grey = *levels[0];
  const Index row_step = grey.rows >= 4 * sample_side ? 3 : 1;
  const CellPlanes planes(4, (grey.rows - 1) / row_step + 1, grey.cols);
  for (Index r = 0; r < planes.rows; ++r) {
    for (Index c = 0; c < 3; ++c) {
      const float* pixels = levels[c]->pixels() + r * row_step * grey.stride;
      const float* smoothed = levels[c]->smoothed() + r * row_step * grey.stride;
      // A mean colour may be far larger than its changes, which would cost their digits.
      const float first = *levels[c]->smoothed();
      float* __restrict out = planes[c] + r * grey.cols;
      for (Index col = 0; col < grey.cols; ++col)
        out[col] = pixels[col] - (details ? smoothed[col] : first);
    }
    mark_patch(grey.plane, {r * row_step, 0, 1, grey.cols}, planes[3] + r * grey.cols);
  }
  return PlaneMoments(planes);
}

// The strength of each colour against brightness, their correlations, and their slopes on it.
void add_relations(const PlaneMoments& moments, Descriptor& out) {
  std::array<double, 3> deviations{};
  for (Index c = 0; c < 3; ++c)
    deviations[c] = std::sqrt(std::max(moments.covariance(c, c), 0.)) + least_energy;
  for (const Index c : {1, 2}) {
    out.add(std::log(deviations[c] / deviations[0]));
    out.add(moments.covariance(c, 0) / (deviations[c] * deviations[0]));
    out.add(std::asinh(3 * moments.covariance(c, 0) / (deviations[0] * deviations[0])));
  }
  out.add(moments.covariance(2, 1) / (deviations[2] * deviations[1]));
}

}  // namespace

void add_colour(Pyramids& pyramids, Descriptor& out) {
  std::array<double, 2> means{};
  for (Index c = 0; c < 2; ++c) {
    PyramidLevel& level = pyramids.opponents[c][1];
    means[c] = level.mean(level.cells()[brightness]);
    const auto values = find_percentiles(level.plane);
    for (Index k = 0; k < std::ssize(values); ++k) {
      out.add(std::asinh(values[k]));
      out.add(std::asinh(k == median ? means[c] : values[k] - values[median]));
    }
  }
  // The hue, which fades out as the mean colour falls below the contrast.
  for (const double mean : means) out.add(mean / std::hypot(means[0], means[1], 0.1));
  add_relations(colour_moments(pyramids, 1, false), out);
  for (Index l = 0; l <= pyramid_levels; ++l) add_relations(colour_moments(pyramids, l, true), out);
}

// The region covariance of the colours, their energies on two levels, and two grey maps.
void add_colour_texture(Pyramids& pyramids, Descriptor& out) {
  constexpr Index p = 16, energies = 3, of_a_colour = 1 + 2 * energies;
  constexpr double ridge = 1e-3;
  PyramidLevel& grey = pyramids.grey[1];
  const CellPlanes planes(p + 1, grey.cells().rows, grey.cells().cols);
  Index next = 0;
  for (Pyramid& colour : pyramids.opponents) {
    const float* values = colour[1].cells()[brightness];
    const auto mean = static_cast<float>(colour[1].mean(values));
    // This keeps vivid colours from swamping the other maps in single precision.
    std::transform(values, values + planes.step, planes[next++], [&](float value) {
      return (value - mean) / std::sqrt(1 + std::abs(value - mean) / 4);
    });
    for (Index l = 1; l <= 3; ++l) {
      for (Index c = 0; c < energies; ++c) {
        const CellPlanes& maps = colour[l].invariants();
        out.add(colour[l].mean(maps[c]));
        if (l < 3) maps.spread(c, Pyramid::shift(1, l), planes, planes[next++]);
      }
    }
  }
  static_assert(2 * of_a_colour + 2 == p);
  for (const Index c : {brightness, gradient_length})
    std::copy_n(grey.invariants()[c], planes.step, planes[next++]);
  std::copy_n(grey.marks(), planes.step, planes[p]);
  const PlaneMoments moments(planes);
  out.add_logarithm(p, ridge, [&](Index i, Index j) { return moments.covariance(i, j); });
}

}  // namespace texgeo
