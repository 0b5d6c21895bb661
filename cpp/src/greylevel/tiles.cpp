#include "greylevel/tiles.hpp"

#include "images/pixels.hpp"
#include "runtime/check.hpp"

namespace texgeo {

Index check_map(const Image& image, const Window& window, Index values) {
  constexpr Index max_map_values = Index{1} << 33;
  check_images({&image, 1});
  for (const Index side : {window.slices, window.rows, window.cols}) {
    require(side > 0 && side % 2 == 1, "window is ", side,
            "; give a positive odd number, so that a pixel is its centre");
  }
  const Index size = pixel_count(image) * values;
  require(size <= max_map_values, "the map would hold ", size, " values, and the limit is ",
          max_map_values, "; map the image in tiles or as a Dask array");
  return size;
}

void check_window_area(const Window& window, Index limit, const char* sides) {
  const double pixels = static_cast<double>(window.slices) * static_cast<double>(window.rows) *
                        static_cast<double>(window.cols);
  require(pixels <= static_cast<double>(limit), "a window with a side of ",
          std::max({window.slices, window.rows, window.cols}), " exceeds the limit of ", limit,
          " pixels (", sides, ")");
}

}  // namespace texgeo
