#include "kernels/learning/products.hpp"

#include <algorithm>

#include "runtime/buffer.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/learning.hpp"

namespace texgeo {
namespace {

constexpr Index block_rows = 192;

void check_matrix(MatrixView matrix) {
  const Index size = std::ssize(matrix.values);
  require(matrix.cols > 0 && size % matrix.cols == 0 && size / matrix.cols == matrix.rows, "a ",
          matrix.rows, "×", matrix.cols, " matrix cannot hold ", size, " values");
}

void run(void (*kernel)(const ProductJob&), MatrixView a, MatrixView b, std::span<float> results) {
  check_matrix(a);
  check_matrix(b);
  require(a.cols == b.rows, "vectors of ", a.cols, " values do not fit a matrix for ", b.rows);
  check_matrix({results, a.rows, b.cols});
  const Index panels = ceil_div(b.cols, panel_width);
  const auto cost = static_cast<double>((10 + std::min(a.rows, block_rows)) * a.cols);
  parallel_for(ceil_div(a.rows, block_rows) * panels, cost, [&](Index i) {
    const Index row = i / panels * block_rows, col = i % panels * panel_width;
    const Buffer<float> scratch(a.cols * panel_width);
    kernel({.a = &a.values[row * a.cols],
            .b = &b.values[col],
            .results = &results[row * b.cols + col],
            .rows = std::min(block_rows, a.rows - row),
            .depth = a.cols,
            .cols = std::min(panel_width, b.cols - col),
            .stride = b.cols,
            .scratch = scratch.data()});
  });
}

}  // namespace

void multiply(MatrixView a, MatrixView b, std::span<float> product) {
  run(product_kernels().multiply, a, b, product);
}

void laplace_kernel(MatrixView a, MatrixView b, std::span<float> kernel) {
  run(product_kernels().laplace, a, b, kernel);
}

}  // namespace texgeo
