#include "greylevel/edge_distances.hpp"

#include <algorithm>

namespace texgeo {
namespace {

using Distance = std::int16_t;

// More than the distance from the edge of any region within the limits.
constexpr Index far = 30000;

void measure_along(Distance* line, Index count, Index most) {
  const auto ramp = static_cast<Distance>(std::min((count + 1) / 2, most));
  std::fill(line + ramp, line + std::max<Index>(count - ramp, ramp), ramp);
  for (Distance i = 0; i < ramp; ++i) line[i] = static_cast<Distance>(i + 1);
  Distance* tail = line + count - ramp;
  for (Distance i = 0; i < ramp; ++i) tail[i] = static_cast<Distance>(ramp - i);
}

void approach(Distance* __restrict line, const Distance* __restrict beside,
              const Distance* __restrict behind, Index count) {
  for (Index i = 0; i < count; ++i) {
    line[i] = std::min(line[i], static_cast<Distance>(std::min(beside[i], behind[i]) + 1));
  }
}

}  // namespace

// A shortest path can run along its row first, then forward in memory, and then backward. The last
// two stay in one column, so the threads take strips of columns.
void measure_edge_distances(const Frame& frame, std::span<const PairRun> spans, bool volume,
                            Index parts, Distance* distances) {
  // A region one slice thick lies on the edge of a volume everywhere.
  const Index most = volume && frame.sides.slices == 1 ? 1 : far;
  const Index deep = volume && frame.sides.slices > 1 ? frame.plane : frame.stride;
  const double cost = 0.2 * static_cast<double>(frame.pixels) / static_cast<double>(parts);
  parallel_for(parts, cost, [&](Index part) {
    for (const auto& [first, count] : part_of(spans, part, parts)) {
      measure_along(distances + first, count, most);
    }
  });
  const Index cols = frame.sides.cols, strips = std::clamp<Index>(cols / 64, 1, parts);
  parallel_for(strips, cost, [&](Index strip) {
    const auto pass = [&](const PairRun& span, Index sign) {
      Index begin = 0, end = span.count;
      if (strips > 1) {
        const Index col = (span.first - frame.margin) % frame.plane % frame.stride;
        begin = std::clamp(strip * cols / strips - col, begin, end);
        end = std::min(end, (strip + 1) * cols / strips - col);
      }
      Distance* line = distances + span.first + begin;
      approach(line, line + sign * frame.stride, line + sign * deep, end - begin);
    };
    for (const PairRun& span : spans) pass(span, -1);
    std::for_each(spans.rbegin(), spans.rend(), [&](const PairRun& span) { pass(span, 1); });
  });
}

}  // namespace texgeo
