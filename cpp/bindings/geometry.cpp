#include "texgeo/geometry.hpp"

#include "convert.hpp"
#include "signatures.hpp"

namespace texgeo::bindings {

void bind_geometry(py::module_& module) {
  module.def("jeffrey", [](const py::tuple& first, const py::tuple& second, bool by_subband) {
    const PackedSignatures a(first), b(second);
    Array<double> result(
        {a.values.shape(0), b.values.shape(0), by_subband ? a.values.shape(1) : 1});
    released([&, values = write(result)] { jeffrey(a.view, b.view, values, by_subband); });
    return result;
  });
  module.def("weighted_jeffrey",
             [](const py::tuple& first, const py::tuple& second, const Array<double>& weights) {
               const PackedSignatures a(first), b(second);
               Array<double> result({a.values.shape(0), b.values.shape(0)});
               released([&, values = write(result), factors = read(weights)] {
                 weighted_jeffrey(a.view, b.view, factors, values);
               });
               return result;
             });
  module.def("centroids", [](const py::tuple& packed, const Array<Index>& groups) {
    const PackedSignatures signatures(packed);
    // A copy, since another thread could change the numbers after they are checked.
    const std::vector numbers(groups.data(), groups.data() + groups.size());
    Centroids result = released([&] { return centroids(signatures.view, numbers); });
    return py::make_tuple(adopt(std::move(result.signatures)),
                          adopt(std::move(result.mean_divergences)));
  });
  module.def("log_fisher_determinants", [](const py::tuple& packed) {
    const PackedSignatures signatures(packed);
    return adopt(released([&] { return log_fisher_determinants(signatures.view); }));
  });
  module.def("tangent_vectors", [](const py::tuple& packed, const py::tuple& origin) {
    const PackedSignatures signatures(packed), reference(origin);
    Array<double> result({signatures.values.shape(0), tangent_size(signatures.view.layout)});
    released(
        [&, values = write(result)] { tangent_vectors(signatures.view, reference.view, values); });
    return result;
  });
}

}  // namespace texgeo::bindings
