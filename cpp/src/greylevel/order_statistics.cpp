#include "greylevel/order_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "images/pixels.hpp"

namespace texgeo {
namespace {

// Puts the value of each rank in its place. `first` is the rank of values[0].
void place(std::span<double> values, Index first, std::span<const Index> ranks) {
  if (ranks.empty()) return;
  const auto [same_begin, same_end] =
      std::equal_range(ranks.begin(), ranks.end(), ranks[ranks.size() / 2]);
  const Index middle = *same_begin - first;
  std::ranges::nth_element(values, values.begin() + middle);
  if (values.size() > 1 << 16) poll_interrupt();
  place(values.first(middle), first, {ranks.begin(), same_begin});
  place(values.subspan(middle + 1), first + middle + 1, {same_end, ranks.end()});
}

}  // namespace

RankedValues::RankedValues(std::span<const double> values)
    : values_(values),
      summary_(std::ssize(values) <= pixel_block
                   ? pixel_kernels().summarize(values.data(), std::ssize(values))
                   : summarize(view(values.data(), 1, std::ssize(values)))) {}

// A counting sort into buckets of equal width, which keeps only the buckets that hold a rank.
void RankedValues::select(std::span<const Index> ranks, std::span<double> out) const {
  const Index size = std::ssize(values_), buckets = std::min<Index>(count(), 4096);
  const double half_low = least() / 2, top = static_cast<double>(buckets - 1);
  const double scale =
      std::min(top / (greatest() / 2 - half_low + 1e-300), std::numeric_limits<double>::max());
  const auto bucket_of = [&](double value) {
    return std::isnan(value) ? buckets
                             : static_cast<Index>(std::min((value / 2 - half_low) * scale, top));
  };
  const Index parts = std::min<Index>(ceil_div(size, Index{1} << 16), 256), stride = buckets + 1;
  const auto for_each_value = [&](const auto& visit) {
    parallel_for(parts, static_cast<double>(size) / static_cast<double>(parts), [&](Index part) {
      for (Index i = part * size / parts, end = (part + 1) * size / parts; i < end; ++i) {
        visit(part * stride + bucket_of(values_[i]), values_[i]);
      }
    });
  };
  // For each part and bucket: how many values it has, and then where they go.
  const Buffer<std::int32_t> places(parts * stride);
  std::fill_n(places.data(), parts * stride, 0);
  for_each_value([&](Index cell, double) { ++places[cell]; });

  struct Kept {
    Index first_rank, position, size, wanted_begin, wanted_end;
  };
  const Buffer<Kept> kept(std::ssize(ranks));
  Index kept_count = 0, below = 0, held = 0, wanted = 0;
  for (Index bucket = 0; bucket <= buckets; ++bucket) {
    Index total = 0;
    for (Index part = 0; part < parts; ++part) total += places[part * stride + bucket];
    const Index begin = wanted;
    while (wanted < std::ssize(ranks) && ranks[wanted] < below + total) ++wanted;
    if (wanted > begin) kept[kept_count++] = {below, held, total, begin, wanted};
    for (Index part = 0; part < parts; ++part) {
      const Index own = std::exchange(places[part * stride + bucket],
                                      static_cast<std::int32_t>(wanted > begin ? held : -1));
      if (wanted > begin) held += own;
    }
    below += total;
  }
  const Buffer<double> chosen(held);
  for_each_value([&](Index cell, double value) {
    if (places[cell] >= 0) chosen[places[cell]++] = value;
  });
  const double cost = 10 * static_cast<double>(held) / static_cast<double>(kept_count + 1);
  parallel_for(kept_count, cost, [&](Index k) {
    const auto [first, position, total, begin, end] = kept[k];
    place({&chosen[position], static_cast<std::size_t>(total)}, first,
          ranks.subspan(begin, end - begin));
    for (Index r = begin; r < end; ++r) out[r] = chosen[position + ranks[r] - first];
  });
}

}  // namespace texgeo
