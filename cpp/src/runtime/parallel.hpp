// The one parallel loop of the library.
#pragma once

#include <numeric>
#include <vector>

#include "texgeo/image.hpp"

namespace texgeo {

namespace detail {
void parallel_ranges(Index count, double nanoseconds, const void* body,
                     void (*run)(const void* body, Index begin, Index end));
}

/// Lets a long serial loop be interrupted. It costs about 30 ns.
void poll_interrupt();

/// Calls body(i) for each i in [0, count), in any order and on any thread.
///
/// `nanoseconds` is a rough cost of one call: it keeps small jobs serial and sizes the chunks.
/// The first exception stops the loop and reaches the caller. The interrupt check runs between
/// calls, so a call should last under 0.1 s or hold a loop of its own. A loop inside a loop that
/// runs on several threads is serial. To keep results independent of the thread count, cut the
/// work by its size alone and add partial sums in order.
template <class Body>
void parallel_for(Index count, double nanoseconds, const Body& body) {
  detail::parallel_ranges(count, nanoseconds, &body,
                          [](const void* erased, Index begin, Index end) {
                            for (Index i = begin; i < end; ++i)
                              (*static_cast<const Body*>(erased))(i);
                          });
}

/// Folds part(i) for each i in [0, count) with `merge`, in order. The count is at least 1.
template <class Part, class Merge>
auto parallel_reduce(Index count, double nanoseconds, const Part& part, const Merge& merge) {
  if (count == 1) return part(0);
  std::vector<decltype(part(0))> results(count);
  parallel_for(count, nanoseconds, [&](Index i) { results[i] = part(i); });
  return std::accumulate(results.begin() + 1, results.end(), results[0], merge);
}

/// Calls body(i) for each image: small images side by side, then large ones in turn, so that the
/// loops inside `body` share a large image among the threads and hold scratch memory for one.
template <class Body>
void for_each_image(Images images, double nanoseconds_per_pixel, const Body& body) {
  constexpr Index large = Index{1} << 20;
  const auto pixels = [&](Index i) { return images[i].slices * images[i].rows * images[i].cols; };
  const auto count = static_cast<Index>(images.size());
  double small_pixels = 0;
  for (Index i = 0; i < count; ++i) {
    if (pixels(i) < large) small_pixels += static_cast<double>(pixels(i));
  }
  if (small_pixels > 0) {
    parallel_for(count, nanoseconds_per_pixel * small_pixels / static_cast<double>(count),
                 [&](Index i) {
                   if (pixels(i) < large) body(i);
                 });
  }
  for (Index i = 0; i < count; ++i) {
    if (pixels(i) >= large) body(i);
  }
}

constexpr Index ceil_div(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

}  // namespace texgeo
