#include <algorithm>
#include <array>
#include <bit>

#include "cooccurrence/averages.hpp"
#include "cooccurrence/pairing.hpp"
#include "cooccurrence/runs.hpp"
#include "image/pixels.hpp"
#include "kernels/pairs.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr Index max_labelled_pixels = (Index{1} << 31) - 1;

// Calls visit(run) for the pairs with both pixels in a region, by merging the region's runs with
// the same runs moved by the offset.
template <class Visit>
void for_each_pair_run(std::span<const Run> runs, const Offset& offset, const Image& image,
                       const Visit& visit) {
  const Index line_step = offset.slice * image.rows + offset.row;
  const auto rows = static_cast<std::int32_t>(image.rows);
  for (auto from = runs.begin(), to = from; from != runs.end() && to != runs.end();) {
    const Index lead = from->line + line_step - to->line, end = to->end - offset.col;
    if (lead == 0) {
      const Index begin = std::max<Index>(from->begin, to->begin - offset.col);
      const Index count = std::min<Index>(from->end, end) - begin;
      const Index row = (image.slices == 1 ? from->line : from->line % rows) + offset.row;
      if (count > 0 && row >= 0 && row < rows)
        visit(PairRun{from->line * image.cols + begin, count});
    }
    ++(lead < 0 || (lead == 0 && from->end < end) ? from : to);
  }
}

// Tallies one region after another in the same sparse matrix.
class RegionTallier {
 public:
  RegionTallier(const Image& image, const Level* values, int levels, const Needs& needs)
      : image_(image), values_(values), needs_(needs), scratch_(tally_scratch(levels)) {
    const auto shift = static_cast<int>(std::bit_width(levels - 1U));
    const Index cells = (Index{levels} << shift) + 1;
    counts_ = Buffer<std::uint32_t>(cells);
    std::fill_n(counts_.data(), cells, 0);
    used_ = Buffer<std::uint32_t>(Index{levels} * (levels + 1) / 2 + 2);
    matrix_ = {levels, shift, counts_.data(), used_.data(), 0};
  }

  void tally(std::span<const Run> runs, const Offset& offset, Tallies out) {
    if (!fits(offset, image_.slices, image_.rows, image_.cols)) return;
    Index count = 0, pairs = 0;
    const auto flush = [&] {
      if (pairs > max_stretch) poll_interrupt();
      kernels_.add_runs(values_, flat_step(offset, image_), pending_.data(), count, matrix_);
      count = pairs = 0;
    };
    for_each_pair_run(runs, offset, image_, [&](const PairRun& run) {
      pending_[count++] = run;
      pairs += run.count;
      if (count == std::ssize(pending_)) flush();
    });
    flush();
    kernels_.tally_sparse(matrix_, needs_, scratch_.data(), out);
  }

 private:
  const TallyKernels& kernels_ = tallying_kernels();
  const Image& image_;
  const Level* values_;
  Needs needs_;
  Buffer<double> scratch_;
  Buffer<std::uint32_t> counts_, used_;
  SparseMatrix matrix_{};
  std::array<PairRun, 256> pending_{};
};

Buffer<Level> read_levels(const Image& image, const Pairing& pairing) {
  const LevelReader reader(image, pairing);
  const Index pixels = pixel_count(image);
  Buffer<Level> values(pixels + level_slack);
  parallel_for(ceil_div(pixels, max_stretch), 0.3 * max_stretch, [&](Index part) {
    const Index first = part * max_stretch;
    reader.read(first, std::min(max_stretch, pixels - first), &values[first]);
  });
  return values;
}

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
  check_images(std::array{image, labels});
  require(labels.slices == image.slices && labels.rows == image.rows && labels.cols == image.cols,
          "labels and image differ in size; give one label a pixel");
  require(labels.channels == 1 && labels.type < PixelType::float32,
          "labels must be one channel of integers");
  require(pixel_count(image) <= max_labelled_pixels, "the image has ", pixel_count(image),
          " pixels, and the limit for regions is ", max_labelled_pixels, "; cut it into tiles");

  const Buffer<Level> values = read_levels(image, pairing);
  const LabelRuns regions(labels);
  const Needs needs = needs_of(features);
  const Index offsets = std::ssize(pairing.offsets);
  Regions result{regions.labels, std::vector<double>(regions.labels.size() * features.size())};

  // A large group shares its offsets among the threads; small ones run side by side.
  constexpr Index large = Index{1} << 20;
  const auto describe = [&](const Group& group) {
    const TallyTable tallies(offsets * group.count);
    const Index tasks = group.nanoseconds >= large ? offsets : 1;
    parallel_for(tasks, static_cast<double>(group.nanoseconds), [&](Index task) {
      RegionTallier tallier(image, values.data(), static_cast<int>(pairing.levels), needs);
      for (Index i = 0; i < group.count; ++i) {
        for (Index k = task; k < offsets; k += tasks) {
          tallier.tally(regions.of(group.first + i), pairing.offsets[k],
                        tallies.from(k * group.count + i));
        }
      }
    });
    const Averages averages(features, group.count);
    for (Index k = 0; k < offsets; ++k) averages.add(tallies.from(k * group.count));
    averages.write(0, group.count, &result.records[group.first * std::ssize(features)]);
  };
  std::vector<Group> groups = group_regions(regions, pairing.levels);
  const auto rest =
      std::ranges::partition(groups, [](const Group& g) { return g.nanoseconds < large; });
  parallel_for(rest.begin() - groups.begin(), 4e4 * static_cast<double>(offsets),
               [&](Index g) { describe(groups[g]); });
  std::ranges::for_each(rest, describe);
  return result;
}

}  // namespace texgeo
