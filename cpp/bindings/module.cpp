#include "convert.hpp"

namespace texgeo::bindings {

void bind_greylevel(pybind11::module_& module);
void bind_defects(pybind11::module_& module);
void bind_descriptors(pybind11::module_& module);
void bind_geometry(pybind11::module_& module);
void bind_images(pybind11::module_& module);
void bind_learning(pybind11::module_& module);
void bind_runtime(pybind11::module_& module);
void bind_segmenter(pybind11::module_& module);
void bind_wavelets(pybind11::module_& module);

PYBIND11_MODULE(_core, module) {
  translate_image_errors();
  bind_runtime(module);
  bind_images(module);
  bind_wavelets(module);
  bind_geometry(module);
  bind_greylevel(module);
  bind_descriptors(module);
  bind_defects(module);
  bind_learning(module);
  bind_segmenter(module);
}

}  // namespace texgeo::bindings
