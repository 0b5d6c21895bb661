// A crack may be no stronger than the lines of a busy ground, but it goes on where those end.
// Dynamic programming finds the best path through each cell.
#include "defects/cracks.hpp"

#include <algorithm>
#include <array>

#include "defects/block.hpp"

namespace texgeo {
namespace {

// A path goes on for this many cells each way.
constexpr Index path_reach = 6;
constexpr Index courses = line_directions / 2;

// Writes the mean response on the best path along `course` through each cell.
void follow(const Cells& lines, Index course, bool bright, float* means) {
  // Planes have a frame of zeros, which a path that leaves the image meets.
  const Index rows = lines.rows, cols = lines.cols, stride = cols + 2, size = (rows + 2) * stride;
  const Buffer<float> planes(4 * size);
  std::fill_n(planes.data(), 4 * size, 0.F);
  float *own = &planes[stride + 1], *total = own + size, *best = total + size, *next = best + size;
  const auto each_row = [=](const auto& body) {
    for (Index row = 0; row < rows; ++row) body(row * stride, row * cols);
  };

  const auto line = [&](Index turn) {
    return lines.plane(2 * ((2 * course + turn + line_directions) % line_directions) +
                       (bright ? 1 : 0));
  };
  const float *left = line(-1), *ahead = line(0), *right = line(1), sign = bright ? -1 : 1;
  each_row([&](Index to, Index from) {
    for (Index i = from; i < from + cols; ++i, ++to)
      own[to] = std::max(std::max(sign * left[i], sign * right[i]), sign * ahead[i]);
  });

  const std::array<Index, 8> steps{1,  stride + 1,  stride,  stride - 1,
                                   -1, -stride - 1, -stride, 1 - stride};
  for (const Index way : {course, course + 4}) {
    const float* before = own;
    for (Index length = 0; length < path_reach; ++length) {
      const float *a = before + steps[(way + 7) % 8], *b = before + steps[way];
      const float* c = before + steps[(way + 1) % 8];
      each_row([=](Index first, Index) {
        for (Index i = first; i < first + cols; ++i)
          next[i] = own[i] + std::max(std::max(a[i], b[i]), c[i]);
      });
      std::swap(best, next);
      before = best;
    }
    if (way == course) std::swap(total, best);
  }
  each_row([&](Index from, Index to) {
    for (Index i = from; i < from + cols; ++i, ++to)
      means[to] = (total[i] + best[i] - own[i]) / (2 * path_reach + 1);
  });
}

}  // namespace

Cells follow_cracks(const Cells& lines) {
  Cells cracks(lines.rows, lines.cols, 2 * courses);
  parallel_for(cracks.depth, 4 * static_cast<double>(lines.count()),
               [&](Index k) { follow(lines, k / 2, k % 2 == 1, cracks.plane(k)); });
  return cracks;
}

}  // namespace texgeo
