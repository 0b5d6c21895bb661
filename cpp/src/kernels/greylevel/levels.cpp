#include "kernels/greylevel/levels.hpp"

#include "kernels/images/pixels.hpp"
#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

template <class T, class Kept>
bool convert(const T* __restrict values, Index count, const Bins bins, Kept kept,
             Level* __restrict out) {
  const int levels = bins.levels;
  const auto clamp = [top = levels - 1.0](double x) {
    return static_cast<int>(min(max(x, 0.0), top));
  };
  if (bins.kind == Bins::equal) {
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
      wrong += kept(i) & (level != values[i]);
      out[i] = static_cast<Level>(kept(i) ? level : bins.missing);
    }
    return wrong == 0;
  }
}

// Contiguous 8- and 16-bit pixels need no detour through doubles.
template <class T>
bool convert_in_place(const Image& image, const Bins& bins, Index first, Index count, Level* out) {
  const T* values = static_cast<const T*>(image.data) + first;
  if (image.mask == nullptr) return convert(values, count, bins, [](Index) { return true; }, out);
  const auto kept = [mask = image.mask + first](Index i) { return mask[i] != 0; };
  return convert(values, count, bins, kept, out);
}

bool quantize(const Image& image, const Bins& bins, Index first, Index count, Level* out) {
  const bool contiguous = image.channels == 1 && image.col_stride == 1 &&
                          image.row_stride == image.cols &&
                          (image.slices == 1 || image.slice_stride == image.rows * image.cols);
  if (contiguous && image.type == PixelType::uint8) {
    return convert_in_place<std::uint8_t>(image, bins, first, count, out);
  }
  if (contiguous && image.type == PixelType::uint16) {
    return convert_in_place<std::uint16_t>(image, bins, first, count, out);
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

const LevelKernels level{quantize};

}  // namespace texgeo::TEXGEO_ISA
