#include "convert.hpp"
#include "texgeo/labels.hpp"
#include "texgeo/local.hpp"

namespace texgeo::bindings {
namespace {

using namespace py::literals;

std::vector<ValueScale> to_scales(const Array<double>& levels) {
  std::vector<ValueScale> scales(levels.shape(0));
  for (Index i = 0; i < std::ssize(scales); ++i) scales[i] = {levels.at(i, 0), levels.at(i, 1)};
  return scales;
}

std::vector<float> to_vector(const Array<float>& values) {
  return {values.data(), values.data() + values.size()};
}

Array<float> describe_cells(const py::handle& batch, const Array<double>& levels,
                            const Array<std::uint8_t>& wanted) {
  const Views views(batch);
  const Image& image = views.images.at(0);
  const auto scales = to_scales(levels);
  const auto cells = [](Index pixels) { return (pixels + cell_side - 1) / cell_side; };
  Array<float> values({cells(image.rows), cells(image.cols), local_size(std::ssize(scales) - 1)});
  released([&, out = write(values), marks = read(wanted)] {
    local_descriptors(image, scales, out, marks);
  });
  return values;
}

Array<float> describe_pixels(const py::handle& batch, const Array<double>& levels,
                             const Array<Index>& pixels) {
  const Views views(batch);
  const auto scales = to_scales(levels);
  Array<float> values({Index{pixels.size()}, pixel_feature_count(std::ssize(scales) - 1)});
  released([&, out = write(values), places = read(pixels)] {
    pixel_features(views.images.at(0), scales, places, out);
  });
  return values;
}

// Returns the hidden and the output weights of each network.
py::list train(const Array<float>& features, const Array<Index>& classes, const Array<Index>& folds,
               Index fold_count, const Array<float>& mixing) {
  const auto networks = released([&] {
    return train_pixel_networks(read(features), read(classes), read(folds), fold_count,
                                read(mixing));
  });
  py::list layers;
  for (const auto& [units, hidden, output, bounds] : networks) {
    layers.append(
        py::make_tuple(Array<float>({units, std::ssize(hidden) / units}, hidden.data()),
                       Array<float>({std::ssize(output) / (units + 1), units + 1}, output.data())));
  }
  return layers;
}

Array<float> relax(const Array<float>& logits, float coupling, Index steps,
                   const Array<float>& neighbours, const Array<float>& finish) {
  const Index rows = logits.shape(0), cols = logits.shape(1), classes = logits.shape(2);
  Array<float> shares({rows, cols, classes}, logits.data());
  const Potts potts{coupling, steps, read(neighbours), read(finish)};
  released([&, values = write(shares)] { relax_labels(values, rows, cols, classes, potts); });
  return shares;
}

// Returns the class numbers, and the probabilities if they are asked for.
py::tuple label(const py::handle& batch, const Array<float>& cells, const Array<double>& levels,
                const Array<float>& hidden, const Array<float>& output, const Array<float>& bounds,
                float cell_weight, float cell_floor, float edge_contrast, bool probabilities) {
  const Views views(batch);
  const Image& image = views.images.at(0);
  const Index classes = output.shape(0);
  const auto scales = to_scales(levels);
  const PixelEvidence evidence{
      .cell_weight = cell_weight,
      .cell_floor = cell_floor,
      .network = {hidden.shape(0), to_vector(hidden), to_vector(output), to_vector(bounds)},
      .scales = scales,
      .edge_contrast = edge_contrast};
  Array<std::int16_t> labels({image.rows, image.cols});
  Array<float> shares({image.rows, image.cols, probabilities ? classes : 0});
  released([&, given = read(cells), numbers = write(labels), values = write(shares)] {
    label_pixels(image, given, cell_side, classes, numbers, values, evidence);
  });
  return py::make_tuple(labels, shares);
}

}  // namespace

void bind_segmenter(py::module_& module) {
  module.attr("CELL_SIDE") = cell_side;
  module.attr("CELL_REACH") = cell_reach;
  module.attr("PIXEL_REACH") = pixel_reach;
  module.attr("MAX_BANDS") = max_bands;
  module.def("local_descriptors", describe_cells);
  module.def("pixel_features", describe_pixels);
  module.def("train_pixel_networks", train, "features"_a, py::kw_only(), "classes"_a, "folds"_a,
             "fold_count"_a, "mixing"_a);
  module.def("relax_labels", relax, "logits"_a, py::kw_only(), "coupling"_a, "steps"_a,
             "neighbours"_a, "finish"_a);
  module.def("label_pixels", label, "image"_a, "cells"_a, py::kw_only(), "levels"_a, "hidden"_a,
             "output"_a, "bounds"_a, "cell_weight"_a, "cell_floor"_a, "edge_contrast"_a,
             "probabilities"_a);
}

}  // namespace texgeo::bindings
