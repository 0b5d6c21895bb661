#include "texgeo/descriptors.hpp"

#include "convert.hpp"

namespace texgeo::bindings {

void bind_descriptors(py::module_& module) {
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
  module.def("usable_pixels", [](const py::handle& batch) {
    const Views views(batch);
    const auto masks = released([&] { return usable_pixels(views.images); });
    py::dict found;
    for (Index i = 0; i < views.size(); ++i) {
      if (masks[i].empty()) continue;
      found[py::int_(i)] =
          Array<std::uint8_t>({views.images[i].rows, views.images[i].cols}, masks[i].data());
    }
    return found;
  });
  module.def("valid_pixels", [](const py::handle& batch) {
    const Views views(batch);
    const Image& image = views.images.at(0);
    Array<std::uint8_t> valid({image.rows, image.cols});
    released([&, marks = write(valid)] { valid_pixels(image, marks); });
    return valid;
  });
}

}  // namespace texgeo::bindings
