// Transforms and signatures between Python and C++.
#pragma once

#include "convert.hpp"
#include "texgeo/signatures.hpp"

namespace texgeo::bindings {

/// From (lowpass, highpass, levels, periodic).
inline Transform to_transform(const py::tuple& settings) {
  const auto filter = [&](int i) {
    const auto taps = settings[i].cast<Array<double>>();
    return std::vector(taps.data(), taps.data() + taps.size());
  };
  return {{filter(0), filter(1)},
          settings[2].cast<Index>(),
          settings[3].cast<bool>() ? Boundary::periodic : Boundary::symmetric};
}

/// Gives the signatures' memory to an array of shape (signatures, subbands, record).
inline py::array adopt(Signatures&& signatures) {
  const Layout layout = signatures.layout;
  const Index count = SignatureView(signatures).size();
  return adopt(std::move(signatures.values))
      .reshape({count, layout.subbands, layout.record_size()});
}

/// A texgeo.arrays.signatures.Packed, held while the GIL is released.
struct PackedSignatures {
  explicit PackedSignatures(const py::tuple& packed) : values(packed[0].cast<Array<double>>()) {
    const auto dimension = packed[1].cast<Index>();
    view = {{dimension == 0 ? Family::ggd : Family::sirv, values.shape(1),
             std::max<Index>(dimension, 1)},
            read(values)};
  }

  Array<double> values;
  SignatureView view;
};

}  // namespace texgeo::bindings
