#include "defects/reflectance.hpp"

#include <cmath>

#include "defects/light.hpp"
#include "descriptors/bands.hpp"
#include "images/pixels.hpp"
#include "kernels/defects/surface.hpp"
#include "texgeo/defects.hpp"

namespace texgeo {
namespace {

constexpr Index light_side = 4 * cell_side;
// As a share of the light. It keeps the noise of dark pixels from counting as contrast.
constexpr float dark_floor = 0.25F;
// Sums over a window of the light stay finite.
constexpr float brightest = 1e28F;

// Reads the pixels of one row of cells, and sums them over those cells.
class Strip {
 public:
  Strip(const Image& image, ValueScale scale, Index row)
      : scale_(scale),
        first_(row * cell_side * image.cols),
        rows_(std::min(cell_side, image.rows - row * cell_side)),
        cols_(image.cols),
        doubles_(size()),
        line_(round_up(cols_, cell_side)) {}

  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] Index size() const { return rows_ * cols_; }

  void read(const Image& image, float* values) const {
    pixel_kernels().read(image, first_, size(), doubles_.data());
    pixel_kernels().rescale(doubles_.data(), size(), scale_.centre, 1 / scale_.spread, values);
    std::transform(values, values + size(), values,
                   [](float value) { return std::clamp(value, 0.F, brightest); });
  }

  // Sums value(i) over the pixels i whose grey value is not NaN.
  template <class Value>
  void sum(const float* grey, const Value& value, float* sums) const {
    float* __restrict line = line_.data();
    const Index cols = cols_, cells = ceil_div(cols, cell_side);
    std::fill_n(line, cells * cell_side, 0.F);
    for (Index start = 0; start < size(); start += cols) {
      for (Index col = 0; col < cols; ++col) {
        const float term = value(start + col);
        line[col] += grey[start + col] == grey[start + col] ? term : 0.F;
      }
    }
    add_runs<cell_side>(line, cells, sums);
  }

 private:
  ValueScale scale_;
  Index first_, rows_, cols_;
  Buffer<double> doubles_;
  Buffer<float> line_;
};

// Writes the sums of each group of bands, divided by the number in the group.
void sum_bands(const Image& image, const Strip& strip, const float* grey, Cells& colour, Index at) {
  const Index groups = colour.depth - 1, bands = image.band_count();
  const Buffer<float> band(strip.size()), sums(colour.cols);
  for (Index group = 0; group < groups; ++group) {
    const Index begin = group * bands / groups, end = (group + 1) * bands / groups;
    float* means = colour.plane(group) + at;
    std::fill_n(means, colour.cols, 0.F);
    for (Index b = begin; b < end; ++b) {
      strip.read(band_of(image, b), band.data());
      strip.sum(grey, [&](Index i) { return band[i]; }, sums.data());
      for (Index i = 0; i < colour.cols; ++i) means[i] += sums[i] / static_cast<float>(end - begin);
    }
  }
}

void to_colour_differences(Cells& bands, const Cells& light) {
  parallel_for(bands.rows, static_cast<double>(bands.cols * bands.depth), [&](Index row) {
    const Index cols = bands.cols;
    const Buffer<float> lit(cols), mean(cols);
    enlarge(light, light_side / cell_side, row, row + 1, cols, lit.data());
    // Differences from the first band are exactly 0 in a grey image that is stored as colour.
    const float* first = bands.plane(0) + row * cols;
    std::copy_n(first, cols, mean.data());
    for (Index k = 1; k < bands.depth; ++k) {
      const float* band = bands.plane(k) + row * cols;
      for (Index i = 0; i < cols; ++i)
        mean[i] += (band[i] - first[i]) / static_cast<float>(bands.depth);
    }
    for (Index k = 0; k < bands.depth; ++k) {
      float* band = bands.plane(k) + row * cols;
      for (Index i = 0; i < cols; ++i)
        band[i] = (band[i] - mean[i]) / (mean[i] + dark_floor * lit[i] + 1 / brightest);
    }
  });
}

}  // namespace

Reflectance divide_by_light(const Image& image, ValueScale scale) {
  const Index rows = ceil_div(image.rows, cell_side), cols = ceil_div(image.cols, cell_side);
  const Index colours = image.band_count() > 1 ? std::min(image.band_count(), max_colours) : 0;
  Reflectance result{
      {image.rows, image.cols}, {rows, cols, 1}, {rows, cols, colours > 0 ? colours + 1 : 0}};
  Plane<float>& plane = result.grey;
  float* counts = result.counts.plane(0);

  const Cells sums(rows, cols, 2);
  parallel_for(rows, static_cast<double>(4 * image.cols * image.channels), [&](Index row) {
    const Strip strip(image, scale, row);
    float* grey = &plane.values[strip.first()];
    strip.read(image, grey);
    strip.sum(grey, [=](Index i) { return grey[i]; }, sums.plane(0) + row * cols);
    strip.sum(grey, [](Index) { return 1.F; }, counts + row * cols);
    std::copy_n(counts + row * cols, cols, sums.plane(1) + row * cols);
    if (colours == 0) return;
    sum_bands(image, strip, grey, result.colour, row * cols);
    std::copy_n(counts + row * cols, cols, result.colour.plane(colours) + row * cols);
  });
  plane.has_gaps = std::reduce(counts, counts + rows * cols, 0.0, std::plus<double>()) <
                   static_cast<double>(pixel_count(image));

  const Cells light = estimate_light(sum_blocks(sums, light_side / cell_side));
  if (colours > 0) {
    average_windows(result.colour);
    to_colour_differences(result.colour, light);
  }
  parallel_for(light.rows, static_cast<double>(light_side * image.cols), [&](Index row) {
    const Index begin = row * light_side, end = std::min(begin + light_side, image.rows);
    const Index size = (end - begin) * image.cols;
    const Buffer<float> lit(size);
    enlarge(light, light_side, begin, end, image.cols, lit.data(), Beyond::linear);
    surface_kernels().relative_log(&plane.values[begin * image.cols], lit.data(), size, dark_floor);
  });
  fill_gaps(plane);
  return result;
}

}  // namespace texgeo
