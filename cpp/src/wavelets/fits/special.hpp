// The gamma function's logarithm and its derivatives, for positive arguments.
#pragma once

namespace texgeo {

/// Unlike std::lgamma, this writes no global variable.
double log_gamma(double x);
double digamma(double x);
double trigamma(double x);

}  // namespace texgeo
