#include "descriptors/prepared.hpp"

#include <cmath>
#include <functional>

#include "descriptors/bands.hpp"
#include "images/pixels.hpp"

namespace texgeo {
namespace {

// In deviations of the grey values. It keeps the squares of colours finite in single precision.
constexpr double strongest_colour = 1e6;

// Counts the pixels that the image gives and its clean-up has made NaN in `grey`.
Removed count_removed(const Image& image, const Plane<float>& grey,
                      const std::vector<Index>& hot_pixels) {
  const Plane<double> given = read_plane<double>(image);
  double count = 0;
  Removed removed;
  for (Index i = 0; i < pixel_count(image); ++i) {
    if (std::isnan(given.values[i])) continue;
    ++count;
    if (std::isnan(grey.values[i]))
      ++(given.values[i] < grey.mean ? removed.dark_areas : removed.bright_areas);
  }
  for (const Index i : hot_pixels) {
    const bool dark = given.values[i] < grey.mean;
    ++(dark ? removed.dark_pixels : removed.bright_pixels);
    --(dark ? removed.dark_areas : removed.bright_areas);
  }
  for (double* share :
       {&removed.dark_pixels, &removed.bright_pixels, &removed.dark_areas, &removed.bright_areas})
    *share /= std::max(count, 1.);
  removed.areas = removed.dark_areas + removed.bright_areas;
  return removed;
}

// The factor that brings colours to the units of the grey values. A flat image has no such unit.
double colour_gain(const Plane<float>& grey) {
  if (std::isnormal(grey.deviation)) return 1 / grey.deviation;
  return std::isnormal(grey.mean) ? 100 / std::abs(grey.mean) : 1;
}

// Reads the opponents and the bands, with NaN where `grey` has it.
void read_colour(const Image& image, PreparedImage& prepared) {
  const Plane<float>& grey = prepared.grey;
  const Index bands = image.band_count(), groups = std::min(bands, band_groups);
  const double gain = colour_gain(grey);
  for (Index k = 0; k < 2; ++k) prepared.opponents.emplace_back(image.rows, image.cols);
  for (Index g = 0; image.is_spectral() && g < groups; ++g)
    prepared.bands.emplace_back(image.rows, image.cols);

  const Index size = pixel_count(image);
  constexpr Index block = 512;
  const auto read_block = [&](Index b) {
    const Index first = b * block, count = std::min(block, size - first);
    const Buffer<double> values(bands * count);
    for (Index band = 0; band < bands; ++band)
      pixel_kernels().read(band_of(image, band), first, count, &values[band * count]);
    // Writes the mean of one of `parts` runs of bands, less band 0, which keeps equal bands equal.
    const auto excess = [&](Index part, Index parts, double* __restrict out) {
      const Index begin = part * bands / parts,
                  end = std::max((part + 1) * bands / parts, begin + 1);
      const double weight = 1 / static_cast<double>(end - begin);
      std::fill_n(out, count, 0);
      for (Index band = std::max<Index>(begin, 1); band < end; ++band) {
        const double *own = &values[band * count], *base = values.data();
        for (Index i = 0; i < count; ++i) out[i] += weight * (own[i] - base[i]);
      }
    };
    const auto write = [&](Plane<float>& plane, const auto& value) {
      float* __restrict out = &plane.values[first];
      const float* gaps = &grey.values[first];
      for (Index i = 0; i < count; ++i) {
        const auto scaled = static_cast<float>(value(i) * gain);
        out[i] = std::min<float>(std::max<float>(scaled, -strongest_colour), strongest_colour) +
                 0 * gaps[i];
      }
    };
    std::array<double, block> red, green, blue;
    excess(0, 3, red.data());
    excess(1, 3, green.data());
    excess(2, 3, blue.data());
    write(prepared.opponents[0], [&](Index i) { return red[i] - green[i]; });
    write(prepared.opponents[1], [&](Index i) { return blue[i] - (red[i] + green[i]) / 2; });
    for (Index g = 0; g < std::ssize(prepared.bands); ++g) {
      excess(g, groups, red.data());
      write(prepared.bands[g], [&](Index i) { return red[i] + (values[i] - grey.mean); });
    }
  };
  parallel_for(ceil_div(size, block), static_cast<double>(block * bands), read_block);

  const auto has_colour = [&](const Plane<float>& plane) {
    return std::any_of(plane.values.data(), plane.values.data() + size,
                       [](float value) { return std::abs(value) > 0; });
  };
  if (std::ranges::none_of(prepared.opponents, has_colour)) {
    prepared.opponents.clear();
    prepared.bands.clear();
  }
}

// Weighs each neighbour by how little the image changes in its direction, so that interpolation
// adds no noise across a grain.
Interpolation along_the_grain(const Plane<float>& plane) {
  Interpolation rule = scattered_gaps;
  rule.border = 0;
  for (Index k = 5; k < 9; ++k) {
    const Index step = (k / 3 - 1) * plane.cols + k % 3 - 1;
    double squares = 0, count = 0;
    for (Index row = 0; row + 1 < plane.rows; ++row) {
      for (Index at = row * plane.cols + 1; at + 1 < (row + 1) * plane.cols; ++at) {
        const float change = plane.values[at + step] - plane.values[at];
        if (!std::isnan(change)) squares += change * change, ++count;
      }
    }
    const double mean_square = (squares + 1) / (count + 1);
    rule.weights[k] = rule.weights[8 - k] = static_cast<float>(1 / (mean_square * mean_square));
  }
  return rule;
}

}  // namespace

PreparedImage prepare_image(const Image& image, const CleanUp& steps, bool colour) {
  const CleanMask artefacts = find_artefacts(image, steps);
  Image clean = image;
  if (!artefacts.usable.empty()) clean.mask = artefacts.usable.data();
  PreparedImage prepared{
      standardize(clean, steps.flat_areas ? FlatAreas::leave_out : FlatAreas::keep),
      {},
      {},
      pixel_count(image),
      {},
      image};
  Plane<float>& grey = prepared.grey;
  if (colour && image.band_count() > 1) read_colour(image, prepared);
  if (grey.has_gaps) {
    prepared.removed = count_removed(image, grey, artefacts.hot_pixels);
    const Interpolation rule = steps.scattered_gaps ? along_the_grain(grey) : Interpolation{};
    const auto fill = [&](Plane<float>& plane) {
      if (steps.scattered_gaps) interpolate_gaps(plane, rule);
      plane.has_gaps = true;
      fill_gaps(plane);
    };
    fill(grey);
    std::ranges::for_each(prepared.opponents, fill);
    std::ranges::for_each(prepared.bands, fill);
    prepared.count = std::ranges::count(grey.valid, 1);
    // With no pixel, the image is all zeros, and is described like a flat one.
    if (prepared.count == 0) grey.valid.clear();
  }
  if (prepared.count > 0 && !(grey.deviation > 0)) prepared.removed.areas = 1;
  return prepared;
}

}  // namespace texgeo
