"""Divergences, centroids and the intrinsic-prior rule in NumPy and SciPy."""

import numpy as np
from scipy.special import gammaln

from .wavelets import covariance_shape, scale_shape


def ggd_divergence(scale_a, shape_a, scale_b, shape_b):
    def one_way(a1, b1, a2, b2):
        return np.exp(b2 * np.log(a1 / a2) + gammaln((b2 + 1) / b1) - gammaln(1 / b1)) - 1 / b1

    # The logarithms of the two normalising constants cancel in the sum.
    return one_way(scale_a, shape_a, scale_b, shape_b) + one_way(scale_b, shape_b, scale_a, shape_a)


def weibull_divergence(a1, a2):
    """Of the laws with mean 1 and these shapes."""
    log_b1, log_b2 = -gammaln(1 + 1 / a1), -gammaln(1 + 1 / a2)
    mean_logs = (log_b1 - np.euler_gamma / a1) - (log_b2 - np.euler_gamma / a2)
    forward = np.exp(a2 * (log_b1 - log_b2) + gammaln(a2 / a1 + 1))
    backward = np.exp(a1 * (log_b2 - log_b1) + gammaln(a1 / a2 + 1))
    return (a1 - a2) * mean_logs + forward + backward - 2


def subband_divergences(a, b):
    """Yield the ``(len(a), len(b))`` divergences of each subband."""
    for x, y in zip(a.T, b.T, strict=True):
        if "scale" in a.dtype.names:
            yield ggd_divergence(x["scale"][:, None], x["shape"][:, None], y["scale"], y["shape"])
            continue
        left, right = x["covariance"], y["covariance"]
        rows = np.concatenate([left, np.linalg.inv(left)], axis=1).reshape(len(a), -1)
        cols = np.concatenate([np.linalg.inv(right), right], axis=1).reshape(len(b), -1)
        gaussian = rows @ cols.T / 2 - left.shape[-1]
        yield gaussian + weibull_divergence(x["shape"][:, None], y["shape"])


def jeffrey(a, b):
    return sum(subband_divergences(a, b))


def matrix_function(function, matrices):
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.mT


def sirv_centroid(signatures):
    """Return the centroid over the axis before the subbands, and the mean divergence from it."""
    covariances, shapes = signatures["covariance"], signatures["shape"]
    root = matrix_function(np.sqrt, covariances.mean(axis=-4))
    product = root @ np.linalg.inv(covariances).mean(axis=-4) @ root
    inverse_root = matrix_function(lambda values: values**-0.5, product)

    def cost(at):
        return weibull_divergence(shapes, np.exp(at)[..., None, :]).mean(axis=-2)

    at, step, probe = np.log(shapes).mean(axis=-2), np.inf, 1e-4
    while np.abs(step).max() > 1e-5:
        before, here, after = cost(at - probe), cost(at), cost(at + probe)
        step = probe * (before - after) / 2 / (before - 2 * here + after)
        at += step
    gaussian = (product * inverse_root).sum(axis=(-2, -1)) - root.shape[-1]
    return covariance_shape(root @ inverse_root @ root, np.exp(at)), gaussian + here


def costs(signatures, centroids, variances):
    """Return the criterion of equation 14 for each signature and class."""
    side = signatures["covariance"].shape[-1] if "covariance" in signatures.dtype.names else 1
    parameters = side * (side + 1) // 2 + 1
    terms = zip(subband_divergences(signatures, centroids), variances.T, strict=True)
    return sum(parameters / 2 * np.log(v) + divergences / (2 * v) for divergences, v in terms)


def random_signatures(family, count, subbands=6, side=9, spread=0.3, seed=0):
    """Return signatures scattered around one point, with ill-conditioned covariances."""
    rng = np.random.default_rng(seed)
    scales, shapes = np.exp(spread * rng.standard_normal((2, count, subbands)))
    if family == "ggd":
        return scale_shape(scales, 1.3 * shapes)
    noise = spread / np.sqrt(side) * rng.standard_normal((count, subbands, side, side))
    lags = np.abs(np.subtract.outer(np.arange(side), np.arange(side)))
    factor = np.linalg.cholesky(0.99**lags)
    covariances = factor @ matrix_function(np.exp, noise + noise.mT) @ factor.T
    return covariance_shape((covariances + covariances.mT) / 2, 1.3 * shapes)
