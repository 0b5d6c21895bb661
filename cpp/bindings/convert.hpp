// Conversions between NumPy arrays and the library's views.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> read(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<T> write(Array<T>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

/// Gives the vector's memory to a flat array.
template <class T>
py::array adopt(std::vector<T>&& values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* held) { delete static_cast<std::vector<T>*>(held); });
  const auto* held = owned.release();
  return Array<T>(std::ssize(*held), held->data(), owner);
}

/// A name to keep in a static variable. Looking an attribute up by it takes a third of the time
/// that a C string does.
inline py::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

/// Makes an ImageError reach Python as texgeo.ImageError, with its fields.
void translate_image_errors();

/// Views of a texgeo.images.batches.Batch. They hold the arrays, which another Python thread could
/// otherwise free while the GIL is released.
struct Views {
  explicit Views(const py::handle& batch);

  [[nodiscard]] Index size() const { return static_cast<Index>(images.size()); }

  std::vector<Image> images;
  /// The size and type of the last stack, which may hold no image.
  Image last;
  std::vector<py::array> owners;
};

/// Runs `function` without the GIL.
template <class Function>
auto released(const Function& function) {
  const py::gil_scoped_release release;
  return function();
}

}  // namespace texgeo::bindings
