#include "convert.hpp"
#include "signatures.hpp"
#include "texgeo/patterns.hpp"

namespace texgeo::bindings {
namespace {

template <class T>
py::array transform_images(const Views& views, const Transform& transform) {
  // NumPy aligns to 16 bytes, and stores that straddle two cache lines are slow.
  constexpr std::size_t line = 64;
  const Index size = swt2_size(views.images, transform);
  Array<T> storage(size + static_cast<Index>(line / sizeof(T)));
  T* first = storage.mutable_data();
  while (reinterpret_cast<std::uintptr_t>(first) % line != 0) ++first;
  released([&] { swt2(views.images, transform, std::span(first, size)); });
  return Array<T>({views.size(), 3 * transform.levels, views.last.rows, views.last.cols}, first,
                  storage);
}

Array<double> to_array(const std::vector<ScaleShape>& fits) {
  return Array<double>({std::ssize(fits), py::ssize_t{2}},
                       reinterpret_cast<const double*>(fits.data()));
}

GgdMethod method_of(bool likelihood) {
  return likelihood ? GgdMethod::maximum_likelihood : GgdMethod::moments;
}

}  // namespace

void bind_wavelets(py::module_& module) {
  module.def("swt2", [](const py::handle& batch, const py::tuple& transform) {
    const Views views(batch);
    const bool single =
        views.last.type == PixelType::float32 &&
        std::all_of(views.images.begin(), views.images.end(),
                    [](const Image& image) { return image.type == PixelType::float32; });
    const auto run = single ? transform_images<float> : transform_images<double>;
    return run(views, to_transform(transform));
  });
  module.def("fit_ggd", [](const py::handle& batch, bool likelihood) {
    const Views views(batch);
    return to_array(released([&] { return fit_ggd(views.images, method_of(likelihood)); }));
  });
  module.def("fit_weibull", [](const py::handle& batch) {
    const Views views(batch);
    return to_array(released([&] { return fit_weibull(views.images); }));
  });
  module.def("fit_tyler", [](const py::handle& batch, double tolerance) {
    const Views views(batch);
    return adopt(released([&] { return fit_tyler(views.images, tolerance); }));
  });
  module.def("ggd_signatures",
             [](const py::handle& batch, const py::tuple& settings, bool likelihood) {
               const Views views(batch);
               const Transform transform = to_transform(settings);
               return adopt(released(
                   [&] { return ggd_signatures(views.images, transform, method_of(likelihood)); }));
             });
  module.def(
      "sirv_signatures",
      [](const py::handle& batch, const py::tuple& settings, Index rows, Index cols,
         bool last_iterate) {
        const Views views(batch);
        const Transform transform = to_transform(settings);
        const auto degenerate = last_iterate ? Degenerate::last_iterate : Degenerate::covariance;
        return adopt(released(
            [&] { return sirv_signatures(views.images, transform, {rows, cols}, degenerate); }));
      },
      py::arg("batch"), py::arg("transform"), py::arg("rows"), py::arg("cols"), py::kw_only(),
      py::arg("last_iterate"));
  module.def("binary_patterns", [](const py::handle& batch,
                                   const std::vector<std::pair<double, Index>>& sizes, bool all) {
    const Views views(batch);
    std::vector<Ring> rings;
    rings.reserve(sizes.size());
    for (const auto& [radius, points] : sizes) rings.push_back({radius, points});
    const FlatAreas flat_areas = all ? FlatAreas::keep : FlatAreas::leave_out;
    return adopt(released([&] { return binary_patterns(views.images, rings, flat_areas); }));
  });
}

}  // namespace texgeo::bindings
