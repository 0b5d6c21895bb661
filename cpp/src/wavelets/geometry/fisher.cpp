#include "wavelets/geometry/fisher.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>
#include <numbers>

#include "runtime/parallel.hpp"
#include "texgeo/geometry.hpp"
#include "wavelets/fits/special.hpp"
#include "wavelets/geometry/blocks.hpp"

namespace texgeo {

Eigen::Matrix2d shape_information(Family family, double shape) {
  const double k = 1 / shape, psi = digamma(k + 1);
  if (family == Family::sirv) {
    const double drift = psi - 1 + std::numbers::egamma;
    return Eigen::Matrix2d{{1, 0}, {0, std::numbers::pi * std::numbers::pi / 6 + drift * drift}};
  }
  // The scores are shape · u and −u ln u, up to constants, for u ~ Gamma(k).
  const double next = digamma(k + 2);
  const double variance = k * (k + 1) * (next * next + trigamma(k + 2)) - k * k * psi * psi;
  return Eigen::Matrix2d{{shape, -psi - 1}, {-psi - 1, variance}};
}

std::vector<double> log_fisher_determinants(SignatureView signatures) {
  check_signatures(signatures);
  const Layout layout = signatures.layout;
  const Index p = layout.dimension;
  std::vector<double> logs(signatures.size() * layout.subbands);
  parallel_for(std::ssize(logs), 200 + static_cast<double>(p * p * p), [&](Index i) {
    const double* record = signatures.record(0, i);
    const double shape = record[p * p];
    logs[i] = std::log(shape_information(layout.family, shape).determinant() / (shape * shape));
    if (layout.family == Family::ggd) {
      logs[i] -= 2 * std::log(record[0]);
      return;
    }
    // The Gaussian part has the determinant 2^−p · det(Σ)^−(p+1).
    const Eigen::LLT<Eigen::MatrixXd, Eigen::Upper> factor(
        Eigen::Map<const Eigen::MatrixXd>(record, p, p));
    const double log_det = 2 * factor.matrixLLT().diagonal().array().log().sum();
    require_positive(factor.info() == Eigen::Success && std::isfinite(log_det));
    logs[i] -= static_cast<double>(p) * std::numbers::ln2 + static_cast<double>(p + 1) * log_det;
  });
  return logs;
}

}  // namespace texgeo
