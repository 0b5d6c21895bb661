// Signatures: one fitted model for each wavelet subband of an image.
#pragma once

#include <vector>

#include "texgeo/fits.hpp"
#include "texgeo/wavelet.hpp"

namespace texgeo {

enum class Family : std::uint8_t { ggd, sirv };

/// A subband's record is (scale, shape) for the generalized Gaussian, and a row-major covariance
/// of dimension × dimension followed by the Weibull shape for SIRV.
struct Layout {
  Family family = Family::ggd;
  Index subbands = 0;
  Index dimension = 1;

  [[nodiscard]] Index record_size() const { return dimension * dimension + 1; }
  [[nodiscard]] Index signature_size() const { return subbands * record_size(); }
  bool operator==(const Layout&) const = default;
};

/// Signatures in memory that the caller owns, as [signature][subband][record].
struct SignatureView {
  Layout layout;
  std::span<const double> values;

  [[nodiscard]] Index size() const {
    return static_cast<Index>(values.size()) / layout.signature_size();
  }
  [[nodiscard]] const double* record(Index signature, Index subband) const {
    return values.data() + signature * layout.signature_size() + subband * layout.record_size();
  }
};

struct Signatures {
  Layout layout;
  std::vector<double> values;

  operator SignatureView() const { return {layout, values}; }
};

struct Neighborhood {
  Index rows = 3, cols = 3;
};

/// What a SIRV signature holds for a subband in which Tyler's estimator does not settle, as in
/// noise-free stripes and checkerboards, whose neighbourhoods crowd into a few directions.
enum class Degenerate : std::uint8_t {
  /// The sample covariance with a ridge, and shape 1.
  covariance,
  /// Where the iteration stops, which is slow and may depend on rounding. For models of format 1.
  last_iterate
};

/// A subband with no detail gets this deviation, with shape 1.
inline constexpr double flat_scale = 1e-6;

/// Each image is brought to mean 0 and deviation 1 and transformed, and each subband is fitted.
/// Large areas of one value, such as saturation, are left out like masked pixels.
Signatures ggd_signatures(Images images, const Transform& transform = {},
                          GgdMethod method = GgdMethod::moments);
Signatures sirv_signatures(Images images, const Transform& transform = {},
                           Neighborhood neighborhood = {},
                           Degenerate degenerate = Degenerate::covariance);

}  // namespace texgeo
