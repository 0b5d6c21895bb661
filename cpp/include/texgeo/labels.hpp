// From the class scores of cells to the labels of pixels.
#pragma once

#include "texgeo/image.hpp"

namespace texgeo {

/// The result of relax_labels at a cell depends on cells at most this far away.
inline constexpr Index relaxation_reach = 22;

/// Turns logits, as [row][col][class], into probabilities that favour the classes of a cell's
/// neighbours: the mean-field solution of a Potts model. A cell whose logits are NaN has no say.
void relax_labels(std::span<float> logits, Index rows, Index cols, Index classes);

/// Interpolates the probabilities of cells of side `side` for each pixel of an image. It writes
/// the number of the likeliest class to `labels`, and all to `probabilities` unless that is empty.
/// Pixels that the image leaves out get −1 and NaN.
void label_pixels(const Image& image, std::span<const float> cells, Index side, Index classes,
                  std::span<std::int16_t> labels, std::span<float> probabilities);

}  // namespace texgeo
