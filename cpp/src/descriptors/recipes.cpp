#include "texgeo/recipes.hpp"

#include <cmath>

#include "descriptors/parts/table.hpp"
#include "descriptors/window.hpp"
#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "texgeo/descriptors.hpp"

namespace texgeo {
namespace {

constexpr double nanoseconds_a_pixel = 20;
constexpr double max_zoom = 4;

// A recipe with its names looked up.
class Plan {
 public:
  explicit Plan(const Recipe& recipe) : tile_(recipe.tile) {
    require(!recipe.parts.empty(), "a recipe needs at least one part");
    require(tile_ == 0 || tile_ >= 2 * least_descriptor_side, "a recipe's tile is ", tile_,
            "; use 0, or at least ", 2 * least_descriptor_side);
    for (const std::string& name : recipe.parts) {
      const Part* part = parts_.emplace_back(&find_part(name));
      evidence_.insert(evidence_.end(), part->layout.size, part->layout.evidence);
      colour_ |= part->layout.evidence == Evidence::colour;
    }
    for (const std::string& name : recipe.clean_up) {
      bool* step = name == "hot_pixels"       ? &steps_.hot_pixels
                   : name == "frames"         ? &steps_.frames
                   : name == "flat_areas"     ? &steps_.flat_areas
                   : name == "scattered_gaps" ? &steps_.scattered_gaps
                                              : nullptr;
      require(step != nullptr, "a recipe names the unknown clean-up '", name, "'");
      *step = true;
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(evidence_); }

  // The number of tiles along an axis.
  [[nodiscard]] Index tiles(Index length) const { return tile_ > 0 ? ceil_div(length, tile_) : 1; }

  [[nodiscard]] PreparedImage prepare(const Image& image) const {
    return prepare_image(image, steps_, colour_);
  }

  void describe(const PreparedImage& image, float* vector) const {
    Pyramids pyramids(image);
    Descriptor out({vector, evidence_.size()});
    for (const Part* part : parts_) {
      const Index end = out.size() + part->layout.size;
      if (part->layout.evidence != Evidence::colour || !image.opponents.empty()) {
        part->add(pyramids, out);
      } else {
        for (Index i = 0; i < part->layout.size; ++i) out.add(NAN);
      }
      require(out.size() == end, "the part '", part->name, "' does not have its listed size");
    }
    out.finish();
  }

  // Texture is averaged by the number of textured pixels, and what was removed by area.
  void average(const float* vectors, std::span<const double> textured, float* mean) const {
    for (Index k = 0; k < size(); ++k) {
      double sum = 0, weights = 0;
      for (Index t = 0; t < std::ssize(textured); ++t) {
        const float value = vectors[t * size() + k];
        if (std::isnan(value)) continue;
        const double weight = evidence_[k] == Evidence::removed ? 1 : textured[t] + 1e-9;
        sum += weight * value;
        weights += weight;
      }
      mean[k] = static_cast<float>(sum / weights);
    }
  }

  // Gives a copy what only its whole image can tell.
  void inherit(const float* whole, float* copy) const {
    for (Index k = 0; k < size(); ++k) {
      if (evidence_[k] == Evidence::removed || std::isnan(copy[k])) copy[k] = whole[k];
    }
  }

 private:
  Index tile_;
  std::vector<const Part*> parts_;
  std::vector<Evidence> evidence_;
  CleanUp steps_;
  bool colour_ = false;
};

double textured_pixels(const PreparedImage& image) {
  return image.grey.deviation > 0 ? static_cast<double>(image.count) : 0;
}

void describe_whole(const Plan& plan, const Image& image, std::span<const Copy> copies,
                    float* out) {
  const PreparedImage prepared = plan.prepare(image);
  plan.describe(prepared, out);
  for (const Copy& copy : copies) plan.describe(make_copy(prepared, copy), out += plan.size());
}

// Memory and the cost of the copies do not grow with the image.
void describe_by_tiles(const Plan& plan, const Image& image, std::span<const Copy> copies,
                       float* out) {
  const Index down = plan.tiles(image.rows), across = plan.tiles(image.cols);
  const Index count = down * across;
  const auto cut = [](Index length, Index parts, Index i) {
    return Range{length * i / parts, length * (i + 1) / parts - length * i / parts};
  };
  const auto tile = [&](Index t) {
    return Rect{cut(image.rows, down, t / across), cut(image.cols, across, t % across)};
  };
  const double cost = nanoseconds_a_pixel * static_cast<double>(tile(0).area());
  std::vector<float> vectors(count * plan.size());
  std::vector<double> textured(count);
  parallel_for(count, cost, [&](Index t) {
    const Window window(image, tile(t));
    const PreparedImage prepared = plan.prepare(window.image);
    plan.describe(prepared, &vectors[t * plan.size()]);
    textured[t] = textured_pixels(prepared);
  });
  plan.average(vectors.data(), textured, out);

  // The copies come from tiles that are spread evenly over the texture.
  std::partial_sum(textured.begin(), textured.end(), textured.begin());
  parallel_for(std::ssize(copies), cost, [&](Index c) {
    const double share = (static_cast<double>(c) + 0.5) / static_cast<double>(copies.size());
    const Window window(image, tile(std::ranges::lower_bound(textured, share * textured.back()) -
                                    textured.begin()));
    float* vector = out + (1 + c) * plan.size();
    plan.describe(make_copy(plan.prepare(window.image), copies[c]), vector);
    plan.inherit(out, vector);
  });
}

std::vector<double> describe_part(Images images, const char* part) {
  check_planes(images);
  const Plan plan({{part}, {"flat_areas"}});
  std::vector<float> vectors(images.size() * plan.size());
  for_each_image(images, nanoseconds_a_pixel,
                 [&](Index i) { describe_whole(plan, images[i], {}, &vectors[i * plan.size()]); });
  return {vectors.begin(), vectors.end()};
}

}  // namespace

Index descriptor_size(const Recipe& recipe) { return Plan(recipe).size(); }

std::vector<float> describe(Images images, const Recipe& recipe, std::span<const Copy> copies) {
  const Plan plan(recipe);
  check_planes(images, least_descriptor_side, least_descriptor_side);
  for (const Copy& copy : copies) {
    const auto is_share = [](double value) { return value >= 0 && value <= 1; };
    require(is_share(copy.crop) && is_share(copy.down) && is_share(copy.across) &&
                std::abs(copy.angle) <= 360 && copy.zoom >= 1 / max_zoom && copy.zoom <= max_zoom,
            "a copy needs a crop and a place from 0 to 1, an angle within ±360°, and a zoom from ",
            1 / max_zoom, " to ", max_zoom);
  }
  const Index rows = 1 + std::ssize(copies);
  std::vector<float> vectors(images.size() * rows * plan.size());
  for_each_image(images, nanoseconds_a_pixel * static_cast<double>(rows), [&](Index i) {
    const bool whole = plan.tiles(images[i].rows) * plan.tiles(images[i].cols) == 1;
    (whole ? describe_whole : describe_by_tiles)(plan, images[i], copies,
                                                 &vectors[i * rows * plan.size()]);
  });
  return vectors;
}

std::vector<double> derivative_descriptors(Images images) {
  return describe_part(images, "derivatives");
}

std::vector<double> colour_descriptors(Images images) {
  return describe_part(images, "colour_moments");
}

}  // namespace texgeo
