#include "wavelets/fits/special.hpp"

#include <unsupported/Eigen/SpecialFunctions>

namespace texgeo {

double log_gamma(double x) { return Eigen::numext::lgamma(x); }
double digamma(double x) { return Eigen::numext::digamma(x); }
double trigamma(double x) { return Eigen::numext::zeta(2.0, x); }

}  // namespace texgeo
