// What the bindings of co-occurrence and of the other grey-level families share.
#pragma once

#include <utility>

#include "convert.hpp"
#include "texgeo/haralick.hpp"

namespace texgeo::bindings {

/// From None, "image", "region", "robust" or (low, high).
inline std::pair<Quantize, ValueRange> range_of(const py::object& from) {
  if (from.is_none()) return {Quantize::none, {}};
  if (py::isinstance<py::str>(from)) {
    const auto name = from.cast<std::string>();
    return {name == "region"   ? Quantize::region
            : name == "robust" ? Quantize::robust
                               : Quantize::image,
            {}};
  }
  const auto [low, high] = from.cast<std::pair<double, double>>();
  return {Quantize::fixed, {low, high}};
}

/// A new array of `size` values that fill(span) writes without the GIL.
template <class T, class Fill>
py::array filled(Index size, const Fill& fill) {
  Array<T> result(size);
  released([&, out = write(result)] { fill(out); });
  return result;
}

inline std::pair<py::array, py::array> arrays_of(Regions regions) {
  return {Array<std::uint64_t>(std::ssize(regions.labels), regions.labels.data()),
          adopt(std::move(regions.records))};
}

void bind_families(py::module_& module);

}  // namespace texgeo::bindings
