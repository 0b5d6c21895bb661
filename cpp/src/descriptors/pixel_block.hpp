// The features of every pixel in a block of an image.
#pragma once

#include "descriptors/scaled_image.hpp"

namespace texgeo {

/// Labels are averaged with those of pixels at most this far away.
inline constexpr Index edge_reach = 3;

/// Gives the blocks that cover an image. With a margin of edge_reach, each is at most 128×256.
class BlockGrid {
 public:
  explicit BlockGrid(const Image& image) : rows_(image.rows), cols_(image.cols) {}

  [[nodiscard]] Index size() const;
  [[nodiscard]] Patch operator[](Index i) const;
  [[nodiscard]] Index block_of(Index row, Index col) const;

 private:
  static constexpr Index height = 128 - 2 * edge_reach, width = 256 - 2 * edge_reach;
  Index rows_, cols_;
};

/// Planes of values for a block and a margin of edge_reach, widened to whole groups of vectors.
class PixelBlock {
 public:
  PixelBlock(const Image& image, std::span<const ValueScale> scales, const Patch& block);

  /// The pixels that the planes cover. It may pass the image's edges.
  [[nodiscard]] const Patch& patch() const { return patch_; }
  /// The distance from one plane to the next.
  [[nodiscard]] Index step() const;
  /// The place in a plane of a pixel of the image.
  [[nodiscard]] Index place(Index row, Index col) const {
    return (row - patch_.top) * patch_.cols + col - patch_.left;
  }
  /// Whether all pixels are left out. No other planes may then be asked for.
  [[nodiscard]] bool is_blank() const { return image_.is_blank; }

  /// 1 for each pixel that is in the image and not left out, else 0.
  [[nodiscard]] Buffer<float> validity() const;
  /// The grey values, blurred by a deviation of 0.7 pixels.
  [[nodiscard]] Buffer<float> guide() const;
  /// The planes of pixel_feature_count.
  [[nodiscard]] Buffer<float> features() const;

 private:
  Patch patch_, window_;
  ScaledImage image_;
};

}  // namespace texgeo
