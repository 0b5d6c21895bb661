#include <algorithm>

#include "greylevel/averages.hpp"
#include "greylevel/folded.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

// Consecutive regions that make one task, and their rough cost for one offset.
struct Group {
  Index first, count, nanoseconds;
};

std::vector<Group> group_regions(const LabelRuns& regions, Index levels) {
  const Index enough = std::max<Index>(40000, levels * levels);  // to repay clearing a matrix
  std::vector<Group> groups;
  for (Index region = 0; region < std::ssize(regions.labels); ++region) {
    if (groups.empty() || groups.back().nanoseconds >= enough) groups.push_back({region, 0, 0});
    ++groups.back().count;
    groups.back().nanoseconds += 100 + 4 * levels;
    for (const Run& run : regions.of(region)) groups.back().nanoseconds += run.end - run.begin;
  }
  return groups;
}

}  // namespace

Regions haralick_regions(const Image& image, const Image& labels, const Pairing& pairing,
                         Features features) {
  check_pairing(pairing);
  check_features(features);
  check_labels(image, labels);

  const Buffer<Level> values = read_levels(image, Quantizer(pairing.quantization(), image));
  const LabelRuns regions(labels);
  const FeatureSet set(features);
  const Needs& needs = set.needs;
  const Index offsets = std::ssize(pairing.offsets);
  Regions result{regions.labels, std::vector<double>(regions.labels.size() * features.size())};

  // A large group shares its offsets among the threads; small ones run side by side.
  constexpr Index large = Index{1} << 20;
  const auto describe = [&](const Group& group) {
    const TallyTable tallies(offsets * group.count);
    const Index tasks = group.nanoseconds >= large ? offsets : 1;
    parallel_for(tasks, static_cast<double>(group.nanoseconds), [&](Index task) {
      FoldedTallier tallier(pairing.levels, needs);
      for (Index i = 0; i < group.count; ++i) {
        for (Index k = task; k < offsets; k += tasks) {
          tallier.tally(image, values.data(), regions.of(group.first + i), pairing.offsets[k],
                        tallies.from(k * group.count + i));
        }
      }
    });
    const Averages averages(set, group.count);
    for (Index k = 0; k < offsets; ++k) averages.add(tallies.from(k * group.count));
    averages.write(0, group.count, &result.records[group.first * std::ssize(features)],
                   std::ssize(features));
  };
  std::vector<Group> groups = group_regions(regions, pairing.levels);
  const auto rest = std::partition(groups.begin(), groups.end(),
                                   [](const Group& g) { return g.nanoseconds < large; });
  parallel_for(rest - groups.begin(), 4e4 * static_cast<double>(offsets),
               [&](Index g) { describe(groups[g]); });
  std::for_each(rest, groups.end(), describe);
  return result;
}

}  // namespace texgeo
