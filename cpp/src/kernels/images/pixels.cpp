#include "kernels/images/pixels.hpp"

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr double left_out = __builtin_nan("");
constexpr double infinity = __builtin_inf();

struct Layout {
  Index step, channel_step, bands;
  bool rgb, alpha;
};

// Callers pass constants for the common layouts, which lets the compiler vectorise the loop.
template <class T>
[[gnu::always_inline]] inline void read_run(const T* __restrict from, Index count, Layout layout,
                                            double* __restrict grey) {
  const Index step = layout.step, channel_step = layout.channel_step, bands = layout.bands;
  for (Index i = 0; i < count; ++i) {
    const auto channel = [&](Index c) {
      return static_cast<double>(from[i * step + c * channel_step]);
    };
    // Written with differences, so that equal channels give exactly their value.
    double value = channel(0);
    if (layout.rgb) {
      value = channel(1) + 0.299 * (value - channel(1)) + 0.114 * (channel(2) - channel(1));
    } else if (bands > 1) {
      double excess = 0;
      for (Index c = 1; c < bands; ++c) excess += channel(c) - value;
      value += excess / static_cast<double>(bands);
    }
    if (layout.alpha) value = channel(bands) == 0 ? left_out : value;
    if constexpr (std::is_floating_point_v<T>) value += value * 0;  // ±∞ becomes NaN
    grey[i] = value;
  }
}

template <class T>
void read_pixels(const Image& image, Index first, Index count, double* grey) {
  const Index step = image.col_stride;
  const bool rows_adjoin = image.row_stride == image.cols * step;
  while (count > 0) {
    const Index slice = first / (image.rows * image.cols);
    const Index within = first % (image.rows * image.cols);
    const Index col = within % image.cols;
    const Index run = min(count, rows_adjoin ? image.rows * image.cols - within : image.cols - col);
    const T* from = static_cast<const T*>(image.data) + slice * image.slice_stride +
                    within / image.cols * image.row_stride + col * step;
    if (image.channels == 1 && step == 1) {
      read_run(from, run, {1, 0, 1, false, false}, grey);
    } else if (image.channels == 1) {
      read_run(from, run, {step, 0, 1, false, false}, grey);
    } else if (image.is_rgb() && !image.has_alpha() && step == 3 && image.channel_stride == 1) {
      read_run(from, run, {3, 1, 3, true, false}, grey);
    } else {
      read_run(from, run,
               {step, image.channel_stride, image.band_count(), image.is_rgb(), image.has_alpha()},
               grey);
    }
    first += run;
    grey += run;
    count -= run;
  }
}

void read(const Image& image, Index first, Index count, double* grey) {
  visit(image.type, [&](auto zero) { read_pixels<decltype(zero)>(image, first, count, grey); });
  if (image.mask == nullptr) return;
  const std::uint8_t* __restrict mask = image.mask + first;
  for (Index i = 0; i < count; ++i) grey[i] = mask[i] != 0 ? grey[i] : left_out;
}

Summary summarize(const double* values, Index count) {
  using V = Vec<double>;
  V low = splat(infinity), high = -low, total{};
  Bits<V> kept{};
  const auto add = [&](V value) {
    low = min(value, low);
    high = max(value, high);
    total += value == value ? value : V{};
    kept -= value == value;
  };
  Index i = 0;
  for (; i + lanes<double> <= count; i += lanes<double>) add(load(values + i));
  if (i < count) add(load_part(values + i, count - i, left_out));
  return {smallest(low), largest(high), sum(total), sum(kept)};
}

Index keep_outside(double* values, Index count, double low, double high) {
  constexpr Index group = Index{2} * lanes<double>;
  Index kept = 0;
  for (Index first = 0; first < count; first += group) {
    if (first + group <= count) {
      const auto a = load(values + first), b = load(values + first + lanes<double>);
      if (sum((a < low) | (a > high) | (b < low) | (b > high)) == 0) continue;
    }
    for (Index i = first; i < min(first + group, count); ++i) {
      const double value = values[kept] = values[i];
      kept += static_cast<Index>(value < low) | static_cast<Index>(value > high);
    }
  }
  return kept;
}

template <class T>
MomentSums rescale(const double* values, Index count, double centre, double gain, T* out) {
  using V = Vec<double>;
  V total[2] = {}, squares[2] = {};
  Bits<V> kept{};
  const auto convert = [&](V value, int chain) {
    value = (value - centre) * gain;
    const V term = value == value ? value : V{};
    kept -= value == value;
    total[chain] += term;
    squares[chain] += term * term;
    return __builtin_convertvector(value, Vec<T, lanes<double>>);
  };
  Index i = 0;
  while (i + Index{2} * lanes<double> <= count) {
    for (int chain = 0; chain < 2; ++chain, i += lanes<double>) {
      store(out + i, convert(load(values + i), chain));
    }
  }
  for (; i < count; i += lanes<double>) {
    const auto tail = convert(load_part(values + i, count - i, left_out), 0);
    for (int lane = 0; lane < lanes<double> && i + lane < count; ++lane) out[i + lane] = tail[lane];
  }
  return {static_cast<double>(sum(kept)), sum(total[0] + total[1]), sum(squares[0] + squares[1])};
}

}  // namespace

const PixelKernels pixel{read, summarize, keep_outside, rescale<float>, rescale<double>};

}  // namespace texgeo::TEXGEO_ISA
