// The one quantiser.
#pragma once

#include <vector>

#include "kernels/greylevel/levels.hpp"
#include "texgeo/quantization.hpp"

namespace texgeo {

void check_quantization(const Quantization& quantization);

/// Turns the values of one image or region into levels.
class Quantizer {
 public:
  /// Takes from `image` what the quantisation leaves open. `stored` is the type that its values had
  /// at first, which tells their rounding error.
  Quantizer(const Quantization& quantization, const Image& image, PixelType stored);
  Quantizer(const Quantization& quantization, const Image& image)
      : Quantizer(quantization, image, image.type) {}

  [[nodiscard]] Index levels() const { return bins_.levels; }

  /// Writes the levels of `count` pixels, from pixel `first` in row-major order, and `missing` for
  /// those that are left out.
  void read(const Image& image, Index first, Index count, Level* out,
            Level missing = outside) const;

 private:
  std::vector<double> edges_;
  Bins bins_{};
};

}  // namespace texgeo
