#include "kernels/greylevel/levels.hpp"

#include "kernels/images/pixels.hpp"
#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

// The next two give floor((value − low) · levels / span) exactly, in narrower lanes than doubles.
// The quotient is a multiple of 1 / span, so an error under that does no harm.

// The scale is in 16-bit fixed point, as two bytes, so that every product fits in 16 bits.
template <class Kept>
[[gnu::noinline]] void convert_bytes(const std::uint8_t* __restrict values, Index count,
                                     const Bins bins, Kept kept, Level* __restrict out) {
  const int factor = ((bins.levels << 16) + bins.whole_span - 1) / bins.whole_span;
  const auto upper = static_cast<Level>(factor >> 8), lower = static_cast<Level>(factor & 0xFF);
  const auto low = static_cast<Level>(2 * bins.half_low), top = static_cast<Level>(bins.levels - 1);
  for (Index i = 0; i < count; ++i) {
    const auto above = static_cast<Level>(max<Level>(values[i], low) - low);
    const auto carry = static_cast<Level>(static_cast<Level>(above * lower) >> 8);
    const auto level = static_cast<Level>(static_cast<Level>(above * upper + carry) >> 8);
    out[i] = kept(i) ? min(level, top) : bins.missing;
  }
}

// Returns false if the bins do not suit it.
template <class T, class Kept>
bool convert_whole(const T* __restrict values, Index count, const Bins bins, Kept kept,
                   Level* __restrict out) {
  const int span = bins.whole_span, levels = bins.levels;
  if (span == 0 || Index{span} * levels > 1 << 21) return false;
  const auto low = static_cast<int>(2 * bins.half_low);
  if constexpr (sizeof(T) == 1) {
    if (low >= 0 && low + span <= 256 && levels < span) {
      convert_bytes(values, count, bins, kept, out);
      return true;
    }
  }
  const auto top = static_cast<Level>(levels - 1);
  const float scale = static_cast<float>(levels) / static_cast<float>(span);
  const float half_step = 0.5F / static_cast<float>(span);
  for (Index i = 0; i < count; ++i) {
    const auto above = static_cast<float>(min(max(values[i] - low, 0), span));
    const auto level = static_cast<Level>(static_cast<int>(above * scale + half_step));
    out[i] = kept(i) ? min(level, top) : bins.missing;
  }
  return true;
}

template <class T, class Kept>
bool convert(const T* __restrict values, Index count, const Bins bins, Kept kept,
             Level* __restrict out) {
  const int levels = bins.levels;
  const auto clamp = [top = levels - 1.0](double x) {
    return static_cast<int>(min(max(x, 0.0), top));
  };
  if (bins.kind == Bins::equal) {
    if constexpr (std::is_integral_v<T>) {
      if (convert_whole(values, count, bins, kept, out)) return true;
    }
    for (Index i = 0; i < count; ++i) {
      const double above = static_cast<double>(values[i]) * 0.5 - bins.half_low;
      const int level = clamp(above * bins.scale + bins.nudge);
      out[i] = static_cast<Level>(kept(i) ? level : bins.missing);
    }
    return true;
  }
  if (bins.kind == Bins::edged) {
    for (Index i = 0; i < count; ++i) {
      int level = 0;
      for (int left = levels; left > 1; left -= left / 2) {
        level += bins.edges[level + left / 2 - 1] < values[i] ? left / 2 : 0;
      }
      out[i] = static_cast<Level>(kept(i) ? level : bins.missing);
    }
    return true;
  }
  if constexpr (std::is_integral_v<T>) {
    T highest = 0;
    for (Index i = 0; i < count; ++i) {
      const T value = values[i];
      highest = max(highest, static_cast<T>(value & -T{kept(i)}));
      out[i] = kept(i) ? Level{value} : bins.missing;
    }
    return highest < levels;
  } else {
    Index wrong = 0;
    for (Index i = 0; i < count; ++i) {
      const int level = clamp(values[i]);
      wrong += kept(i) & (level != static_cast<double>(values[i]));
      out[i] = static_cast<Level>(kept(i) ? level : bins.missing);
    }
    return wrong == 0;
  }
}

// Contiguous pixels of the commonest types need no detour through a copy.
template <class T>
bool convert_in_place(const Image& image, const Bins& bins, Index first, Index count, Level* out) {
  const T* values = static_cast<const T*>(image.data) + first;
  const auto finite = [values](Index i) { return values[i] - values[i] == 0; };
  if (image.mask == nullptr) return convert(values, count, bins, finite, out);
  const auto kept = [=, mask = image.mask + first](Index i) -> bool {
    return (mask[i] != 0) & finite(i);  // NOLINT(readability-implicit-bool-conversion): no branch
  };
  return convert(values, count, bins, kept, out);
}

bool is_contiguous(const Image& image) {
  return image.channels == 1 && image.col_stride == 1 && image.row_stride == image.cols &&
         (image.slices == 1 || image.slice_stride == image.rows * image.cols);
}

bool find_extremes(const Image& image, double* low, double* high) {
  const auto find = [&]<class T>(T) {
    const T* values = static_cast<const T*>(image.data);
    T least = values[0], greatest = least;
    for (Index i = 0, count = image.slices * image.rows * image.cols; i < count; ++i) {
      least = min(least, values[i]);
      greatest = max(greatest, values[i]);
    }
    *low = least;
    *high = greatest;
    return true;
  };
  if (image.mask != nullptr || !is_contiguous(image)) return false;
  if (image.type == PixelType::uint8) return find(std::uint8_t{});
  return image.type == PixelType::uint16 && find(std::uint16_t{});
}

bool quantize(const Image& image, const Bins& bins, Index first, Index count, Level* out) {
  if (is_contiguous(image)) {
    const auto as = [&]<class T>(T) { return convert_in_place<T>(image, bins, first, count, out); };
    if (image.type == PixelType::uint8) return as(std::uint8_t{});
    if (image.type == PixelType::uint16) return as(std::uint16_t{});
    if (image.type == PixelType::float32) return as(float{});
    if (image.type == PixelType::float64) return as(double{});
  }
  constexpr Index block = 1024;
  alignas(vector_bytes) double grey[block];
  bool valid = true;
  for (Index done = 0; done < count; done += block) {
    const Index size = min(block, count - done);
    pixel.read(image, first + done, size, grey);
    valid &= convert(grey, size, bins, [&](Index i) { return grey[i] == grey[i]; }, out + done);
  }
  return valid;
}

}  // namespace

const LevelKernels level{quantize, find_extremes};

}  // namespace texgeo::TEXGEO_ISA
