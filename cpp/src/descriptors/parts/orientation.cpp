// How directions agree within growing windows, between levels, and with the changes of energy.
// Only differences of angles enter, so a turn changes nothing.
#include <array>
#include <cmath>
#include <complex>

#include "descriptors/parts/parts.hpp"

namespace texgeo {
namespace {

constexpr Index real_part(Index harmonic) { return first_harmonic + 2 * harmonic; }
constexpr Index length_of(Index harmonic) {
  return harmonic == ridge_harmonic ? anisotropy : gradient_length;
}

double total(const CellPlanes& cells, Index channel) {
  static const std::vector<float> ones(4096, 1);
  double sum = 0;
  for (Index i = 0; i < cells.step; i += std::ssize(ones)) {
    sum += pyramid_kernels().dot(cells[channel] + i, ones.data(),
                                 std::min(cells.step - i, std::ssize(ones)));
  }
  return sum;
}

// The summed length of a harmonic, were all of its terms to agree.
double full_length(const CellPlanes& cells, Index harmonic) {
  return total(cells, length_of(harmonic)) + least_energy * total(cells, cell_channels);
}

std::complex<double> mean_direction(const CellPlanes& cells, Index harmonic) {
  return std::complex(total(cells, real_part(harmonic)), total(cells, real_part(harmonic) + 1)) /
         full_length(cells, harmonic);
}

// The two parts of a harmonic in each cell, over its length.
CellPlanes directions(const CellPlanes& cells, Index harmonic) {
  CellPlanes result(2, cells.rows, cells.cols);
  const float* lengths = cells[length_of(harmonic)];
  for (Index part = 0; part < 2; ++part) {
    const float* values = cells[real_part(harmonic) + part];
    float* __restrict out = result[part];
    for (Index i = 0; i < cells.step; ++i) out[i] = values[i] / (lengths[i] + least_energy);
  }
  return result;
}

void add_coherences(const CellPlanes& cells, Descriptor& out) {
  const auto& kernels = pyramid_kernels();
  const Buffer<float> local(cells.step);
  const float* weights = cells[cell_channels];
  const double count = total(cells, cell_channels);
  const double gradients = full_length(cells, line_harmonic);
  for (Index k = 0; k < harmonics; ++k) {
    out.add(kernels.coherences(cells[real_part(k)], cells[real_part(k) + 1], cells[length_of(k)],
                               least_energy, cells.step, local.data()) /
            (k == ridge_harmonic ? full_length(cells, k) : gradients));
    if (k != line_harmonic && k != grid_harmonic && k < sharp_harmonic) continue;
    out.add(kernels.dot(local.data(), weights, cells.step) / count);
    out.add(kernels.tails(local.data(), weights, 0, cells.step).high);
  }
}

// The mean over the cells of `fine` of the product with the direction that lies over each.
double agreement(const CellPlanes& fine, const CellPlanes& coarse, Index shift, double count) {
  const CellPlanes spread(2, fine.rows, fine.cols);
  for (Index part = 0; part < 2; ++part) coarse.spread(part, shift, spread, spread[part]);
  return pyramid_kernels().dot(fine[0], spread[0], 2 * fine.step) / count;
}

// A map of cells as an image of its own.
Plane<float> as_plane(PyramidLevel& level, const float* values) {
  const auto count = [&](Index pixels) { return std::max<Index>(pixels / level.side, 1); };
  Plane<float> plane(count(level.plane.rows), count(level.plane.cols));
  const Index stride = level.cells().cols;
  for (Index row = 0; row < plane.rows; ++row)
    std::copy_n(values + row * stride, plane.cols, &plane.values[row * plane.cols]);
  if (level.plane.valid.empty()) return plane;
  for (Index row = 0; row < plane.rows; ++row) {
    for (Index col = 0; col < plane.cols; ++col) {
      if (level.marks()[row * stride + col] == 0) plane.values[row * plane.cols + col] = NAN;
    }
  }
  plane.has_gaps = true;
  fill_gaps(plane);
  return plane;
}

}  // namespace

void add_orientation(Pyramids& pyramids, Descriptor& out) {
  std::array<std::array<std::complex<double>, harmonics>, pyramid_levels> overall;
  for (Index l = 0; l < pyramid_levels; ++l) {
    const CellPlanes& cells = pyramids.grey[l].cells();
    const CellPlanes pairs = cells.pooled(), blocks = pairs.pooled().pooled();
    for (const CellPlanes* windows : {&cells, &pairs, &blocks}) add_coherences(*windows, out);
    for (Index k = 0; k < harmonics; ++k)
      out.add(std::abs(overall[l][k] = mean_direction(blocks, k)));
  }
  for (const Index k : {line_harmonic, grid_harmonic, ridge_harmonic}) {
    std::vector<CellPlanes> maps;
    for (Index l = 0; l <= pyramid_levels; ++l)
      maps.push_back(directions(pyramids.grey[l].cells(), k));
    for (Index l = 0; l < pyramid_levels; ++l) {
      const double count = total(pyramids.grey[l].cells(), cell_channels);
      for (Index coarse = l + 1; coarse <= std::min(l + 2, pyramid_levels); ++coarse)
        out.add(agreement(maps[l], maps[coarse], Pyramid::shift(l, coarse), count));
      for (Index coarse = l + 1; coarse < pyramid_levels; ++coarse)
        out.add(std::real(overall[l][k] * std::conj(overall[coarse][k])));
    }
  }
}

// The derivatives of the maps of energy and of direction, as in a second order of scattering.
void add_modulation(Pyramids& pyramids, Descriptor& out) {
  constexpr Index size = 6;
  for (Index l = 0; l < pyramid_levels; ++l) {
    PyramidLevel& level = pyramids.grey[l];
    const CellPlanes lines = directions(level.cells(), line_harmonic), wide_lines = lines.pooled();
    const auto describe = [&](const float* map) {
      const Plane<float> plane = as_plane(level, map);
      PyramidLevel second(plane, 2);
      const CellPlanes& cells = second.cells();
      const double count = total(cells, cell_channels);
      std::array<double, size> values{};
      for (Index c = 0; c <= anisotropy; ++c)
        values[c] = std::log(total(cells, c) / count + least_energy);
      values[4] = agreement(directions(cells, line_harmonic), wide_lines, 0, count);
      values[5] = std::abs(mean_direction(cells, line_harmonic));
      return values;
    };
    for (const double value : describe(level.invariants()[gradient_length])) out.add(value);
    const auto real = describe(lines[0]), imaginary = describe(lines[1]);
    for (Index i = 0; i < size; ++i) out.add((real[i] + imaginary[i]) / 2);
  }
}

}  // namespace texgeo
