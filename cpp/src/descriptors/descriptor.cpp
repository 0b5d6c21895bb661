#include "descriptors/descriptor.hpp"

#include <algorithm>

#include "descriptors/logarithms.hpp"

namespace texgeo {

Descriptor::Matrices& Descriptor::pending_of(Index p) {
  const auto found = std::ranges::find(pending_, p, &Matrices::p);
  return found != pending_.end() ? *found : pending_.emplace_back(Matrices{p, {}, {}});
}

void Descriptor::finish() {
  for (const auto& [p, matrices, places] : pending_) {
    const Index count = std::ssize(places), size = p * (p + 1) / 2;
    const Buffer<float> logarithms(count * size);
    write_logarithms(matrices.data(), p, count, logarithms.data(), size, single_tolerance);
    for (Index i = 0; i < count; ++i) std::copy_n(&logarithms[i * size], size, &values_[places[i]]);
  }
  pending_.clear();
}

}  // namespace texgeo
