#include <algorithm>
#include <atomic>

#include "greylevel/describer.hpp"
#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "texgeo/grey_levels.hpp"
#include "texgeo/runtime.hpp"

namespace texgeo {
namespace {

constexpr Index max_canvas = (Index{1} << 32) - 1;
constexpr Index max_record_values = Index{1} << 32;

void check_pixels(Index pixels, const Plan& plan) {
  const Index limit = max_region_pairs / std::ssize(plan.directions);
  require(pixels <= limit, "a region has ", pixels, " pixels, and the limit is ", limit,
          "; cut it into parts");
}

Region region_of(const Image& image, std::span<const Run> runs, const Quantizer* quantizer,
                 const Plan& plan) {
  const Frame frame(runs, image.rows, plan.options.distance, plan.volume);
  check_pixels(frame.pixels, plan);
  require(frame.size <= max_canvas, "the box around a region has ", frame.size,
          " pixels with its margin, and the limit is ", max_canvas, "; cut it into parts");
  const Index side = std::max({frame.sides.slices, frame.sides.rows, frame.sides.cols});
  require(side <= max_run_length || !plan.wants(TagFamily::runs), "a region is ", side,
          " pixels long, and the limit for run lengths is ", max_run_length,
          "; cut it into parts, or leave out rlm");
  return {&image, runs, frame, quantizer};
}

// Small regions run side by side. One that would keep the other threads waiting is shared by all.
std::vector<double> describe(std::span<const Region> regions, const Plan& plan) {
  const Index size = plan.record_size, threads = num_threads();
  require(std::ssize(regions) <= max_record_values / size, regions.size(), " regions × ", size,
          " values exceed the limit of ", max_record_values, "; ask for fewer features");
  std::vector<double> records(regions.size() * size);
  const auto cost = [](const Region& region) { return 4000 + 20 * region.frame.pixels; };
  Index total = 0, small_total = 0, widest = 1;
  for (const Region& region : regions) total += cost(region);
  std::vector<Index> small, large;
  for (Index k = 0; const Region& region : regions) {
    const Index pixels = region.frame.pixels;
    const bool shared =
        pixels >= 1 << 22 || (pixels >= 1 << 15 && cost(region) * 4 * threads > total);
    (shared ? large : small).push_back(k++);
    if (shared) continue;
    small_total += cost(region);
    widest = std::max(widest, region.frame.size);
  }
  // Each worker has a canvas, which for scattered labels is as large as the image.
  const Index workers =
      std::min({threads, std::ssize(small), std::max<Index>((Index{1} << 28) / widest, 1)});
  std::atomic<Index> next{0};
  const double share = static_cast<double>(small_total) / static_cast<double>(workers + 1);
  parallel_for(workers, share, [&](Index) {
    RegionDescriber describer(plan, 1);
    for (Index k = next++; k < std::ssize(small); k = next++) {
      poll_interrupt();
      describer.describe(regions[small[k]], &records[small[k] * size]);
    }
  });
  RegionDescriber describer(plan, threads);
  for (const Index k : large) describer.describe(regions[k], &records[k * size]);
  return records;
}

}  // namespace

Regions grey_level_regions(const Image& image, const Image& labels,
                           const GreyLevelOptions& options) {
  check_labels(image, labels);
  const Plan plan(options, image.slices > 1);
  std::optional<Quantizer> shared;
  if (options.quantization.quantize != Quantize::region && plan.wants_levels()) {
    shared.emplace(options.quantization, image);
  }
  const LabelRuns runs(labels);
  std::vector<Region> regions;
  regions.reserve(runs.labels.size());
  for (Index k = 0; k < std::ssize(runs.labels); ++k) {
    regions.push_back(region_of(image, runs.of(k), shared ? &*shared : nullptr, plan));
  }
  return {runs.labels, describe(regions, plan)};
}

std::vector<double> grey_level_images(Images images, const GreyLevelOptions& options) {
  check_images(images);
  const Plan plan(options, !images.empty() && images[0].slices > 1);
  std::vector<std::vector<Run>> lines;
  std::vector<Region> regions;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    require_image((image.slices > 1) == (images[0].slices > 1), i, "has ", image.slices,
                  " slices and the first has ", images[0].slices,
                  "; describe single slices and volumes in separate calls");
    check_pixels(pixel_count(image), plan);
    const Image& before = images[i == 0 ? 0 : i - 1];
    if (i == 0 || image.slices * image.rows != before.slices * before.rows ||
        image.cols != before.cols) {
      lines.push_back(whole_lines(image));
    }
    regions.push_back(region_of(image, lines.back(), nullptr, plan));
  }
  return describe(regions, plan);
}

}  // namespace texgeo
