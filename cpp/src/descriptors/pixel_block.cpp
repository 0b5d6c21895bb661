#include "descriptors/pixel_block.hpp"

#include <array>
#include <cmath>

#include "kernels/learning/pixel_labels.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"

namespace texgeo {
namespace {

// Three blurs read 2, 4 and 8 pixels, and the last derivatives 2 more.
constexpr Index feature_reach = 16;
static_assert(pixel_reach >= edge_reach + feature_reach + derivative_reach);

constexpr std::array narrow{0.25F, 0.5F, 0.25F};
constexpr std::array wide{0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};

// A patch of a plane that is blurred step by step, using up a margin.
class Blurred {
 public:
  Blurred(const Plane<float>& plane, const Patch& patch, Index margin)
      : rows_(patch.rows),
        cols_(patch.cols),
        stride_(cols_ + 2 * margin),
        margin_(margin),
        unused_(margin),
        values_((rows_ + 2 * margin) * stride_) {
    copy_patch(plane, {patch.top - margin, patch.left - margin, rows_ + 2 * margin, stride_},
               values_.data());
  }

  void blur(std::span<const float> taps, Index spacing) {
    unused_ -= std::ssize(taps) / 2 * spacing;
    float* first = corner(unused_);
    smooth(first, taps, spacing, rows_ + 2 * unused_, cols_ + 2 * unused_, stride_, first);
  }

  // Replaces the values by their distance from those of `other`, which has the same margin.
  void take_distance(const Blurred& other) {
    unused_ = other.unused_;
    for (Index i = 0; i < (rows_ + 2 * margin_) * stride_; ++i)
      values_[i] = std::abs(values_[i] - other.values_[i]);
  }

  void copy_to(float* plane) const {
    for (Index row = 0; row < rows_; ++row)
      std::copy_n(corner(0) + row * stride_, cols_, plane + row * cols_);
  }

  void derive(Index spacing, float* planes, Index step) const {
    pixel_label_kernels().curvatures(corner(0), stride_, spacing, rows_, cols_, planes, step);
  }

 private:
  [[nodiscard]] float* corner(Index margin) const {
    return &values_[(margin_ - margin) * (stride_ + 1)];
  }

  Index rows_, cols_, stride_, margin_, unused_;
  Buffer<float> values_;
};

Patch reach_of(const Patch& block, const Image& image) {
  const Index top = std::max<Index>(block.top - pixel_reach, 0);
  const Index left = std::max<Index>(block.left - pixel_reach, 0);
  return {top, left, std::min(block.top + block.rows + pixel_reach, image.rows) - top,
          std::min(block.left + block.cols + pixel_reach, image.cols) - left};
}

Patch within(const Patch& patch, const Patch& window) {
  return {patch.top - window.top, patch.left - window.left, patch.rows, patch.cols};
}

}  // namespace

Index BlockGrid::size() const { return ceil_div(rows_, height) * ceil_div(cols_, width); }

Patch BlockGrid::operator[](Index i) const {
  const Index across = ceil_div(cols_, width), top = i / across * height, left = i % across * width;
  return {top, left, std::min(height, rows_ - top), std::min(width, cols_ - left)};
}

Index BlockGrid::block_of(Index row, Index col) const {
  return row / height * ceil_div(cols_, width) + col / width;
}

PixelBlock::PixelBlock(const Image& image, std::span<const ValueScale> scales, const Patch& block)
    : patch_{block.top - edge_reach, block.left - edge_reach, block.rows + 2 * edge_reach,
             round_up(block.cols + 2 * edge_reach, pixel_group)},
      window_(reach_of(block, image)),
      image_(image, scales, window_, BandRuns::mean) {
  if (image_.is_blank) return;
  grow_into_gaps(image_.grey);
  for (auto& band : image_.bands) grow_into_gaps(band);
}

// One cache line more keeps the planes out of each other's cache sets.
Index PixelBlock::step() const { return patch_.area() + 16; }

Buffer<float> PixelBlock::validity() const {
  Buffer<float> plane(step());
  mark_patch(image_.grey, within(patch_, window_), plane.data());
  return plane;
}

Buffer<float> PixelBlock::guide() const {
  Buffer<float> plane(step());
  Blurred grey(image_.grey, within(patch_, window_), 1);
  grey.blur(narrow, 1);
  grey.copy_to(plane.data());
  return plane;
}

Buffer<float> PixelBlock::features() const {
  const Patch patch = within(patch_, window_);
  Buffer<float> planes(pixel_feature_count(std::ssize(image_.bands)) * step());
  Index filled = 0;
  const auto next = [&](Index count = 1) { return &planes[((filled += count) - count) * step()]; };

  Blurred grey(image_.grey, patch, feature_reach), contrast(image_.grey, patch, feature_reach);
  for (const Index spacing : {1, 2, 4}) {
    grey.blur(wide, spacing);
    if (spacing == 1) contrast.take_distance(grey);
    grey.derive(std::max<Index>(spacing / 2, 1), next(3), step());
  }
  grey.copy_to(next());
  for (const Index spacing : {1, 2}) {
    contrast.blur(wide, spacing);
    float* plane = next();
    contrast.copy_to(plane);
    for (Index i = 0; i < patch.area(); ++i) plane[i] = std::sqrt(plane[i] + 1e-4F);
  }
  for (const auto& plane : image_.bands.empty() ? std::span(&image_.grey, 1) : image_.bands) {
    Blurred band(plane, patch, 6);
    band.copy_to(next());
    for (const Index spacing : {1, 2}) {
      band.blur(wide, spacing);
      band.copy_to(next());
    }
  }
  return planes;
}

void pixel_features(const Image& image, std::span<const ValueScale> scales,
                    std::span<const Index> pixels, std::span<float> features) {
  const Index size = pixel_feature_count(check_scales(image, scales));
  require(std::ssize(features) == std::ssize(pixels) * size, "the output needs ",
          std::ssize(pixels) * size, " values");
  const BlockGrid grid(image);
  std::vector<std::vector<Index>> members(grid.size());
  for (Index i = 0; i < std::ssize(pixels); ++i) {
    require(pixels[i] >= 0 && pixels[i] < image.rows * image.cols, "there is no pixel ", pixels[i]);
    members[grid.block_of(pixels[i] / image.cols, pixels[i] % image.cols)].push_back(i);
  }
  std::ranges::fill(features, NAN);
  const auto row_of = [&](Index i) { return pixels[i] / image.cols; };
  const auto col_of = [&](Index i) { return pixels[i] % image.cols; };
  parallel_for(grid.size(), 2e4 * static_cast<double>(size), [&](Index b) {
    if (members[b].empty()) return;
    const auto [top, bottom] = std::ranges::minmax(members[b], {}, row_of);
    const auto [left, right] = std::ranges::minmax(members[b], {}, col_of);
    const PixelBlock block(image, scales,
                           {row_of(top), col_of(left), row_of(bottom) - row_of(top) + 1,
                            col_of(right) - col_of(left) + 1});
    if (block.is_blank()) return;
    const Buffer<float> valid = block.validity(), planes = block.features();
    for (const Index i : members[b]) {
      const Index place = block.place(row_of(i), col_of(i));
      if (valid[place] == 0) continue;
      for (Index k = 0; k < size; ++k) features[i * size + k] = planes[k * block.step() + place];
    }
  });
}

}  // namespace texgeo
