// The loops behind the default classifier's and the segmenter's decisions.
//
// Unlike BLAS, they add in a fixed order, so a row's result depends on no other row and on no
// thread count.
#pragma once

#include "texgeo/image.hpp"
#include "texgeo/labels.hpp"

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

}  // namespace texgeo
