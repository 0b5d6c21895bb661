#include "greylevel/describer.hpp"

#include <algorithm>

#include "greylevel/distributions.hpp"
#include "images/pixels.hpp"

namespace texgeo {
namespace {

// The grey values of the region's pixels, in order.
Buffer<double> read_values(const Region& region) {
  const Image& image = *region.image;
  const auto& kernels = pixel_kernels();
  Buffer<double> values(region.frame.pixels);
  for_each_run(region.runs, region.frame.pixels, 1, [&](Index k, Index before) {
    const auto [line, begin, end] = region.runs[k];
    kernels.read(image, line * image.cols + begin, end - begin, &values[before]);
  });
  return values;
}

}  // namespace

void RegionDescriber::describe(const Region& region, double* record) {
  const auto pixels = static_cast<std::size_t>(region.frame.pixels);
  Buffer<double> values = read_values(region);
  if (plan_.wants(TagFamily::intensities)) {
    const TallyTable tallies(1, statistic::count);
    describe_values({values.data(), pixels}, plan_.ranks, tallies.from(0));
    write(TagFamily::intensities, tallies, 1, record);
  }
  if (!plan_.wants_levels()) return;

  const Image line = view(values.data(), 1, region.frame.pixels);
  std::optional<Quantizer> own;
  const Quantizer& quantizer = region.quantizer != nullptr ? *region.quantizer
                                                           : own.emplace(plan_.options.quantization,
                                                                         line, region.image->type);
  plan_.check_levels(quantizer.levels());
  const Buffer<Level> levels = read_levels(line, quantizer);
  values = {};
  const Buffer<double> counts(quantizer.levels());
  const std::span histogram(counts.data(), quantizer.levels());
  count_levels({levels.data(), pixels}, histogram);
  if (plan_.wants(TagFamily::histogram)) {
    const TallyTable tallies(1, statistic::count);
    describe_histogram(histogram, tallies.from(0));
    write(TagFamily::histogram, tallies, 1, record);
  }
  if (std::ranges::any_of(matrix_families, [&](TagFamily f) { return plan_.wants(f); })) {
    describe_matrices(region, levels.data(), histogram, record);
  }
}

void RegionDescriber::describe_matrices(const Region& region, const Level* levels,
                                        std::span<const double> histogram, double* record) {
  canvas_.paint(region.runs, region.image->rows, region.frame, levels);
  if (plan_.wants(TagFamily::size_zones) || plan_.wants(TagFamily::distance_zones)) {
    zones_.prepare(canvas_, plan_.volume, plan_.wants(TagFamily::distance_zones));
  }
  const Index sections = plan_.by_slice ? std::ssize(canvas_.slices()) : 1;
  std::array<TallyTable, family_count> tables;
  for (const TagFamily family : matrix_families) {
    if (!plan_.wants(family)) continue;
    tables[static_cast<std::size_t>(family)] =
        TallyTable(sections * plan_.matrix_count(family), Plan::tally_count(family));
  }
  const auto places = [&](Index section) {
    FamilyTallies out{};
    for (const TagFamily family : matrix_families) {
      const auto k = static_cast<std::size_t>(family);
      if (plan_.wants(family)) out[k] = tables[k].from(section * plan_.matrix_count(family));
    }
    return out;
  };
  if (sections == 1) {
    tallier_.tally(canvas_.whole(), histogram, threads_, places(0));
  } else {
    const Index groups = std::min(sections, threads_ == 1 ? 1 : 4 * threads_);
    const double cost = 15 * static_cast<double>(region.frame.pixels) / static_cast<double>(groups);
    parallel_for(groups, cost, [&](Index group) {
      SectionTallier another(plan_, canvas_, zones_);
      std::vector<double> counts(histogram.size());
      for (Index k = group; k < sections; k += groups) {
        poll_interrupt();
        count_levels(canvas_.slices()[k].levels, counts);
        (group == 0 ? tallier_ : another).tally(canvas_.slices()[k], counts, 1, places(k));
      }
    });
  }
  for (const TagFamily family : matrix_families) {
    if (plan_.wants(family))
      write(family, tables[static_cast<std::size_t>(family)], sections, record);
  }
}

void RegionDescriber::write(TagFamily family, const TallyTable& tallies, Index sections,
                            double* record) const {
  const Index matrices = plan_.matrix_count(family);
  const Averages averages(plan_.of(family), sections * matrices);
  averages.add(tallies.from(0));
  const Index values = plan_.values_a_tag(family);
  for (Index k = 0; k < values; ++k) averages.write_mean(k, values, record + k);
}

}  // namespace texgeo
