#include "descriptors/parts/table.hpp"

#include <array>
#include <cmath>

#include "runtime/check.hpp"
#include "texgeo/descriptors.hpp"
#include "texgeo/geometry.hpp"

namespace texgeo {
namespace {

// The SIRV signature of 2 levels of the Haar wavelet, as a tangent vector at the identity, which
// depends on no training set. Models of format 1 use it.
void add_sirv(const PreparedImage& image, Descriptor& out) {
  const Image pixels = view(image.grey);
  const double tap = std::sqrt(0.5);
  const Transform haar{{{tap, tap}, {-tap, tap}}};
  const Signatures signature = sirv_signatures({&pixels, 1}, haar, {}, Degenerate::last_iterate);
  const Layout& layout = signature.layout;
  Signatures identity{layout, std::vector<double>(layout.signature_size())};
  for (Index s = 0; s < layout.subbands; ++s) {
    double* record = &identity.values[s * layout.record_size()];
    for (Index k = 0; k < layout.dimension; ++k) record[k * (layout.dimension + 1)] = 1;
    record[layout.record_size() - 1] = 1;
  }
  std::vector<double> tangent(tangent_size(layout));
  tangent_vectors(signature, identity, tangent);
  for (const double value : tangent) out.add(value);
}

void add_removed(const PreparedImage& image, Descriptor& out) {
  // The clean-up takes at most one pixel in 500 for hot.
  const Removed& removed = image.removed;
  for (const double share : {500 * removed.dark_pixels, 500 * removed.bright_pixels, removed.areas,
                             removed.dark_areas, removed.bright_areas})
    out.add(image.count > 0 ? std::sqrt(share) : NAN);
}

auto of_image(void (*add)(const PreparedImage&, Descriptor&)) {
  return [add](Pyramids& pyramids, Descriptor& out) { add(pyramids.image, out); };
}

}  // namespace

const Part& find_part(std::string_view name) {
  using enum Evidence;
  static const std::array parts{
      Part{"neighbourhoods", {192, grey}, add_neighbourhoods},
      Part{"energies", {588, grey}, add_energies},
      Part{"ratios", {77, grey}, add_ratios},
      Part{"tails", {96, grey}, add_tails},
      Part{"orientation", {247, grey}, add_orientation},
      Part{"modulation", {48, grey}, add_modulation},
      Part{"patterns", {54, grey}, of_image(add_patterns)},
      Part{"derivatives", {derivative_size, grey}, of_image(add_derivatives)},
      Part{"sirv", {276, grey}, of_image(add_sirv)},
      Part{"removed", {5, removed}, of_image(add_removed)},
      Part{"colour", {72, colour}, add_colour},
      Part{"colour_texture", {154, colour}, add_colour_texture},
      Part{"bands", {208, colour}, of_image(add_bands)},
      Part{"colour_moments", {colour_size, colour}, of_image(add_colour_moments)}};
  const auto* const found = std::ranges::find(parts, name, &Part::name);
  require(found != parts.end(), "a recipe names the unknown part '", name, "'");
  return *found;
}

PartLayout part_layout(std::string_view name) { return find_part(name).layout; }

Recipe default_recipe() {
  return {.parts = {"neighbourhoods", "patterns", "energies", "ratios", "tails", "orientation",
                    "modulation", "removed", "colour", "colour_texture", "bands"},
          .clean_up = {"hot_pixels", "frames", "flat_areas", "scattered_gaps"},
          .tile = 512};
}

}  // namespace texgeo
