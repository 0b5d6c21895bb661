#include <array>
#include <optional>

#include "convert.hpp"
#include "texgeo/haralick.hpp"

namespace texgeo::bindings {
namespace {

// From a texgeo.arrays.pairing.Pairing.
Pairing pairing_of(const py::tuple& from) {
  const auto steps = from[0].cast<Array<Index>>();
  const Index axes = steps.shape(1);
  if (axes != 2 && axes != 3) throw py::value_error("an offset has two or three steps");
  Pairing pairing{.offsets = {}, .levels = from[1].cast<Index>(), .quantize = Quantize::image};
  pairing.offsets.reserve(steps.shape(0));
  for (Index k = 0; k < steps.shape(0); ++k) {
    pairing.offsets.push_back(
        {axes == 3 ? steps.at(k, 0) : 0, steps.at(k, axes - 2), steps.at(k, axes - 1)});
  }
  if (from[2].is_none()) {
    pairing.quantize = Quantize::none;
  } else if (!py::isinstance<py::str>(from[2])) {
    const auto [low, high] = from[2].cast<std::pair<double, double>>();
    pairing.quantize = Quantize::fixed;
    pairing.range = {low, high};
  }
  return pairing;
}

std::vector<Feature> features_of(const std::string& codes) {
  std::vector<Feature> features;
  for (const char code : codes) features.push_back(static_cast<Feature>(code));
  return features;
}

// A new array of `size` values that fill(span) writes without the GIL.
template <class T, class Fill>
py::array filled(Index size, const Fill& fill) {
  Array<T> result(size);
  released([&, out = write(result)] { fill(out); });
  return result;
}

py::array count(const py::handle& batch, const py::tuple& options, bool symmetric, bool normed) {
  const Views views(batch);
  const Pairing pairing = pairing_of(options);
  const Index size = cooccurrence_size(views.images, pairing);
  if (normed) {
    return filled<double>(
        size, [&](auto out) { normed_cooccurrence(views.images, pairing, symmetric, out); });
  }
  const auto fill = [&](auto out) { cooccurrence(views.images, pairing, symmetric, out); };
  return counts_fit_32_bits(views.images, symmetric) ? filled<std::uint32_t>(size, fill)
                                                     : filled<std::uint64_t>(size, fill);
}

}  // namespace

void bind_greylevel(py::module_& module) {
  module.def("cooccurrence", &count);
  module.def("value_range", [](const py::handle& batch) {
    const Views views(batch);
    const auto [low, high] = released([&] { return value_range(views.images); });
    return std::pair{low, high};
  });
  module.def("haralick", [](const py::handle& batch, const std::string& codes) {
    const Views views(batch);
    const auto features = features_of(codes);
    return filled<double>(views.size() * std::ssize(features),
                          [&](auto out) { haralick(views.images, features, out); });
  });
  module.def("haralick_images", [](const py::handle& batch, const py::tuple& options,
                                   const std::string& codes, bool average) {
    const Views views(batch);
    const Pairing pairing = pairing_of(options);
    const auto features = features_of(codes);
    haralick_images({}, pairing, features, average, {});  // refuses bad options before allocating
    const Index records = views.size() * (average ? 1 : std::ssize(pairing.offsets));
    return filled<double>(records * std::ssize(features), [&](auto out) {
      haralick_images(views.images, pairing, features, average, out);
    });
  });
  module.def("haralick_map", [](const py::handle& batch, const py::tuple& options,
                                const std::array<Index, 3>& sides, const std::string& codes) {
    const Views views(batch);
    const Image& image = views.images.at(0);
    const Pairing pairing = pairing_of(options);
    const Window window{sides[0], sides[1], sides[2]};
    const auto features = features_of(codes);
    return filled<double>(haralick_map_size(image, pairing, window, features),
                          [&](auto out) { haralick_map(image, pairing, window, features, out); });
  });
  module.def("haralick_regions", [](const py::handle& batch, const py::handle& label_batch,
                                    const py::tuple& options, const std::string& codes) {
    const Views views(batch), labels(label_batch);
    const Pairing pairing = pairing_of(options);
    const Regions regions = released([&] {
      return haralick_regions(views.images.at(0), labels.images.at(0), pairing, features_of(codes));
    });
    return std::pair{Array<std::uint64_t>(std::ssize(regions.labels), regions.labels.data()),
                     Array<double>(std::ssize(regions.records), regions.records.data())};
  });
}

}  // namespace texgeo::bindings
