#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <vector>

#include "greylevel/folded.hpp"

namespace texgeo {

// Haralick's Q = D⁻¹ P D⁻¹ P, with the marginal on the diagonal of D, has the eigenvalues of the
// square of D^−½ P D^−½. That matrix is symmetric, and its greatest eigenvalue is 1.
double maximal_correlation(const FoldedMatrix& matrix) {
  const auto for_each_cell = [&](const auto& visit) {
    for (Index distance = 0; distance < matrix.levels; ++distance) {
      for (Index x = 0; x + distance < matrix.levels; ++x) {
        const std::uint32_t pairs = matrix.counts[distance * matrix.stride + x];
        if (pairs > 0) visit(x, x + distance, pairs);
      }
    }
  };
  std::vector<double> marginal(matrix.levels);
  for_each_cell([&](Index x, Index y, double pairs) {
    marginal[x] += pairs;
    marginal[y] += pairs;
  });
  std::vector<Index> place(matrix.levels);
  Index occupied = 0;
  for (Index level = 0; level < matrix.levels; ++level) {
    if (marginal[level] > 0) place[level] = occupied++;
  }
  if (occupied < 2) return 1;  // as the correlation of a flat patch is
  Eigen::MatrixXd lower = Eigen::MatrixXd::Zero(occupied, occupied);
  for_each_cell([&](Index x, Index y, double pairs) {
    lower(place[y], place[x]) = (x == y ? 2 : 1) * pairs / std::sqrt(marginal[x] * marginal[y]);
  });
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(lower, Eigen::EigenvaluesOnly);
  const auto& rising = solver.eigenvalues();
  return std::min(std::max(std::abs(rising[0]), std::abs(rising[occupied - 2])), 1.0);
}

}  // namespace texgeo
