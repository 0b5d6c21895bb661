#include "convert.hpp"
#include "texgeo/labels.hpp"
#include "texgeo/local.hpp"

namespace texgeo::bindings {

void bind_segmenter(py::module_& module) {
  module.attr("CELL_SIDE") = cell_side;
  module.attr("CELL_REACH") = cell_reach;
  module.attr("MAX_BANDS") = max_bands;
  module.attr("RELAXATION_REACH") = relaxation_reach;
  module.def("local_descriptors", [](const py::handle& batch, const Array<double>& levels,
                                     const Array<std::uint8_t>& wanted) {
    const Views views(batch);
    const Image& image = views.images.at(0);
    std::vector<ValueScale> scales(levels.shape(0));
    for (Index i = 0; i < std::ssize(scales); ++i) scales[i] = {levels.at(i, 0), levels.at(i, 1)};
    const auto cells = [](Index pixels) { return (pixels + cell_side - 1) / cell_side; };
    Array<float> values({cells(image.rows), cells(image.cols), local_size(std::ssize(scales) - 1)});
    released([&, out = write(values), marks = read(wanted)] {
      local_descriptors(image, scales, out, marks);
    });
    return values;
  });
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
