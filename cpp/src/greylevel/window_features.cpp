#include <algorithm>
#include <limits>
#include <optional>

#include "greylevel/distributions.hpp"
#include "greylevel/folded.hpp"
#include "greylevel/plan.hpp"
#include "greylevel/sliding.hpp"
#include "images/pixels.hpp"
#include "kernels/greylevel/window_lists.hpp"
#include "runtime/check.hpp"
#include "texgeo/grey_levels.hpp"

namespace texgeo {
namespace {

Plan plan_map(const Image& image, const Window& window, const GreyLevelOptions& options) {
  Plan plan(options, window.slices > 1);
  require(!plan.wants(TagFamily::distance_zones),
          "maps have no distance zones; name the other features");
  if (options.directions == Directions::merge) {
    check_window_area(window, max_neighbourhood / std::ssize(plan.directions),
                      "with merged directions, 89 a side in an image and 13 in a volume");
  }
  check_window_area(window, max_neighbourhood, "181 a side in an image, 31 in a volume");
  check_map(image, window, plan.record_size);
  return plan;
}

// Sliding gives only Haralick's tallies, one offset at a time, but its time follows a window's side
// and not its area. Lists are quicker for the histograms of a small window.
bool slides(const Plan& plan, const Window& window) {
  const Needs& needs = plan.of(TagFamily::pairs).needs;
  const bool histograms = needs.squares || needs.cell_information || needs.sum_information ||
                          needs.difference_information;
  return plan.wants(TagFamily::pairs) && plan.options.directions != Directions::merge &&
         !plan.by_slice && !needs.inverses && !needs.largest_cell && !needs.higher_moments &&
         !needs.maximal_correlation && (!histograms || area(window) > 125);
}

// Maps one tile, `level_slack` windows at a time.
class TileMapper {
 public:
  TileMapper(const Plan& plan, const Image& image, const Tile& tile, const Level* box, Index levels)
      : plan_(plan),
        image_(image),
        tile_(tile),
        box_(box),
        levels_(levels),
        scratch_(window_scratch(
            area(tile.window),
            plan.options.directions == Directions::merge ? std::ssize(plan.directions) : 1,
            levels)) {}

  void map(TagFamily family, double* records) {
    if (family == TagFamily::intensities) {
      values_ = tile_.box(image_, std::numeric_limits<double>::quiet_NaN(),
                          [&](Index first, Index count, double* out) {
                            pixel_kernels().read(image_, first, count, out);
                          });
    }
    const Index matrices = plan_.matrix_count(family), stride = plan_.record_size;
    const Index apart = plan_.values_a_tag(family);
    const bool by_slice = plan_.by_slice && family > TagFamily::histogram;
    const Window& window = tile_.window;
    const Window section{by_slice ? 1 : window.slices, window.rows, window.cols};
    const TallyTable tallies(level_slack, Plan::tally_count(family));
    for (Index r = 0; r < tile_.rows; ++r) {
      for (Index col = 0; col < tile_.cols; col += level_slack) {
        poll_interrupt();
        const Index count = std::min(level_slack, tile_.cols - col),
                    corner = r * tile_.stride() + col;
        const bool empty = family != TagFamily::intensities && is_empty(corner, count);
        double* out = records + (tile_.pixel(image_, r) + col) * stride;
        for (Index k = 0; k < apart; ++k) {
          const Averages averages(plan_.of(family), count);
          for (Index s = 0; !empty && s < window.slices; s += section.slices) {
            for (Index matrix = k; matrix < matrices; matrix += apart) {
              tally(family, matrix, corner + s * tile_.plane(), section, count, tallies.from(0));
              averages.add(tallies.from(0));
            }
          }
          averages.write(0, count, out + k, stride);
        }
      }
    }
  }

 private:
  // Calls visit(position) with the start of each row of a window.
  template <class Visit>
  void for_each_line(Index corner, const Window& window, const Visit& visit) const {
    const Index plane = tile_.plane(), stride = tile_.stride();
    for (Index s = 0; s < window.slices; ++s) {
      for (Index r = 0; r < window.rows; ++r) visit(corner + s * plane + r * stride);
    }
  }

  // Whether `count` windows side by side are wholly left out, as most are around a masked region.
  [[nodiscard]] bool is_empty(Index corner, Index count) const {
    bool empty = true;
    for_each_line(corner, tile_.window, [&](Index first) {
      empty = empty && std::all_of(box_ + first, box_ + first + count + tile_.window.cols - 1,
                                   [](Level level) { return level == outside; });
    });
    return empty;
  }

