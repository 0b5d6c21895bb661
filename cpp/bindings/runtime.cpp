#include "texgeo/runtime.hpp"

#include "convert.hpp"

namespace texgeo::bindings {

void bind_runtime(py::module_& module) {
  using py::literals::operator""_a;
  set_interrupt_check([] {
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  module.def("set_num_threads", &set_num_threads);
  module.def("limit_threads", &limit_threads);
  module.def("config", [] {
    const Config build = config();
    return py::dict("version"_a = build.version, "instruction_set"_a = build.instruction_set,
                    "instruction_sets"_a = build.instruction_sets, "threads"_a = num_threads(),
                    "openmp"_a = build.openmp, "compiler"_a = build.compiler);
  });
}

}  // namespace texgeo::bindings
