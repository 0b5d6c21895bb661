#include <Eigen/Cholesky>
#include <algorithm>

#include "runtime/buffer.hpp"
#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/geometry.hpp"
#include "wavelets/geometry/blocks.hpp"
#include "wavelets/geometry/shape_centroid.hpp"

namespace texgeo {
namespace {

using Matrix = Eigen::MatrixXd;

// XᵀMX for a symmetric M. The matrices are too small for blocked products to pay.
Matrix congruence(const Matrix& x, const Matrix& m) {
  const Matrix half = m.transpose().lazyProduct(x);
  return x.transpose().lazyProduct(half);
}

// The arithmetic means of some covariances and of their inverses.
std::pair<Matrix, Matrix> means(SignatureView signatures, const std::vector<Index>& members,
                                Index subband) {
  const Layout layout = signatures.layout;
  const Index p = layout.dimension, lanes = divergence_kernels().lanes;
  const Index size = block_size(layout), count = std::ssize(members);
  const Buffer<double> block(size);
  Matrix lane_sums = Matrix::Zero(lanes, size / lanes);
  for (Index first = 0; first < count; first += lanes) {
    const Index used = std::min(lanes, count - first);
    const auto record = [&](Index i) { return signatures.record(members[first + i], subband); };
    prepare_block(layout.family, p, used, record, block.data());
    Eigen::Map<Matrix> terms(block.data(), lanes, size / lanes);
    if (used < lanes) terms.bottomRows(lanes - used).setZero();
    lane_sums += terms;
    if (first % 1024 == 1024 - lanes) poll_interrupt();
  }
  const Eigen::RowVectorXd sums = lane_sums.colwise().sum() / static_cast<double>(count);
  Matrix covariance(p, p), precision(p, p);
  for (Index i = 0, at = shape_terms; i < p; ++i) {
    for (Index j = 0; j <= i; ++j, ++at) {
      covariance(i, j) = covariance(j, i) = sums[at] * (i == j ? 2 : 1);
      precision(i, j) = precision(j, i) = sums[at + p * (p + 1) / 2];
    }
  }
  return {std::move(covariance), std::move(precision)};
}

// The Gaussian part of each subband's centroid is the geometric mean of the arithmetic mean
// A = LLᵀ and the harmonic mean P⁻¹: L (LᵀPL)^-½ Lᵀ. Its mean divergence is tr (LᵀPL)^½ − p.
void gaussian_centroid(SignatureView signatures, const std::vector<Index>& members,
                       double* centroid, double* mean_divergences) {
  const Layout layout = signatures.layout;
  const Index p = layout.dimension;
  Matrix factors(p, p * layout.subbands), products(factors), roots(factors);
  const auto of = [p](Matrix& all, Index s) { return all.middleCols(s * p, p); };
  parallel_for(layout.subbands, static_cast<double>(p * p * std::ssize(members)), [&](Index s) {
    const auto [covariance, precision] = means(signatures, members, s);
    const Eigen::LLT<Matrix> cholesky(covariance);
    require_positive(cholesky.info() == Eigen::Success);
    of(factors, s) = cholesky.matrixL();
    of(products, s) = congruence(of(factors, s), precision);
  });
  apply_spectral({SpectralFunction::inverse_sqrt, p, products.data(), p * p, layout.subbands,
                  nullptr, roots.data()});
  for (Index s = 0; s < layout.subbands; ++s) {
    const Matrix mean = congruence(of(factors, s).transpose(), of(roots, s));
    Eigen::Map<Matrix>(centroid + s * layout.record_size(), p, p) = (mean + mean.transpose()) / 2;
    const double trace = of(products, s).cwiseProduct(of(roots, s)).sum();
    mean_divergences[s] = std::max(0.0, trace - static_cast<double>(p));
  }
}

}  // namespace

Centroids centroids(SignatureView signatures, std::span<const Index> groups) {
  check_signatures(signatures);
  const Index count = signatures.size();
  require(count > 0, "there are no signatures; a centroid needs at least one");
  require(std::ssize(groups) == count, "there are ", groups.size(), " group numbers for ", count,
          " signatures; give one each");
  std::vector<std::vector<Index>> members;
  for (Index i = 0; i < count; ++i) {
    const Index group = groups[i];
    require(group >= 0 && group < count, "group ", group, " leaves gaps; number the groups from 0");
    if (group >= std::ssize(members)) members.resize(group + 1);
    members[group].push_back(i);
  }
  for (std::size_t g = 0; g < members.size(); ++g) {
    require(!members[g].empty(), "group ", g, " has no member; number the groups from 0");
  }

  const Layout layout = signatures.layout;
  const Index last = layout.record_size() - 1;
  Centroids result{{layout, std::vector<double>(members.size() * layout.signature_size())},
                   std::vector<double>(members.size() * layout.subbands)};
  const double members_each = static_cast<double>(count) / static_cast<double>(members.size());
  const double cost = (30 + members_each) * static_cast<double>(100 + layout.record_size());
  parallel_for(std::ssize(members), cost * static_cast<double>(layout.subbands), [&](Index g) {
    double* centroid = &result.signatures.values[g * layout.signature_size()];
    double* divergences = &result.mean_divergences[g * layout.subbands];
    if (layout.family == Family::sirv)
      gaussian_centroid(signatures, members[g], centroid, divergences);
    parallel_for(layout.subbands, cost, [&](Index s) {
      std::vector<ScaleShape> laws;
      laws.reserve(members[g].size());
      for (const Index i : members[g])
        laws.push_back({signatures.record(i, s)[0], signatures.record(i, s)[last]});
      const auto [law, divergence] = shape_centroid(layout.family, laws);
      double* record = centroid + s * layout.record_size();
      if (layout.family == Family::ggd) record[0] = law.scale;
      record[last] = law.shape;
      divergences[s] += divergence;
    });
  });
  return result;
}

}  // namespace texgeo
