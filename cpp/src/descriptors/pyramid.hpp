// A Gaussian pyramid, and the cells of its levels. Each is computed when a part first asks for it.
#pragma once

#include <deque>
#include <optional>

#include "descriptors/cell_planes.hpp"
#include "images/plane.hpp"
#include "kernels/descriptors/pyramid.hpp"

namespace texgeo {

/// Added to an energy before it is divided by or its logarithm is taken, in deviations of the
/// image.
inline constexpr float least_energy = 2e-3F;

/// The values of a cell that no turn or mirroring changes. The logarithms of the first seven
/// CellChannels keep their numbers, as does `brightness`.
enum Invariant : std::uint8_t {  // NOLINT(cppcoreguidelines-use-enum-class): indexes planes
  /// How well the gradients of a cell agree in sign, in direction, and up to right angles.
  edge_coherence = brightness + 1,
  line_coherence,
  grid_coherence,
  /// How well its Hessians agree in direction.
  ridge_coherence,
  invariant_count
};

/// The places of the harmonics |g| z, |g| z², |g| z⁴, |g| z⁸ and h among those of a cell.
inline constexpr Index edge_harmonic = 0, line_harmonic = 1, grid_harmonic = 3, sharp_harmonic = 5,
                       ridge_harmonic = 6;

class PyramidLevel {
 public:
  /// The margin of mirrored pixels around pixels().
  static constexpr Index margin = 2;

  /// `plane` must outlive the level.
  PyramidLevel(const Plane<float>& plane, Index side);

  /// The next level's plane: this one, filtered with the binomial 1 4 6 4 1, at half the size.
  [[nodiscard]] Plane<float> halved() const;

  /// The first pixel, before and after filtering with 1 2 1.
  [[nodiscard]] const float* pixels() const { return &pixels_[margin * (stride + 1)]; }
  [[nodiscard]] const float* smoothed() const { return &smoothed_[margin * (stride + 1)]; }

  /// The CellChannels, then the marks. All are 0 in a cell that holds too few valid pixels.
  const CellPlanes& cells();
  const CellPlanes& invariants();
  const float* marks() { return cells()[cell_channels]; }
  /// The mean over the marked cells of a plane on their grid.
  double mean(const float* values);

  const Plane<float>& plane;
  /// Of a cell, in this level's pixels.
  const Index side;
  /// The sizes that hold whole cells and whole vectors, and the distance between rows.
  const Index rows, cols, stride;

 private:
  Buffer<float> pixels_, smoothed_;
  std::optional<CellPlanes> cells_, invariants_;
  double marked_ = 0;
};

class Pyramid {
 public:
  /// `plane` must outlive the pyramid.
  explicit Pyramid(const Plane<float>& plane) : base_(&plane) {}

  PyramidLevel& operator[](Index level);

  /// The cells of level `coarse` are 2^shift times as wide as those of level `fine`.
  static Index shift(Index fine, Index coarse);

 private:
  const Plane<float>* base_;
  std::deque<Plane<float>> planes_;
  std::deque<PyramidLevel> levels_;
};

}  // namespace texgeo
