#include "texgeo/learning.hpp"

#include "convert.hpp"

namespace texgeo::bindings {
namespace {

MatrixView to_matrix(const Array<float>& array) {
  return {read(array), array.shape(0), array.shape(1)};
}

template <auto Function>
Array<float> combine(const Array<float>& a, const Array<float>& b) {
  const MatrixView left = to_matrix(a), right = to_matrix(b);
  Array<float> result({left.rows, right.cols});
  released([&, values = write(result)] { Function(left, right, values); });
  return result;
}

}  // namespace

void bind_learning(py::module_& module) {
  module.def("multiply", combine<multiply>);
  module.def("laplace_kernel", combine<laplace_kernel>);
}

}  // namespace texgeo::bindings
