// The view of pixels that every function of the library reads.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace texgeo {

using Index = std::int64_t;

enum class PixelType : std::uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float32,
  float64
};

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
constexpr decltype(auto) visit(PixelType type, Function&& function) {
  // clang-format off
  switch (type) {
    case PixelType::uint8: return function(std::uint8_t{});
    case PixelType::int8: return function(std::int8_t{});
    case PixelType::uint16: return function(std::uint16_t{});
    case PixelType::int16: return function(std::int16_t{});
    case PixelType::uint32: return function(std::uint32_t{});
    case PixelType::int32: return function(std::int32_t{});
    case PixelType::uint64: return function(std::uint64_t{});
    case PixelType::int64: return function(std::int64_t{});
    case PixelType::float32: return function(float{});
    default: return function(double{});
  }
  // clang-format on
}

/// The PixelType of the C++ type T.
template <class T>
consteval PixelType pixel_type() {
  auto type = PixelType::uint8;
  while (!visit(type, [](auto zero) { return std::is_same_v<decltype(zero), T>; })) {
    if (type == PixelType::float64) throw "not a pixel type";  // NOLINT(bugprone-*)
    type = static_cast<PixelType>(static_cast<int>(type) + 1);
  }
  return type;
}

/// What the channels of an image are.
enum class Bands : std::uint8_t {
  /// 1 is grey, 2 are grey and alpha, 3 are RGB, 4 are RGBA, and more are spectral.
  by_count,
  /// Each is a measured band, however many there are.
  spectral
};

/// An image, or a volume of several slices, in memory that the caller owns.
///
/// Its grey value is the Rec. 601 luma of RGB, or the mean of spectral bands. A pixel is left out
/// of every statistic when it is not finite, when its alpha is 0, or when `mask` holds 0 for it.
struct Image {
  const void* data = nullptr;
  PixelType type = PixelType::uint8;
  Index slices = 1, rows = 0, cols = 0, channels = 1;
  /// Steps in elements, of either sign.
  Index slice_stride = 0, row_stride = 0, col_stride = 1, channel_stride = 1;
  /// Null, or slices × rows × cols contiguous bytes.
  const std::uint8_t* mask = nullptr;
  Bands bands = Bands::by_count;

  [[nodiscard, gnu::always_inline]] constexpr bool is_spectral() const {
    return channels > (bands == Bands::spectral ? 1 : 4);
  }
  [[nodiscard, gnu::always_inline]] constexpr bool is_rgb() const {
    return channels >= 3 && !is_spectral();
  }
  /// Alpha is the last channel.
  [[nodiscard, gnu::always_inline]] constexpr bool has_alpha() const {
    return channels % 2 == 0 && !is_spectral();
  }
  /// The number of channels that hold data: all but alpha.
  [[nodiscard, gnu::always_inline]] constexpr Index band_count() const {
    return channels - (has_alpha() ? 1 : 0);
  }
};

/// One image of a batch cannot be used.
class ImageError : public std::invalid_argument {
 public:
  ImageError(Index index, const std::string& reason)
      : std::invalid_argument("image " + std::to_string(index) + " " + reason),
        index_(index),
        reason_(reason) {}

  /// The image's position in the batch, from 0.
  [[nodiscard]] Index index() const { return index_; }
  /// The message, without the image's name.
  [[nodiscard]] const char* reason() const { return reason_.what(); }

 private:
  Index index_;
  std::invalid_argument reason_;  // unlike a string, it is copied without throwing
};

using Images = std::span<const Image>;

/// Whether large areas of one value, such as saturation, are left out like masked pixels.
enum class FlatAreas : std::uint8_t { keep, leave_out };

/// A view of contiguous rows with interleaved channels.
template <class T>
Image view(const T* pixels, Index rows, Index cols, Index channels = 1,
           Bands bands = Bands::by_count) {
  return {.data = pixels,
          .type = pixel_type<T>(),
          .rows = rows,
          .cols = cols,
          .channels = channels,
          .row_stride = cols * channels,
          .col_stride = channels,
          .bands = bands};
}

}  // namespace texgeo
