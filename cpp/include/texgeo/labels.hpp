// From the descriptors of cells and the features of pixels to a label for each pixel.
#pragma once

#include <array>
#include <vector>

#include "texgeo/image.hpp"
#include "texgeo/local.hpp"

namespace texgeo {

/// Gaussians of deviation 1.75 and 0.75 cells.
inline constexpr std::array potts_neighbours{0.0169F, 0.0529F, 0.1197F, 0.1954F, 0.2302F,
                                             0.1954F, 0.1197F, 0.0529F, 0.0169F};
inline constexpr std::array potts_finish{0.0152F, 0.2188F, 0.532F, 0.2188F, 0.0152F};

/// A Potts model, solved by mean-field steps q ← softmax(logits + coupling · neighbours ∗ q).
struct Potts {
  /// The gain in logit of a class that holds all of a cell's neighbours.
  float coupling = 4;
  Index steps = 5;
  /// Filters of odd length, for rows and columns: for each step, and for the result.
  std::span<const float> neighbours = potts_neighbours, finish = potts_finish;

  /// The result at a cell depends on cells at most this far away.
  [[nodiscard]] constexpr Index reach() const {
    return steps * (std::ssize(neighbours) / 2) + std::ssize(finish) / 2;
  }
};

inline constexpr Index relaxation_reach = Potts{}.reach();

/// Turns logits, as [row][col][class], into probabilities that favour the classes of a cell's
/// neighbours. A cell whose logits are NaN has no say.
void relax_labels(std::span<float> logits, Index rows, Index cols, Index classes,
                  const Potts& potts = {});

/// A network with one hidden layer: logits = output · [max(hidden · [features, 1], 0), 1].
struct PixelNetwork {
  Index units = 0;
  /// units × (features + 1) and classes × (units + 1), by rows.
  std::vector<float> hidden, output;
  /// Empty, or the least and the largest value of each feature, in pairs, to which it is clamped.
  std::vector<float> bounds = {};
};

/// Trains one network for each of `fold_count` folds, on the samples of all other folds, with equal
/// weight for each class. `features` holds one row for each of `classes` and `folds`, standardised.
/// Classes count from 0, and each needs a sample outside each fold. At each step, feature k of a
/// sample moves toward that of another sample by a random share of up to `mixing[k]`.
std::vector<PixelNetwork> train_pixel_networks(std::span<const float> features,
                                               std::span<const Index> classes,
                                               std::span<const Index> folds, Index fold_count,
                                               std::span<const float> mixing);

/// What label_pixels adds to the cells. A pixel's logits are
/// cell_weight · log(the cells' probability + cell_floor) + the network's.
struct PixelEvidence {
  float cell_weight = 1, cell_floor = 0;
  /// The network reads pixel_features at these scales. It may have no units.
  PixelNetwork network = {};
  std::span<const ValueScale> scales = {};
  /// If positive, logits are averaged over 7×7 pixels, but hardly across grey steps that are larger
  /// than this, in units of scales[0].
  float edge_contrast = 0;
};

/// Interpolates the probabilities of cells of side `side` for each pixel of an image, and adds
/// `evidence`. It writes the number of the likeliest class to `labels`, and all probabilities to
/// `probabilities` unless that is empty. Pixels that the image leaves out get −1 and NaN. `cells`
/// may be empty if their weight is 0.
void label_pixels(const Image& image, std::span<const float> cells, Index side, Index classes,
                  std::span<std::int16_t> labels, std::span<float> probabilities,
                  const PixelEvidence& evidence = {});

}  // namespace texgeo
