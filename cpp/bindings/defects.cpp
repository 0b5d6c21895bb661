#include "texgeo/defects.hpp"

#include "convert.hpp"

namespace texgeo::bindings {
namespace {

// In the order of SurfaceFeature.
constexpr std::array<std::string_view, surface_feature_count> feature_names{
    "fine_texture", "medium_texture", "coarse_texture", "weave", "grain", "wide_grain",
    "lines",        "thin_cracks",    "wide_cracks",    "spots", "tone",  "colour"};

// Reads the attributes of Python's models, and holds their arrays.
class Models {
 public:
  Prototypes prototypes(const py::handle& model) {
    return {array(model, "mean"), array(model, "whitening"), array(model, "prototypes"),
            model.attr("one_sided").cast<bool>()};
  }

  CellModel cell_model(const py::handle& model) {
    const auto name = model.attr("feature").cast<std::string>();
    const auto number = std::ranges::find(feature_names, name) - feature_names.begin();
    CellModel result{static_cast<SurfaceFeature>(number), prototypes(model), {}};
    const auto centres = model.attr("centres").cast<Array<double>>();
    const auto spreads = model.attr("spreads").cast<Array<double>>();
    for (Index z = 0; z < zone_count; ++z) result.zones[z] = {centres.at(z), spreads.at(z)};
    return result;
  }

 private:
  std::span<const float> array(const py::handle& model, const char* name) {
    return read(arrays_.emplace_back(model.attr(name).cast<Array<float>>()));
  }

  std::vector<Array<float>> arrays_;
};

}  // namespace

void bind_defects(py::module_& module) {
  using py::literals::operator""_a;
  module.attr("ANOMALY_REACH") = anomaly_reach;
  module.attr("ANOMALY_ALIGNMENT") = anomaly_alignment;
  module.attr("EDGE_ZONES") = edge_zones;
  module.attr("GAP_ZONES") = gap_zones;
  // Gives each feature's cell side, (depth, rows, cols) vectors and zones, by its name.
  module.def(
      "surface_features",
      [](const py::handle& batch, double black, double unit) {
        const Views views(batch);
        const Image& image = views.images.at(0);
        const auto features = released([&] { return surface_features(image, {black, unit}); });
        py::dict named;
        for (Index f = 0; f < surface_feature_count; ++f) {
          const auto& [side, rows, cols, depth, values, zones] = features[f];
          if (depth == 0) continue;
          named[py::cast(feature_names[f])] =
              py::make_tuple(side, Array<float>({depth, rows, cols}, values.data()),
                             Array<std::uint8_t>({rows, cols}, zones.data()));
        }
        return named;
      },
      "batch"_a, py::kw_only(), "black"_a, "unit"_a);
  module.def("nearest_distances", [](const Array<float>& vectors, const py::handle& model) {
    Models models;
    Array<float> distances(vectors.shape(1));
    released([&, prototypes = models.prototypes(model), out = write(distances)] {
      nearest_distances(read(vectors), prototypes, out);
    });
    return distances;
  });
  module.def(
      "anomaly_map",
      [](const py::handle& batch, const py::iterable& models, double black, double unit) {
        const Views views(batch);
        const Image& image = views.images.at(0);
        Models reader;
        std::vector<CellModel> cell_models;
        for (const py::handle model : models) cell_models.push_back(reader.cell_model(model));
        Array<float> map({image.rows, image.cols});
        released([&, out = write(map)] { anomaly_map(image, {black, unit}, cell_models, out); });
        return map;
      },
      "batch"_a, py::kw_only(), "models"_a, "black"_a, "unit"_a);
}

}  // namespace texgeo::bindings
