#include <cmath>
#include <numbers>

#include "runtime/buffer.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/geometry.hpp"
#include "wavelets/geometry/blocks.hpp"

namespace texgeo {

Index tangent_size(const Layout& layout) {
  return layout.subbands * (layout.dimension * (layout.dimension + 1) / 2 + 1);
}

void tangent_vectors(SignatureView signatures, SignatureView reference, std::span<double> vectors) {
  check_signatures(signatures);
  check_signatures(reference);
  check_comparable(signatures.layout, reference.layout);
  require(reference.size() == 1, "the reference holds ", reference.size(), " signatures; give one");
  const Layout layout = signatures.layout;
  const Index p = layout.dimension, size = tangent_size(layout), part = size / layout.subbands;
  require(std::ssize(vectors) == signatures.size() * size, "the output needs ",
          signatures.size() * size, " values");

  const bool is_sirv = layout.family == Family::sirv;
  const Buffer<double> whitenings(layout.subbands * p * p);
  if (is_sirv) {
    apply_spectral({SpectralFunction::inverse_sqrt, p, reference.record(0, 0), layout.record_size(),
                    layout.subbands, nullptr, whitenings.data()});
  }
  constexpr Index group = max_block_lanes;
  const auto cost = static_cast<double>(group * (20 + p * p * p));
  // Lanes run across the records, of whichever subbands, so that one signature fills them too.
  const Index records = signatures.size() * layout.subbands;
  parallel_for(ceil_div(records, group), cost, [&](Index job) {
    const Index first = job * group, count = std::min(group, records - first);
    const Buffer<double> logs(count * p * p);
    if (is_sirv) {
      std::array<const double*, group> own{};
      for (Index i = 0; i < count; ++i) own[i] = &whitenings[(first + i) % layout.subbands * p * p];
      apply_spectral({SpectralFunction::log, p, signatures.record(0, first), layout.record_size(),
                      count, own.data(), logs.data()});
    }
    for (Index i = 0; i < count; ++i) {
      const double* record = signatures.record(0, first + i);
      const double* origin = reference.record(0, (first + i) % layout.subbands);
      double* matrix = logs.data() + i * p * p;
      if (!is_sirv) matrix[0] = std::log(record[0]) - std::log(origin[0]);
      double* out = vectors.data() + (first + i) * part;
      for (Index row = 0; row < p; ++row) {
        *out++ = matrix[row * p + row];
        for (Index col = row + 1; col < p; ++col)
          *out++ = std::numbers::sqrt2 * matrix[row * p + col];
      }
      *out = std::log(record[p * p] / origin[p * p]);
    }
  });
}

}  // namespace texgeo
