// The extended image repeats with a period of its size, or twice that when it is mirrored, and so
// does every approximation. A level is computed over the tile and the margin that coarser levels
// need, but never over more than one period, so long filters on small images stay cheap.
#include "wavelets/transform/tiled_transform.hpp"

#include <array>
#include <cmath>

#include "kernels/images/filter.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

constexpr Index tile_side = 192;
constexpr Index strip_rows = 16;  // between the two passes, rows stay in the first-level cache
constexpr Index cache_line = 64;

// The ranges of each level along one axis.
struct Axis {
  Axis(Index image_size, const Transform& transform, Index levels, Range tile)
      : period(transform.boundary == Boundary::symmetric ? 2 * image_size : image_size),
        taps(static_cast<Index>(transform.wavelet.lowpass.size())) {
    output[levels - 1] = tile;
    for (Index level = levels - 1; level >= 0; --level) {
      Index least = 0, most = 0;
      for (Index k = 0; k < taps; ++k) {
        least = std::min(least, offset(level, k));
        most = std::max(most, offset(level, k));
      }
      input[level] = {output[level].begin + least, output[level].size + most - least};
      if (level > 0) {
        output[level - 1] = input[level].size <= period ? input[level] : Range{tile.begin, period};
      }
    }
  }

  // Where tap k reads, as in PyWavelets.
  [[nodiscard]] Index offset(Index level, Index k) const {
    const Index step = Index{1} << level;
    const Index distance = (taps / 2 - k) * step;
    return taps * step <= period ? distance : wrap(distance, period);
  }

  [[nodiscard]] bool repeats(Index level) const { return input[level].size > period; }

  Index period, taps;
  std::array<Range, max_wavelet_levels> input, output;
};

// Values over a rectangle of the extended image.
template <class T>
struct Patch {
  Patch() = default;
  explicit Patch(const Rect& rect)
      : rect(rect),
        stride(round_up(rect.cols.size, cache_line / sizeof(T))),
        values(rect.rows.size * stride) {}

  [[nodiscard]] T* at(Index row, Index col) const {
    return values.data() + (row - rect.rows.begin) * stride + (col - rect.cols.begin);
  }

  Rect rect;
  Index stride = 0;
  Buffer<T> values;
};

// The patch over `rect` of an extension of `source`, which holds `held`.
template <class T>
Patch<T> extend(const T* source, Index stride, const Rect& held, Boundary boundary,
                const Rect& rect) {
  Patch<T> patch(rect);
  copy_extended(source, stride, held, boundary, rect, patch.values.data(), patch.stride);
  return patch;
}

void run(const FilterJob<float>& job) { filter_kernels().floats(job); }
void run(const FilterJob<double>& job) { filter_kernels().doubles(job); }

// One level: a pass down the columns, then a pass along the rows, a strip of rows at a time.
template <class T>
class Level {
 public:
  Level(const Wavelet& wavelet, const Axis& rows, const Axis& cols, Index level,
        const Patch<T>& input)
      : input_(input), taps_(rows.taps), strip_(2 * strip_rows * input.stride) {
    for (Index k = 0; k < taps_; ++k) {
      lowpass_[k] = static_cast<T>(wavelet.lowpass[k]);
      highpass_[k] = static_cast<T>(wavelet.highpass[k]);
      down_[k] = rows.offset(level, k) * input.stride;
      along_[k] = cols.offset(level, k);
    }
  }

  // Writes the approximation, if it has values, and those of the three details that are not null.
  void compute(const Patch<T>& approximation, const Rect& tile, T* const* details, Index stride,
               T noise) const {
    const bool approximates = approximation.values.data() != nullptr;
    const Range rows = approximates ? approximation.rect.rows : tile.rows;
    const Index tile_end = tile.rows.begin + tile.rows.size, rows_end = rows.begin + rows.size;
    T* low = strip_.data();
    T* high = low + strip_rows * input_.stride;
    for (Index row = rows.begin; row < rows_end;) {
      const bool inside = row >= tile.rows.begin && row < tile_end;
      const Index stop = inside ? tile_end : row < tile.rows.begin ? tile.rows.begin : rows_end;
      const Index count = std::min(strip_rows, stop - row);
      const auto detail = [&](int i) {
        return inside && details[i] != nullptr ? details[i] + (row - tile.rows.begin) * stride
                                               : nullptr;
      };
      const auto along = [&](const T* strip, Range cols, T* lows, T* highs, Index step, T floor) {
        run(FilterJob<T>{strip + (cols.begin - input_.rect.cols.begin), input_.stride,
                         along_.data(), lowpass_.data(), highpass_.data(), taps_, count, cols.size,
                         lows, highs, step, floor});
      };
      run(FilterJob<T>{input_.at(row, input_.rect.cols.begin), input_.stride, down_.data(),
                       lowpass_.data(), highpass_.data(), taps_, count, input_.rect.cols.size,
                       approximates || detail(1) != nullptr ? low : nullptr,
                       detail(0) != nullptr || detail(2) != nullptr ? high : nullptr, input_.stride,
                       0});
      if (approximates) {
        const Range cols = approximation.rect.cols;
        along(low, cols, approximation.at(row, cols.begin), nullptr, approximation.stride, 0);
      }
      along(low, tile.cols, nullptr, detail(1), stride, noise);
      along(high, tile.cols, detail(0), detail(2), stride, noise);
      row += count;
      if (input_.rect.area() > Index{1} << 20) poll_interrupt();
    }
  }

