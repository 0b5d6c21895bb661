#include "texgeo/descriptors.hpp"

#include "convert.hpp"

namespace texgeo::bindings {
namespace {

Recipe to_recipe(const py::handle& recipe) {
  return {.parts = recipe.attr("parts").cast<std::vector<std::string>>(),
          .clean_up = recipe.attr("clean_up").cast<std::vector<std::string>>(),
          .tile = recipe.attr("tile").cast<Index>()};
}

Copy to_copy(const py::handle& copy) {
  return {.crop = copy.attr("crop").cast<double>(),
          .down = copy.attr("down").cast<double>(),
          .across = copy.attr("across").cast<double>(),
          .mirrored = copy.attr("mirrored").cast<bool>(),
          .angle = copy.attr("angle").cast<double>(),
          .zoom = copy.attr("zoom").cast<double>()};
}

}  // namespace

void bind_descriptors(py::module_& module) {
  module.attr("LEAST_DESCRIPTOR_SIDE") = least_descriptor_side;
  module.def("default_recipe", [] {
    using py::literals::operator""_a;
    const Recipe recipe = default_recipe();
    return py::dict("parts"_a = py::tuple(py::cast(recipe.parts)),
                    "clean_up"_a = py::tuple(py::cast(recipe.clean_up)), "tile"_a = recipe.tile);
  });
  // Returns the size, and whether the part needs colour.
  module.def("part_layout", [](const std::string& name) {
    const PartLayout layout = part_layout(name);
    return std::pair(layout.size, layout.evidence == Evidence::colour);
  });
  module.def("describe",
             [](const py::handle& batch, const py::handle& options, const py::sequence& wanted) {
               const Views views(batch);
               const Recipe recipe = to_recipe(options);
               std::vector<Copy> copies;
               for (const py::handle copy : wanted) copies.push_back(to_copy(copy));
               return adopt(released([&] { return describe(views.images, recipe, copies); }))
                   .reshape({views.size(), 1 + std::ssize(copies), descriptor_size(recipe)});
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