  void tally(TagFamily family, Index matrix, Index corner, const Window& window, Index count,
             Tallies out) {
    if (family <= TagFamily::histogram) {
      for (Index k = 0; k < count; ++k) describe(family, corner + k, {out.values + k, out.stride});
      return;
    }
    const WindowRow row{box_ + corner,  tile_.plane(), tile_.stride(),
                        window,         count,         static_cast<int>(levels_),
                        scratch_.data()};
    const auto listed = plan_.offsets(family, matrix);
    const Offsets offsets{listed.data(), std::ssize(listed)};
    const auto& kernels = window_list_kernels();
    switch (family) {
      case TagFamily::pairs: {
        const Needs& needs = plan_.of(family).needs;
        window_pair_kernels().pairs(row, offsets, needs, out);
        for (Index k = 0; needs.maximal_correlation && k < count; ++k) {
          out.values[texgeo::tally::maximal_correlation * out.stride + k] =
              correlate(corner + k, window, listed);
        }
        return;
      }
      case TagFamily::runs:
        return kernels.runs(row, offsets, out);
      case TagFamily::size_zones:
        return kernels.zones(row, offsets, out);
      case TagFamily::tones:
        return kernels.tones(row, offsets, out);
      default:
        return kernels.dependences(row, offsets, static_cast<int>(plan_.options.tolerance), out);
    }
  }

  void describe(TagFamily family, Index corner, Tallies out) const {
    const Window& window = tile_.window;
    auto* numbers = reinterpret_cast<double*>(scratch_.data());
    if (family == TagFamily::intensities) {
      double* end = numbers;
      for_each_line(corner, window,
                    [&](Index first) { end = std::copy_n(&values_[first], window.cols, end); });
      return describe_values({numbers, end}, plan_.ranks, out);
    }
    const Buffer<double> counts(levels_ + 1);
    std::fill_n(counts.data(), levels_ + 1, 0);
    for_each_line(corner, window, [&](Index first) {
      for (Index c = 0; c < window.cols; ++c) ++counts[std::min<Index>(box_[first + c], levels_)];
    });
    describe_histogram({counts.data(), static_cast<std::size_t>(levels_)}, out);
  }

  double correlate(Index corner, const Window& window, std::span<const Offset> offsets) {
    if (!pairs_) pairs_.emplace(levels_, Needs{.maximal_correlation = true});
    const Index plane = tile_.plane(), stride = tile_.stride();
    for (const auto& [slice, row, col] : offsets) {
      if (!fits({slice, row, col}, window.slices, window.rows, window.cols)) continue;
      const Window firsts{window.slices - slice, window.rows - std::abs(row),
                          window.cols - std::abs(col)};
      std::vector<PairRun> runs;
      for_each_line(corner + std::max<Index>(-row, 0) * stride + std::max<Index>(-col, 0), firsts,
                    [&](Index first) { runs.push_back({first, firsts.cols}); });
      pairs_->add(box_, slice * plane + row * stride + col, runs);
    }
    poll_interrupt();
    const TallyTable tallies(1, texgeo::tally::count);
    const Tallies out = tallies.from(0);
    pairs_->finish(levels_, out);
    return out.values[texgeo::tally::maximal_correlation * out.stride];
  }

  const Plan& plan_;
  const Image& image_;
  const Tile& tile_;
  const Level* box_;
  Index levels_;
  Buffer<std::byte> scratch_;
  Buffer<double> values_;
  std::optional<FoldedTallier> pairs_;
};

}  // namespace

Index grey_level_map_size(const Image& image, Window window, const GreyLevelOptions& options) {
  const Plan plan = plan_map(image, window, options);
  return pixel_count(image) * plan.record_size;
}

void grey_level_map(const Image& image, Window window, const GreyLevelOptions& options,
                    std::span<double> records) {
  const Plan plan = plan_map(image, window, options);
  const Index stride = plan.record_size;
  require(std::ssize(records) == pixel_count(image) * stride, "the result has room for ",
          records.size(), " values, but needs ", stride, " for each of ", pixel_count(image),
          " pixels");
  std::optional<Quantizer> quantizer;
  if (plan.wants_levels())
    plan.check_levels(quantizer.emplace(options.quantization, image).levels());
  const Index levels = quantizer ? quantizer->levels() : 0;
  std::optional<SlidingMapper> sliding;
  if (slides(plan, window)) sliding.emplace(plan.of(TagFamily::pairs), levels, window, window);

  const Index cost = (area(window) + 20) * std::ssize(plan.directions);
  for_each_tile(image, window, 0.2 * static_cast<double>(cost), [&](const Tile& tile) {
    const Buffer<Level> box = quantizer ? tile.levels(image, *quantizer) : Buffer<Level>();
    TileMapper mapper(plan, image, tile, box.data(), levels);
    for (std::size_t f = 0; f < family_count; ++f) {
      const auto family = static_cast<TagFamily>(f);
      if (!plan.wants(family)) continue;
      if (family != TagFamily::pairs || !sliding) {
        mapper.map(family, records.data());
        continue;
      }
      const Index apart = plan.values_a_tag(family);
      const Index together = std::ssize(plan.pair_offsets) / apart;
      for (Index k = 0; k < apart; ++k) {
        sliding->map(image, tile, box.data(), std::span(plan.pair_offsets).subspan(k, together),
                     &records[k], stride);
      }
    }
  });
}

}  // namespace texgeo
