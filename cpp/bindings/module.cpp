#include <pybind11/pybind11.h>

namespace texgeo::bindings {

void bind_runtime(pybind11::module_& module);

PYBIND11_MODULE(_core, module) { bind_runtime(module); }

}  // namespace texgeo::bindings
