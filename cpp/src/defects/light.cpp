#include "defects/light.hpp"

#include <algorithm>
#include <array>

namespace texgeo {
namespace {

constexpr std::array<double, 9> light_window{1, 8, 28, 56, 70, 56, 28, 8, 1};
constexpr Index light_radius = light_window.size() / 2;

// The value at a cell of the plane that best fits the window around it. The window's mean would be
// off wherever the light slopes toward an edge or a gap.
float light_at(const Cells& sums, Index row, Index col) {
  // Sums of the weights w and of the weighted values v, times the offsets x and y.
  double w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0, wyy = 0, v = 0, vx = 0, vy = 0;
  for (Index r = std::max<Index>(row - light_radius, 0);
       r < std::min(row + light_radius + 1, sums.rows); ++r) {
    double line_w = 0, line_wx = 0, line_wxx = 0, line_v = 0, line_vx = 0;
    for (Index c = std::max<Index>(col - light_radius, 0);
         c < std::min(col + light_radius + 1, sums.cols); ++c) {
      const double tap = light_window[c - col + light_radius], x = static_cast<double>(c - col);
      const double value = tap * sums.plane(0)[r * sums.cols + c];
      const double weight = tap * sums.plane(1)[r * sums.cols + c];
      line_w += weight, line_wx += weight * x, line_wxx += weight * x * x;
      line_v += value, line_vx += value * x;
    }
    const double tap = light_window[r - row + light_radius], y = static_cast<double>(r - row);
    w += tap * line_w, wx += tap * line_wx, wxx += tap * line_wxx;
    wy += tap * y * line_w, wxy += tap * y * line_wx, wyy += tap * y * y * line_w;
    v += tap * line_v, vx += tap * line_vx, vy += tap * y * line_v;
  }
  if (w == 0) return 0;
  constexpr double ridge = 0.02;  // for a window of one row or column
  const double mean = v / w, x = wx / w, y = wy / w;
  const double xx = wxx / w - x * x + ridge, yy = wyy / w - y * y + ridge, xy = wxy / w - x * y;
  const double along_x = vx / w - mean * x, along_y = vy / w - mean * y;
  const double rise =
      (x * (yy * along_x - xy * along_y) + y * (xx * along_y - xy * along_x)) / (xx * yy - xy * xy);
  // A steeper slope is no lighting, but a dark border or a defect.
  return static_cast<float>(mean - std::clamp(rise, -0.2 * mean, 0.2 * mean));
}

Cells fit_planes(const Cells& sums) {
  Cells light(sums.rows, sums.cols, 1);
  parallel_for(sums.rows, 150 * static_cast<double>(sums.cols), [&](Index row) {
    for (Index col = 0; col < sums.cols; ++col)
      light.plane(0)[row * sums.cols + col] = light_at(sums, row, col);
  });
  return light;
}

}  // namespace

Cells estimate_light(Cells sums) {
  Cells light = fit_planes(sums);
  // A fit flattens the curve of a vignette or a spotlight. Fitting the fit shows by how much.
  float* values = light.plane(0);
  std::transform(values, values + light.count(), sums.plane(1), sums.plane(0), std::multiplies());
  const Cells flatter = fit_planes(sums);
  std::transform(values, values + light.count(), flatter.plane(0), values,
                 [](float a, float b) { return b > 0 ? a * std::clamp(a / b, 0.9F, 1.1F) : a; });
  return light;
}

}  // namespace texgeo
