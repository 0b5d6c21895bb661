#include "texgeo/descriptors.hpp"

#include "convert.hpp"

namespace texgeo::bindings {

void bind_descriptors(py::module_& module) {
  module.attr("CELL_SIDE") = cell_side;
  module.attr("CELL_REACH") = cell_reach;
  module.attr("MAX_BANDS") = max_bands;
  module.def("derivative_descriptors", [](const py::handle& batch) {
    const Views views(batch);
    return adopt(released([&] { return derivative_descriptors(views.images); }))
        .reshape({views.size(), derivative_size});
  });
  module.def("colour_descriptors", [](const py::handle& batch) {
    const Views views(batch);
    return adopt(released([&] { return colour_descriptors(views.images); }))
        .reshape({views.size(), colour_size});
  });
  module.def("standard_pixels", [](const py::handle& batch) {
    const Views views(batch);
    const Image& image = views.images.at(0);
    Array<float> values({image.rows, image.cols});
    Array<std::uint8_t> valid({image.rows, image.cols});
    released(
        [&, out = write(values), marks = write(valid)] { standard_pixels(image, out, marks); });
    return py::make_tuple(values, valid);
  });
  module.def("local_descriptors", [](const py::handle& batch, double centre, double spread,
                                     Index bands, const Array<std::uint8_t>& wanted) {
    const Views views(batch);
    const Image& image = views.images.at(0);
    const auto cells = [](Index pixels) { return (pixels + cell_side - 1) / cell_side; };
    Array<float> values(
        {cells(image.rows), cells(image.cols), local_size(std::clamp<Index>(bands, 0, max_bands))});
    released([&, out = write(values), marks = read(wanted)] {
      local_descriptors(image, {centre, spread}, bands, out, marks);
    });
    return values;
  });
}

}  // namespace texgeo::bindings
