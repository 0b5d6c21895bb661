#include <algorithm>

#include "runtime/buffer.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/geometry.hpp"
#include "wavelets/geometry/blocks.hpp"

namespace texgeo {
namespace {

// Signatures of the streamed set that share each pass over the prepared one.
constexpr Index rows_at_once = 16;

// Where pair (i, j) goes, with `depth` values for its subbands.
struct Output {
  double* values;
  Index a_step, b_step, depth;
};

void check(SignatureView a, SignatureView b, std::span<double> divergences, Index depth) {
  check_signatures(a);
  check_signatures(b);
  check_comparable(a.layout, b.layout);
  require(std::ssize(divergences) == a.size() * b.size() * depth, "the output needs ",
          a.size() * b.size() * depth, " values");
}

// Prepares `b` whole, and streams `a` past it. `weights` are [b][subband], or empty for ones.
void all_pairs(SignatureView a, SignatureView b, std::span<const double> weights, Output output) {
  const auto& kernels = divergence_kernels();
  const Layout layout = a.layout;
  const Index lanes = kernels.lanes, size = block_size(layout), p = matrix_side(layout);
  const Index subbands = layout.subbands, summed = subbands / output.depth;
  // A group holds one block for each subband.
  const Index group_size = subbands * size, b_groups = ceil_div(b.size(), lanes);
  const auto prepare = [&](SignatureView set, Index first, double* group) {
    for (Index s = 0; s < subbands; ++s) {
      const auto record = [&](Index i) { return set.record(first + i, s); };
      prepare_block(layout.family, p, set.size() - first, record, group + s * size);
    }
  };
  const double prepare_cost = 0.1 * static_cast<double>(group_size * (p + 1));
  const Buffer<double> theirs(b_groups * group_size), factors(b_groups * subbands * lanes);
  parallel_for(b_groups, prepare_cost, [&](Index h) {
    prepare(b, h * lanes, theirs.data() + h * group_size);
    for (Index at = 0; at < subbands * lanes; ++at) {
      const Index j = std::min(h * lanes + at % lanes, b.size() - 1);
      factors[h * subbands * lanes + at] = weights.empty() ? 1 : weights[j * subbands + at / lanes];
    }
  });

  // Compares the groups from signature `first` on with group h, whose blocks each serve them all
  // from the first-level cache.
  const auto compare = [&](const double* ours, Index first, Index rows, Index h) {
    const Index cols = std::min(lanes, b.size() - h * lanes);
    for (Index d = 0; d < output.depth; ++d) {
      alignas(64) std::array<double, rows_at_once * max_block_lanes> sums{};
      for (Index s = d * summed; s < (d + 1) * summed; ++s) {
        for (Index g = 0; g * lanes < rows; ++g) {
          kernels.add_pairs(layout.family, p, ours + g * group_size + s * size,
                            &theirs[h * group_size + s * size],
                            &factors[(h * subbands + s) * lanes], &sums[g * lanes * lanes]);
        }
      }
      double* corner = output.values + first * output.a_step + h * lanes * output.b_step + d;
      for (Index top = 0; top < rows; top += lanes) {
        for (Index i = top; i < std::min(rows, top + lanes); ++i) {
          for (Index j = 0; j < cols; ++j) {
            corner[i * output.a_step + j * output.b_step] = sums[(top + j) * lanes + i - top];
          }
        }
      }
    }
  };
  const double pair_cost = static_cast<double>(subbands) * (5 + 0.05 * static_cast<double>(p * p));
  const double row_cost =
      prepare_cost / static_cast<double>(lanes) + pair_cost * static_cast<double>(b.size());
  parallel_for(ceil_div(a.size(), rows_at_once), rows_at_once * row_cost, [&](Index job) {
    const Index first = job * rows_at_once, rows = std::min(rows_at_once, a.size() - first);
    const Index groups = ceil_div(rows, lanes);
    const Buffer<double> ours(groups * group_size);
    for (Index g = 0; g < groups; ++g) prepare(a, first + g * lanes, &ours[g * group_size]);
    for (Index h = 0; h < b_groups; ++h) compare(ours.data(), first, rows, h);
  });
}

}  // namespace

void jeffrey(SignatureView a, SignatureView b, std::span<double> divergences, bool by_subband) {
  const Index depth = by_subband ? a.layout.subbands : 1;
  check(a, b, divergences, depth);
  if (a.size() >= b.size()) {
    all_pairs(a, b, {}, {divergences.data(), b.size() * depth, depth, depth});
  } else {
    all_pairs(b, a, {}, {divergences.data(), depth, b.size() * depth, depth});
  }
}

void weighted_jeffrey(SignatureView a, SignatureView b, std::span<const double> weights,
                      std::span<double> divergences) {
  check(a, b, divergences, 1);
  require(std::ssize(weights) == b.size() * b.layout.subbands, "there are ", weights.size(),
          " weights; give one for each subband of each signature of b");
  all_pairs(a, b, weights, {divergences.data(), b.size(), 1, 1});
}

}  // namespace texgeo
