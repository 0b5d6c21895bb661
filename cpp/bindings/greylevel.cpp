#include "greylevel.hpp"

#include <array>
#include <tuple>

#include "texgeo/haralick.hpp"

namespace texgeo::bindings {
namespace {

// From a texgeo.greylevel.pairing.Pairing.
Pairing pairing_of(const py::handle& from) {
  static const py::handle offsets = interned("offsets"), levels = interned("levels"),
                          range = interned("value_range");
  const auto steps = from.attr(offsets).cast<Array<Index>>();
  const Index axes = steps.shape(1);
  if (axes != 2 && axes != 3) throw py::value_error("an offset has two or three steps");
  Pairing pairing{.offsets = {}, .levels = from.attr(levels).cast<Index>()};
  pairing.offsets.reserve(steps.shape(0));
  for (Index k = 0; k < steps.shape(0); ++k) {
    const Index* step = steps.data() + k * axes;
    pairing.offsets.push_back({axes == 3 ? step[0] : 0, step[axes - 2], step[axes - 1]});
  }
  std::tie(pairing.quantize, pairing.range) = range_of(from.attr(range));
  return pairing;
}

std::vector<Feature> features_of(const std::string& codes) {
  std::vector<Feature> features;
  for (const char code : codes) features.push_back(static_cast<Feature>(code));
  return features;
}

py::array count(const py::handle& batch, const py::handle& options, bool symmetric, bool normed) {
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
  module.def("haralick_images", [](const py::handle& batch, const py::handle& options,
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
  module.def("haralick_map", [](const py::handle& batch, const py::handle& options,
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
                                    const py::handle& options, const std::string& codes) {
    const Views views(batch), labels(label_batch);
    const Pairing pairing = pairing_of(options);
    Regions regions = released([&] {
      return haralick_regions(views.images.at(0), labels.images.at(0), pairing, features_of(codes));
    });
    return arrays_of(std::move(regions));
  });
  bind_families(module);
}

}  // namespace texgeo::bindings
