#include <algorithm>

#include "geometry/blocks.hpp"
#include "runtime/buffer.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/geometry.hpp"

namespace texgeo {

void jeffrey(SignatureView a, SignatureView b, std::span<double> divergences, bool by_subband) {
  check_signatures(a);
  check_signatures(b);
  check_comparable(a.layout, b.layout);
  const Layout layout = a.layout;
  const Index depth = by_subband ? layout.subbands : 1;
  require(std::ssize(divergences) == a.size() * b.size() * depth, "the output needs ",
          a.size() * b.size() * depth, " values");

  // The smaller set is prepared whole, and the larger one streams past it a block at a time.
  Index a_step = b.size() * depth, b_step = depth;
  if (a.size() < b.size()) {
    std::swap(a, b);
    std::swap(a_step, b_step);
  }
  const auto& kernels = divergence_kernels();
  const Index lanes = kernels.lanes, size = block_size(layout), p = matrix_side(layout);
  const auto prepare = [&](SignatureView set, Index first, double* blocks) {
    for (Index s = 0; s < layout.subbands; ++s) {
      const auto record = [&](Index i) { return set.record(first + i, s); };
      prepare_block(layout.family, p, set.size() - first, record, blocks + s * size);
    }
  };
  const Index group_size = layout.subbands * size, b_groups = ceil_div(b.size(), lanes);
  const double prepare_cost = 0.1 * static_cast<double>(group_size * (p + 1));
  const Buffer<double> theirs(b_groups * group_size);
  parallel_for(b_groups, prepare_cost,
               [&](Index g) { prepare(b, g * lanes, theirs.data() + g * group_size); });

  const auto pair_cost =
      static_cast<double>(layout.subbands * lanes) * (4 + 0.02 * static_cast<double>(p * p));
  parallel_for(ceil_div(a.size(), lanes), prepare_cost + pair_cost * static_cast<double>(b.size()),
               [&](Index g) {
                 const Index first = g * lanes, rows = std::min(lanes, a.size() - first);
                 const Buffer<double> ours(group_size), sums(lanes * lanes);
                 prepare(a, first, ours.data());
                 for (Index h = 0; h < b_groups; ++h) {
                   const Index cols = std::min(lanes, b.size() - h * lanes);
                   for (Index d = 0; d < depth; ++d) {
                     std::fill_n(sums.data(), lanes * lanes, 0);
                     for (Index s = d; s < (by_subband ? d + 1 : layout.subbands); ++s) {
                       kernels.add_pairs(layout.family, p, ours.data() + s * size,
                                         theirs.data() + h * group_size + s * size, cols,
                                         sums.data());
                     }
                     double* corner = divergences.data() + first * a_step + h * lanes * b_step + d;
                     for (Index i = 0; i < rows; ++i) {
                       for (Index j = 0; j < cols; ++j)
                         corner[i * a_step + j * b_step] = sums[j * lanes + i];
                     }
                   }
                 }
               });
}

}  // namespace texgeo
