// A rectangle of an image, as an image.
#pragma once

#include <vector>

#include "images/extend.hpp"

namespace texgeo {

/// It shares the pixels, and holds a mask of its own, which must be contiguous.
class Window {
 public:
  Window(const Image& whole, const Rect& rect) : image(whole) {
    visit(whole.type, [&](auto zero) {
      image.data = static_cast<const decltype(zero)*>(whole.data) +
                   rect.rows.begin * whole.row_stride + rect.cols.begin * whole.col_stride;
    });
    image.rows = rect.rows.size;
    image.cols = rect.cols.size;
    if (whole.mask == nullptr) return;
    for (Index row = 0; row < image.rows; ++row) {
      const std::uint8_t* line =
          whole.mask + (rect.rows.begin + row) * whole.cols + rect.cols.begin;
      mask_.insert(mask_.end(), line, line + image.cols);
    }
    image.mask = mask_.data();
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  Image image;

 private:
  std::vector<std::uint8_t> mask_;
};

}  // namespace texgeo
