#include "wavelets/geometry/blocks.hpp"

#include "runtime/buffer.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

constexpr Index max_subbands = Index{1} << 16;

std::string describe(const Layout& layout) {
  const std::string subbands = std::to_string(layout.subbands) + " subbands";
  if (layout.family == Family::ggd) return "generalized Gaussian with " + subbands;
  return "SIRV with " + subbands + " of dimension " + std::to_string(layout.dimension);
}

}  // namespace

void check_signatures(SignatureView signatures) {
  const Layout& layout = signatures.layout;
  const bool is_ggd = layout.family == Family::ggd;
  const Index most = is_ggd ? 1 : max_dimension;
  require(is_ggd || layout.family == Family::sirv, "the signatures' family is unknown");
  require(layout.subbands >= 1 && layout.subbands <= max_subbands, "signatures have ",
          layout.subbands, " subbands; they need 1 to ", max_subbands);
  require(layout.dimension >= 1 && layout.dimension <= most, "signatures have dimension ",
          layout.dimension, "; they need 1 to ", most);
  require(std::ssize(signatures.values) % layout.signature_size() == 0,
          "the values are not a whole number of signatures");
  const Index size = layout.record_size();
  for (Index at = 0; at < std::ssize(signatures.values); at += size) {
    const double scale = signatures.values[at], shape = signatures.values[at + size - 1];
    require(shape >= least_valid_shape && shape <= most_valid_shape, "a signature has shape ",
            shape, "; it must be from ", least_valid_shape, " to ", most_valid_shape);
    require(!is_ggd || (scale > 1e-300 && scale < 1e300), "a signature has scale ", scale,
            "; it must be positive and finite");
  }
}

void check_comparable(const Layout& a, const Layout& b) {
  if (a == b) return;
  require(false, "the signatures are ", describe(a), ", and cannot be compared with ", describe(b),
          "; describe all images with the same settings");
}

void require_positive(bool positive) {
  require(positive, "a signature's covariance is not finite and positive definite");
}

void apply_spectral(const SpectralJob& job) {
  const Buffer<double> scratch(spectral_scratch(job.p));
  require_positive(spectrum_kernels().apply(job, scratch.data()));
}

}  // namespace texgeo
