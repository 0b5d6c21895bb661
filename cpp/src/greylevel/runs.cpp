#include "greylevel/runs.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "images/pixels.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

// The runs of some lines. Each part numbers its own labels, so that parts are scanned in parallel.
struct Part {
  struct Entry {
    Run run;
    std::uint32_t number;
  };
  std::vector<Entry> entries;
  std::vector<std::uint64_t> labels;  // by number
  std::vector<Index> places;          // by number: how many runs, and later where they go
};

// Passes over values that equal the one before, 32 bytes at a time.
template <class T>
Index skip_repeats(const T* row, Index from, Index cols) {
  constexpr Index step = 32 / sizeof(T);
  while (from + step <= cols && std::memcmp(row + from - 1, row + from, 32) == 0) from += step;
  return from;
}

template <class T>
Part scan(const Image& image, Index first_line, Index end_line) {
  Part part;
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<T, std::uint32_t> numbers(&memory);
  const Index cols = image.cols, step = image.col_stride;
  for (Index line = first_line; line < end_line; ++line) {
    const T* row = static_cast<const T*>(image.data) + line / image.rows * image.slice_stride +
                   line % image.rows * image.row_stride;
    const std::uint8_t* mask = image.mask == nullptr ? nullptr : image.mask + line * cols;
    const auto at = [&](Index col) {
      return mask == nullptr || mask[col] != 0 ? row[col * step] : T{};
    };
    for (Index begin = 0, end = 0; begin < cols; begin = end) {
      const T label = at(end++);
      if (step == 1 && mask == nullptr) end = skip_repeats(row, end, cols);
      while (end < cols && at(end) == label) ++end;
      if (label == 0) continue;
      require(label > 0, "labels holds ", +label,
              "; use positive labels, and 0 for the background");
      const auto [found, added] = numbers.try_emplace(label, part.labels.size());
      if (added) {
        part.labels.push_back(static_cast<std::uint64_t>(label));
        part.places.push_back(0);
      }
      ++part.places[found->second];
      const Run run{static_cast<std::int32_t>(line), static_cast<std::int32_t>(begin),
                    static_cast<std::int32_t>(end)};
      part.entries.push_back({run, found->second});
    }
  }
  return part;
}

}  // namespace

std::vector<Run> whole_lines(const Image& image) {
  std::vector<Run> lines(image.slices * image.rows, {0, 0, static_cast<std::int32_t>(image.cols)});
  for (std::int32_t line = 0; Run& run : lines) run.line = line++;
  return lines;
}

void check_labels(const Image& image, const Image& labels) {
  constexpr Index max_labelled_pixels = (Index{1} << 31) - 1;
  check_images(std::array{image, labels});
  require(labels.slices == image.slices && labels.rows == image.rows && labels.cols == image.cols,
          "labels and image differ in size; give one label a pixel");
  require(labels.channels == 1 && labels.type < PixelType::float32,
          "labels must be one channel of integers");
  require(pixel_count(image) <= max_labelled_pixels, "the image has ", pixel_count(image),
          " pixels, and the limit for regions is ", max_labelled_pixels, "; cut it into tiles");
}

LabelRuns::LabelRuns(const Image& image) {
  const Index lines = image.slices * image.rows, part_lines = ceil_div(Index{1} << 17, image.cols);
  std::vector<Part> parts(ceil_div(lines, part_lines));
  const auto cost = static_cast<double>(std::min(lines, part_lines) * image.cols);
  parallel_for(std::ssize(parts), cost, [&](Index p) {
    visit(image.type, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) {
        parts[p] = scan<T>(image, p * part_lines, std::min(lines, (p + 1) * part_lines));
      }
    });
  });

  std::vector<std::pair<std::uint64_t, Index*>> groups;
  for (Part& part : parts) {
    for (std::size_t k = 0; k < part.labels.size(); ++k) {
      groups.emplace_back(part.labels[k], &part.places[k]);
    }
  }
  std::ranges::stable_sort(groups, {}, [](const auto& group) { return group.first; });
  Index placed = 0;
  for (const auto& [label, place] : groups) {
    if (labels.empty() || labels.back() != label) {
      labels.push_back(label);
      starts.push_back(placed);
    }
    placed += std::exchange(*place, placed);
  }
  starts.push_back(placed);

  runs.resize(placed);
  parallel_for(std::ssize(parts), cost / 4, [&](Index p) {
    for (const auto& [run, number] : parts[p].entries) runs[parts[p].places[number]++] = run;
  });
}

}  // namespace texgeo
