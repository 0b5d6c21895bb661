#include <array>

#include "greylevel.hpp"
#include "texgeo/grey_levels.hpp"

namespace texgeo::bindings {
namespace {

// From a texgeo.greylevel.quantization.Quantization.
Quantization quantization_of(const py::handle& from) {
  const auto [quantize, range] = range_of(from.attr("value_range"));
  return {.levels = from.attr("levels").cast<Index>(),
          .quantize = quantize,
          .range = range,
          .bin_width = from.attr("bin_width").cast<std::optional<double>>(),
          .origin = from.attr("origin").cast<std::optional<double>>(),
          .equal_probability = from.attr("equal_probability").cast<bool>(),
          .edges = from.attr("edges").cast<std::vector<double>>()};
}

// From a texgeo.greylevel.options.Options, which has checked the names.
GreyLevelOptions options_of(const py::handle& from) {
  const auto directions = from.attr("directions").cast<std::string>();
  const auto slices = from.attr("slices").cast<std::string>();
  return {.features = from.attr("features").cast<std::vector<std::string>>(),
          .quantization = quantization_of(from.attr("quantization")),
          .directions = directions == "average" ? Directions::average
                        : directions == "merge" ? Directions::merge
                                                : Directions::each,
          .slices = slices == "volume"    ? Slices::volume
                    : slices == "average" ? Slices::average
                                          : Slices::merge,
          .distance = from.attr("distance").cast<Index>(),
          .tolerance = from.attr("tolerance").cast<Index>()};
}

}  // namespace

void bind_families(py::module_& module) {
  module.def("grey_level_tags",
             [](const std::vector<std::string>& names) { return grey_level_tags(names); });
  module.def("grey_level_images", [](const py::handle& batch, const py::handle& given) {
    const Views views(batch);
    const GreyLevelOptions options = options_of(given);
    return adopt(released([&] { return grey_level_images(views.images, options); }));
  });
  module.def("grey_level_regions",
             [](const py::handle& batch, const py::handle& label_batch, const py::handle& given) {
               const Views views(batch), labels(label_batch);
               const GreyLevelOptions options = options_of(given);
               return arrays_of(released([&] {
                 return grey_level_regions(views.images.at(0), labels.images.at(0), options);
               }));
             });
  module.def("grey_level_map", [](const py::handle& batch, const std::array<Index, 3>& sides,
                                  const py::handle& given) {
    const Views views(batch);
    const Image& image = views.images.at(0);
    const GreyLevelOptions options = options_of(given);
    const Window window{sides[0], sides[1], sides[2]};
    return filled<double>(grey_level_map_size(image, window, options),
                          [&](auto out) { grey_level_map(image, window, options, out); });
  });
}

}  // namespace texgeo::bindings
