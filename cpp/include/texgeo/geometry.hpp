// Divergences, centroids and tangent vectors of signatures.
//
// Equation numbers refer to Schutz, Bombrun and Berthoumieu, "Intrinsic prior for Bayesian
// classification of texture images".
#pragma once

#include <vector>

#include "texgeo/signatures.hpp"

namespace texgeo {

/// Writes Jeffrey divergences, the sum of both Kullback-Leibler directions, as [a][b] summed over
/// subbands, or as [a][b][subband].
void jeffrey(SignatureView a, SignatureView b, std::span<double> divergences,
             bool by_subband = false);

/// Writes [a][b], summed over subbands with `weights` given as [b][subband]. With weights of
/// 1/(2σ²), this is the part of equation 14 that depends on a signature.
void weighted_jeffrey(SignatureView a, SignatureView b, std::span<const double> weights,
                      std::span<double> divergences);

struct Centroids {
  Signatures signatures;
  /// The mean divergence of each group from its centroid, as [group][subband].
  std::vector<double> mean_divergences;
};

/// The signature of least mean divergence (equation 7) of each group. `groups` gives the group of
/// each signature, and every group from 0 to the last must have a member.
Centroids centroids(SignatureView signatures, std::span<const Index> groups);

/// ln det of the Fisher information, as [signature][subband]. The coordinates are (scale, shape),
/// or the covariance's lower triangle and the shape.
std::vector<double> log_fisher_determinants(SignatureView signatures);

/// The length of a tangent vector.
Index tangent_size(const Layout& layout);

/// Writes the tangent vector of each signature at one reference, as [signature][subband][value].
/// The generalized Gaussian gives ln(scale/scale₀) and ln(shape/shape₀). SIRV gives the upper
/// triangle of log(Σ₀^-½ Σ Σ₀^-½), by rows and times √2 off the diagonal, then ln(shape/shape₀).
void tangent_vectors(SignatureView signatures, SignatureView reference, std::span<double> vectors);

}  // namespace texgeo
