#include "convert.hpp"
#include "texgeo/extremes.hpp"
#include "texgeo/layers.hpp"

namespace texgeo::bindings {
namespace {

// In Python, Extremes are an array and a count, so that they can be pickled.
using Pair = std::pair<Array<double>, Index>;

Extremes from_pair(const Pair& pair) {
  const auto values = read(pair.first);
  return {{values.begin(), values.end()}, pair.second};
}

py::tuple to_pair(Extremes&& found) {
  const Index count = found.count;
  return py::make_tuple(adopt(std::move(found).values), count);
}

}  // namespace

void bind_images(py::module_& module) {
  module.def("extremes", [](const py::handle& batch) {
    const Views views(batch);
    return to_pair(released([&] { return extremes(views.images); }));
  });
  module.def("merge_extremes", [](const Pair& a, const Pair& b) {
    return to_pair(merge(from_pair(a), from_pair(b)));
  });
  module.def("range_of_extremes", [](const Pair& pair) { return robust_range(from_pair(pair)); });
  module.def(
      "to_layers",
      [](const py::handle& batch, const Array<double>& records, Array<float> layers) {
        const Views views(batch);
        released([&, out = write(layers)] { to_layers(views.images.at(0), read(records), out); });
      },
      py::arg(), py::arg(), py::arg().noconvert());
}

}  // namespace texgeo::bindings
