// Anderson's acceleration of a fixed-point iteration.
#pragma once

#include <Eigen/Core>
#include <array>

namespace texgeo {

/// Learns from the last few iterations how the plain step changes along the steps that were taken,
/// and so where it vanishes.
template <class Matrix>
class Anderson {
 public:
  /// Returns the step to take in place of `plain`. It must then be taken.
  Matrix step(const Matrix& plain) {
    if (has_previous_) remember(plain - previous_plain_, previous_step_);
    Matrix step = plain;
    for (int k = 0; k < count_; ++k) step -= dot(changes_[k], plain) * (causes_[k] + changes_[k]);
    if (!(step.squaredNorm() < longest * longest)) {
      forget();
      step = plain;
    }
    has_previous_ = true;
    previous_plain_ = plain;
    previous_step_ = step;
    return step;
  }

  void forget() { count_ = 0, has_previous_ = false; }

 private:
  static constexpr int depth = 4;
  static constexpr double longest = 0.6;  // a triangle this short keeps I + step positive

  static double dot(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

  // Keeps the changes orthonormal, so that least squares needs only their dot products.
  void remember(Matrix change, Matrix cause) {
    if (count_ == depth) count_ = 0;
    for (int k = 0; k < count_; ++k) {
      const double shared = dot(changes_[k], change);
      change -= shared * changes_[k];
      cause -= shared * causes_[k];
    }
    const double scale = 1 / change.norm();
    changes_[count_] = change * scale;
    causes_[count_++] = cause * scale;
  }

  std::array<Matrix, depth> changes_, causes_;
  Matrix previous_plain_, previous_step_;
  int count_ = 0;
  bool has_previous_ = false;
};

}  // namespace texgeo
