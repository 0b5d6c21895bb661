// Each spectral band on its own: its place in the spectrum, and its texture.
#include <cmath>

#include "descriptors/channels.hpp"
#include "descriptors/parts/parts.hpp"

namespace texgeo {
namespace {

constexpr Index values_of_a_band = 13;

// At mean 0 and deviation 1, since bands may have different units.
Plane<float> standard_band(const Plane<float>& band) {
  Plane<float> plane = standardize(view(band), FlatAreas::keep);
  fill_gaps(plane);
  return plane;
}

double correlation(const Plane<float>& a, const Plane<float>& b) {
  double sum = 0, count = 0;
  for (Index i = 0; i < a.rows * a.cols; ++i) {
    if (!a.valid.empty() && a.valid[i] == 0) continue;
    sum += a.values[i] * b.values[i];
    ++count;
  }
  return sum / std::max(count, 1.);
}

void add_texture(const Plane<float>& band, Descriptor& out) {
  Pyramid pyramid(band);
  const auto mean = [&](Index l, Index c) { return pyramid[l].mean(pyramid[l].invariants()[c]); };
  for (Index l = 0; l < 3; ++l) out.add(mean(l, gradient_length));
  out.add(mean(0, anisotropy) - mean(0, gradient_length));
  out.add(mean(1, dark_blobs) - mean(1, bright_blobs));
  out.add(mean(1, line_coherence));
  const CellPlanes& cells = pyramid[0].cells();
  const double length = pyramid[0].mean(cells[gradient_length]) + least_energy;
  for (Index part = 0; part < 2; ++part)
    out.add(pyramid[0].mean(cells[first_harmonic + 2 * line_harmonic + part]) / length);
}

}  // namespace

void add_bands(const PreparedImage& image, Descriptor& out) {
  std::vector<Plane<float>> bands;
  double spread = 0.01;
  for (const Plane<float>& band : image.bands) {
    const double mean = bands.emplace_back(standard_band(band)).mean;
    spread += mean * mean;
  }
  for (std::size_t b = 0; b < bands.size(); ++b) {
    out.add(std::asinh(bands[b].mean));
    out.add(bands[b].mean / std::sqrt(spread));
    out.add(std::log(bands[b].deviation + 1e-6));
    out.add(correlation(bands[b], image.grey));
    out.add(correlation(bands[b], bands[(b + 1) % bands.size()]));
    add_texture(bands[b], out);
  }
  for (Index i = std::ssize(bands) * values_of_a_band; i < band_groups * values_of_a_band; ++i)
    out.add(0);
}

}  // namespace texgeo
