// Crops, turns and zooms of a prepared image, with Catmull-Rom interpolation.
#include <array>
#include <cmath>
#include <numbers>

#include "descriptors/prepared.hpp"

namespace texgeo {
namespace {

float cubic(double distance) {
  const double x = std::abs(distance);
  return static_cast<float>(x < 1   ? (1.5 * x - 2.5) * x * x + 1
                            : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2
                                    : 0);
}

// One axis of a crop and a zoom. Shrinking widens the filter, which prevents aliasing.
struct Axis {
  Axis(Index size, double crop, double place, double zoom) {
    const auto share = [](Index whole, double factor) {
      return std::max<Index>(std::lround(static_cast<double>(whole) * factor),
                             least_descriptor_side);
    };
    const Index kept = std::min(share(size, crop), size);
    const Index first = std::lround(place * static_cast<double>(size - kept));
    length = share(kept, zoom);
    const double step = static_cast<double>(kept) / static_cast<double>(length);
    const double width = std::max(step, 1.);
    taps = length == kept ? 1 : static_cast<Index>(std::ceil(4 * width));
    for (Index i = 0; i < length; ++i) {
      const double centre = (static_cast<double>(i) + 0.5) * step - 0.5;
      const auto begin = static_cast<Index>(std::ceil(centre - static_cast<double>(taps) / 2));
      nearest.push_back(first + std::clamp<Index>(std::lround(centre), 0, kept - 1));
      float total = 0;
      for (Index k = begin; k < begin + taps; ++k) {
        sources.push_back(first + mirror(k, kept));
        total += weights.emplace_back(cubic((static_cast<double>(k) - centre) / width));
      }
      for (Index k = 0; k < taps; ++k) weights[i * taps + k] /= total;
    }
  }

  Index length, taps;
  std::vector<Index> sources, nearest;
  std::vector<float> weights;
};

Plane<float> resize(const Plane<float>& plane, const Axis& down, const Axis& across) {
  Plane<float> result(down.length, across.length);
  const Buffer<float> line(plane.cols);
  for (Index row = 0; row < result.rows; ++row) {
    std::fill_n(line.data(), plane.cols, 0);
    for (Index k = row * down.taps; k < (row + 1) * down.taps; ++k) {
      const float* source = &plane.values[down.sources[k] * plane.cols];
      const float weight = down.weights[k];
      for (Index col = 0; col < plane.cols; ++col) line[col] += weight * source[col];
    }
    for (Index col = 0; col < result.cols; ++col) {
      float sum = 0;
      for (Index k = col * across.taps; k < (col + 1) * across.taps; ++k)
        sum += across.weights[k] * line[across.sources[k]];
      result.values[row * result.cols + col] = sum;
    }
  }
  if (plane.valid.empty()) return result;
  for (const Index row : down.nearest) {
    for (const Index col : across.nearest)
      result.valid.push_back(plane.valid[row * plane.cols + col]);
  }
  return result;
}

// Mirrors and turns about the centre. The corners that come from outside are not valid.
Plane<float> turn(const Plane<float>& plane, bool mirrored, double degrees) {
  const bool sideways = std::lround(degrees / 90) % 2 != 0;
  Plane<float> result(sideways ? plane.cols : plane.rows, sideways ? plane.rows : plane.cols);
  result.valid.resize(result.rows * result.cols);
  // Rounding makes quarter turns exact.
  const auto rounded = [](double value) { return std::round(value * 1e9) / 1e9; };
  const double cosine = rounded(std::cos(degrees * std::numbers::pi / 180));
  const double sine = rounded(std::sin(degrees * std::numbers::pi / 180));
  const auto middle = [](Index size) { return static_cast<double>(size - 1) / 2; };
  for (Index row = 0, at = 0; row < result.rows; ++row) {
    for (Index col = 0; col < result.cols; ++col, ++at) {
      const double v = static_cast<double>(row) - middle(result.rows);
      const double u = static_cast<double>(col) - middle(result.cols);
      const double y = middle(plane.rows) + sine * u + cosine * v;
      const double x = middle(plane.cols) + (mirrored ? -1 : 1) * (cosine * u - sine * v);
      const auto top = static_cast<Index>(std::floor(y)) - 1;
      const auto left = static_cast<Index>(std::floor(x)) - 1;
      std::array<Index, 4> sources;
      std::array<float, 4> weights;
      for (Index k = 0; k < 4; ++k) {
        sources[k] = mirror(left + k, plane.cols);
        weights[k] = cubic(static_cast<double>(left + k) - x);
      }
      float sum = 0;
      for (Index r = top; r < top + 4; ++r) {
        const float* line = &plane.values[mirror(r, plane.rows) * plane.cols];
        float part = 0;
        for (Index k = 0; k < 4; ++k) part += weights[k] * line[sources[k]];
        sum += cubic(static_cast<double>(r) - y) * part;
      }
      result.values[at] = sum;
      const auto near_row = static_cast<Index>(std::floor(y + 0.5));
      const auto near_col = static_cast<Index>(std::floor(x + 0.5));
      const bool inside =
          near_row >= 0 && near_row < plane.rows && near_col >= 0 && near_col < plane.cols;
      if (inside)
        result.valid[at] = plane.valid.empty() ? 1 : plane.valid[near_row * plane.cols + near_col];
    }
  }
  return result;
}

void rescale(Plane<float>& plane, double mean, double gain) {
  float* values = plane.values.data();
  std::transform(values, values + plane.rows * plane.cols, values,
                 [m = static_cast<float>(mean), g = static_cast<float>(gain)](float value) {
                   return (value - m) * g;
                 });
}

}  // namespace

PreparedImage make_copy(const PreparedImage& image, const Copy& copy) {
  const Axis down(image.grey.rows, copy.crop, copy.down, copy.zoom);
  const Axis across(image.grey.cols, copy.crop, copy.across, copy.zoom);
  const auto transform = [&](const Plane<float>& plane) {
    Plane<float> resized = resize(plane, down, across);
    if (!copy.mirrored && copy.angle == 0) return resized;
    return turn(resized, copy.mirrored, copy.angle);
  };
  PreparedImage result{transform(image.grey), {}, {}, 0, image.removed, image.source};
  Plane<float>& grey = result.grey;
  const Plane<float> standard = standardize(view(grey), FlatAreas::keep);
  // The original has deviation 1, so less than this is rounding.
  const bool textured = standard.deviation > 1e-5;
  if (!textured && (copy.crop < 1 || copy.zoom != 1 || copy.angle != 0))
    return make_copy(image, {});

  const double gain = textured ? 1 / standard.deviation : 1;
  rescale(grey, standard.mean, gain);
  for (const Plane<float>& plane : image.opponents)
    rescale(result.opponents.emplace_back(transform(plane)), 0, gain);
  for (const Plane<float>& plane : image.bands)
    rescale(result.bands.emplace_back(transform(plane)), standard.mean, gain);
  result.count = image.count == 0     ? 0
                 : grey.valid.empty() ? grey.rows * grey.cols
                                      : std::ranges::count(grey.valid, 1);
  return result;
}

}  // namespace texgeo