 private:
  const Patch<T>& input_;
  Index taps_;
  Buffer<T> strip_;
  std::array<T, max_filter_length> lowpass_, highpass_;
  std::array<Index, max_filter_length> down_, along_;
};

}  // namespace

void check_transform(const Transform& transform) {
  const auto& [lowpass, highpass] = transform.wavelet;
  require(transform.levels >= 1 && transform.levels <= max_wavelet_levels, "levels is ",
          transform.levels, "; use 1 to ", max_wavelet_levels);
  require(lowpass.size() == highpass.size() && lowpass.size() % 2 == 0 && !lowpass.empty() &&
              lowpass.size() <= max_filter_length,
          "the wavelet's filters need one even length, from 2 to ", max_filter_length);
  const auto finite = [](double value) { return std::isfinite(value); };
  require(std::all_of(lowpass.begin(), lowpass.end(), finite) &&
              std::all_of(highpass.begin(), highpass.end(), finite),
          "the wavelet's filters must be finite");
}

Index support(const Transform& transform) {
  const auto taps = static_cast<Index>(transform.wavelet.lowpass.size());
  return (taps - 1) * ((Index{1} << transform.levels) - 1);
}

std::vector<Rect> cut_tiles(Index rows, Index cols, const Transform& transform) {
  const Index side = std::max(tile_side, 4 * support(transform));
  const Index down = ceil_div(rows, side), across = ceil_div(cols, side);
  const auto part = [](Index i, Index parts, Index size) {
    return Range{i * size / parts, (i + 1) * size / parts - i * size / parts};
  };
  std::vector<Rect> tiles;
  tiles.reserve(down * across);
  for (Index i = 0; i < down * across; ++i) {
    tiles.push_back({part(i / across, down, rows), part(i % across, across, cols)});
  }
  return tiles;
}

double transform_cost(const Transform& transform) {
  return 0.15 * static_cast<double>(transform.levels * std::ssize(transform.wavelet.lowpass));
}

template <class T>
void transform_tile(const Plane<T>& plane, const Transform& transform, const Rect& tile,
                    std::span<T* const> subbands, Index stride, T noise) {
  Index wanted = std::ssize(subbands);
  while (subbands[wanted - 1] == nullptr) --wanted;
  const Index levels = ceil_div(wanted, 3);
  const Axis rows(plane.rows, transform, levels, tile.rows);
  const Axis cols(plane.cols, transform, levels, tile.cols);

  Patch<T> input = extend(plane.values.data(), plane.cols, {{0, plane.rows}, {0, plane.cols}},
                          transform.boundary, {rows.input[0], cols.input[0]});
  for (Index level = 0; level < levels; ++level) {
    if (level > 0 && (rows.repeats(level) || cols.repeats(level))) {
      input = extend(input.values.data(), input.stride, input.rect, Boundary::periodic,
                     {rows.input[level], cols.input[level]});
    }
    Patch<T> approximation;
    if (level + 1 < levels) approximation = Patch<T>({rows.output[level], cols.output[level]});
    noise *= 2;
    Level<T>(transform.wavelet, rows, cols, level, input)
        .compute(approximation, tile, &subbands[3 * level], stride, noise);
    input = std::move(approximation);
  }
}

template void transform_tile(const Plane<float>&, const Transform&, const Rect&,
                             std::span<float* const>, Index, float);
template void transform_tile(const Plane<double>&, const Transform&, const Rect&,
                             std::span<double* const>, Index, double);

}  // namespace texgeo
