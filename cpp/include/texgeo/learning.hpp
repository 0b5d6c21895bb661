// The loops behind the default classifier's and the segmenter's decisions.
//
// Unlike BLAS, they add in a fixed order, so a row's result depends on no other row and on no
// thread count.
#pragma once

#include "texgeo/image.hpp"

namespace texgeo {

/// Contiguous rows, in memory that the caller owns.
struct MatrixView {
  std::span<const float> values;
  Index rows = 0, cols = 0;
};

/// Writes the matrix product a · b.
void multiply(MatrixView a, MatrixView b, std::span<float> product);

/// Writes exp(−‖x − y‖) for each row x of `a` and each column y of `b`.
void laplace_kernel(MatrixView a, MatrixView b, std::span<float> kernel);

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
