// How unlike good texture each place in an image is.
//
// An image is read relative to its own wide blur, so that exposure and uneven light cancel, and is
// cut into cells of several sizes. Each kind of cell vector is compared with prototypes from good
// images. The map is the Euclidean norm of the distances, each scaled by what good cells reach.
#pragma once

#include <array>
#include <vector>

#include "texgeo/image.hpp"
#include "texgeo/local.hpp"

namespace texgeo {

/// The kinds of cell vector. All but `colour` are of y = log(grey / light + ¼).
enum class SurfaceFeature : std::uint8_t {
  /// The mean magnitudes of 24 derivatives, and the mean of y, around cells of 4 pixels.
  fine_texture,
  /// The same at half and at a quarter of the resolution, so for cells of 8 and 16 pixels.
  medium_texture,
  coarse_texture,
  /// The logarithms of the 24 fine magnitudes, around cells of 16 pixels.
  weave,
  /// The logarithms of the mean squares of 8 filters of 3×3 pixels, around cells of 8 and of 16
  /// pixels. The filters are the products of (1 2 1)/4, (−1 0 1)/2 and (−1 2 −1)/4, but the blur.
  grain,
  wide_grain,
  /// The greatest and the least mean depth of a valley along 11 pixels, in each of 8 directions.
  /// The depth d is below the nearer of the values 2 pixels to either side, is negative on a ridge
  /// and 0 on a slope, and counts as d / √(|d| + 0.02). It is 0 outside the image and in gaps.
  lines,
  /// The mean of those on the best path of 13 cells, along 4 courses, for valleys and for ridges.
  /// Each step and each line may turn from the course by one direction.
  thin_cracks,
  /// The same at half the resolution.
  wide_cracks,
  /// The greatest and least difference between a pixel and the mean of its 8 neighbours.
  spots,
  /// The mean of y.
  tone,
  /// (band − mean of the bands) / (mean of the bands + light / 4). A grey image has none.
  colour
};
inline constexpr Index surface_feature_count = 12;
/// More bands are averaged in this many groups.
inline constexpr Index max_colours = 16;

/// Parts often end near an image's edges, and filters see mirrored pixels there and in gaps, so
/// distances are scaled by zones, numbered as an array [gap_zones][edge_zones][edge_zones]. The
/// first index counts the gap_reaches (in cells of its own size) within which a cell lacks pixels.
/// The others count the edge_depths (in pixels) by which it clears the top and bottom, and the
/// sides.
inline constexpr std::array<Index, 4> edge_depths{8, 16, 32, 48};
inline constexpr std::array<Index, 2> gap_reaches{1, 3};
inline constexpr Index edge_zones = edge_depths.size() + 1, gap_zones = gap_reaches.size() + 1;
inline constexpr Index zone_count = gap_zones * edge_zones * edge_zones;

/// Tiles that start at multiples of anomaly_alignment, and are read with a margin of anomaly_reach,
/// give the map of the whole image.
inline constexpr Index anomaly_reach = 224, anomaly_alignment = 16;

/// One kind of vector for each cell of an image.
struct CellVectors {
  /// The side of a cell in pixels, the size of the grid, and the length of a vector.
  Index side = 0, rows = 0, cols = 0, depth = 0;
  /// [depth][rows][cols]; NaN for a cell with no valid pixel.
  std::vector<float> values;
  /// [rows][cols]; zone_count or more for a cell with no valid pixel.
  std::vector<std::uint8_t> zones;
};

/// Gives the vectors of each SurfaceFeature. `scale.centre` is the value of black.
std::vector<CellVectors> surface_features(const Image& image, ValueScale scale = {});

/// Good vectors of one kind, in memory that the caller owns.
struct Prototypes {
  /// A vector x is compared as whitening · (x − mean). They have depth and depth² values.
  std::span<const float> mean, whitening;
  /// [count][depth], already whitened.
  std::span<const float> vectors;
  /// Whether values below the mean count as the mean, since only an excess is a defect.
  bool one_sided = false;
};

/// Writes the distance from each of the vectors, given as [depth][count], to the nearest prototype.
void nearest_distances(std::span<const float> vectors, const Prototypes& prototypes,
                       std::span<float> distances);

/// What good cells look like in one feature.
struct CellModel {
  SurfaceFeature feature = SurfaceFeature::fine_texture;
  Prototypes prototypes;
  /// A distance d in a zone scores max(0, (d − centre) / spread).
  std::array<ValueScale, zone_count> zones;
};

/// Writes, for each pixel by rows, the Euclidean norm of the models' scores, interpolated between
/// cells. Pixels that the image leaves out get NaN. A grey image skips the models of colour.
void anomaly_map(const Image& image, ValueScale scale, std::span<const CellModel> models,
                 std::span<float> map);

}  // namespace texgeo
