#include "texgeo/learning.hpp"

#include "convert.hpp"
#include "texgeo/descriptors.hpp"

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
  module.attr("RELAXATION_REACH") = relaxation_reach;
  module.def("multiply", combine<multiply>);
  module.def("laplace_kernel", combine<laplace_kernel>);
  // Returns the labels and the probabilities of the pixels, and overwrites the cells' logits.
  module.def("segment", [](const py::handle& batch, Array<float>& logits, bool all) {
    const Views views(batch);
    const Image& image = views.images.at(0);
    const Index rows = logits.shape(0), cols = logits.shape(1), classes = logits.shape(2);
    Array<std::int16_t> labels({image.rows, image.cols});
    Array<float> shares({image.rows, image.cols, all ? classes : 0});
    released([&, cells = write(logits), numbers = write(labels), values = write(shares)] {
      relax_labels(cells, rows, cols, classes);
      label_pixels(image, cells, cell_side, classes, numbers, values);
    });
    return py::make_tuple(labels, shares);
  });
}

}  // namespace texgeo::bindings
