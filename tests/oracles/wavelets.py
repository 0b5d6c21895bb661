"""Transforms, fits and signatures in double precision, from PyWavelets, NumPy and SciPy.

The speed benchmark uses them as its peers, so they are vectorised as a skilled user would.
"""

import warnings

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from scipy import optimize, stats
from scipy.special import digamma, gammaln, zeta
from skimage.feature import local_binary_pattern

SCALE_SHAPE = np.dtype([("scale", float), ("shape", float)])

_SHAPES = np.geomspace(0.1, 20, 4000)
_RATIOS = np.exp(2 * gammaln(2 / _SHAPES) - gammaln(1 / _SHAPES) - gammaln(3 / _SHAPES))


def scale_shape(scale, shape):
    records = np.empty(np.shape(shape), SCALE_SHAPE)
    records["scale"], records["shape"] = scale, shape
    return records


def covariance_shape(covariance, shape):
    fields = [("covariance", float, np.shape(covariance)[-2:]), ("shape", float)]
    records = np.empty(np.shape(shape), fields)
    records["covariance"], records["shape"] = covariance, shape
    return records


def swt2(images, wavelet="db4", levels=2, boundary="symmetric"):
    """PyWavelets is periodic and needs multiples of 2^levels, so other cases get a margin."""
    rows, cols = images.shape[-2:]
    step, margin = 2**levels, 0
    if boundary == "symmetric" or rows % step or cols % step:
        margin = pywt.Wavelet(wavelet).dec_len // 2 * (step - 1)
        sides = [(margin, margin + -(size + 2 * margin) % step) for size in (rows, cols)]
        mode = "wrap" if boundary == "periodic" else "symmetric"
        images = np.pad(images, [(0, 0)] * (images.ndim - 2) + sides, mode)
    details = pywt.swt2(images, wavelet, levels, trim_approx=True)[:0:-1]
    inside = np.s_[..., margin : margin + rows, margin : margin + cols]
    return np.stack([subband[inside] for level in details for subband in level], axis=-3)


def ggd_moments(samples):
    first = np.abs(samples).mean(axis=-1)
    second = np.einsum("...i,...i", samples, samples) / samples.shape[-1]
    shape = np.interp(first**2 / second, _RATIOS, _SHAPES)
    return scale_shape(first * np.exp(gammaln(1 / shape) - gammaln(2 / shape)), shape)


def ggd_likelihood(samples, tol=1e-9):
    """Newton's method on the likelihood equation of the shape, from the moments' estimate."""
    logs, shape = np.log(np.abs(samples)), ggd_moments(samples)["shape"]
    while True:
        weights = np.exp(shape[..., None] * logs)
        total, weighted = weights.sum(axis=-1), weights * logs
        first, second = weighted.sum(axis=-1) / total, np.vecdot(weighted, logs) / total
        log_power = np.log(
            shape * total / logs.shape[-1]
        )  # of the scale, to the power of the shape
        ratio = (digamma(1 / shape) + log_power) / shape
        slope = (first + 1 / shape - zeta(2, 1 / shape) / shape**2 - ratio) / shape
        step = (1 + ratio - first) / (second - first**2 - slope)
        if np.abs(step / shape).max() < tol:
            return scale_shape(np.exp(log_power / shape), shape)
        shape = np.maximum(shape + step, shape / 2)


def _tight(function, start, args, disp):
    return optimize.fmin(function, start, args, xtol=1e-8, ftol=1e-10, disp=disp)


def scipy_fit(law, samples, tight=False):
    """``law`` is "gennorm" or "weibull_min"."""
    options = {"optimizer": _tight} if tight else {}
    fits = np.apply_along_axis(getattr(stats, law).fit, -1, samples, floc=0, **options)
    return scale_shape(fits[..., 2], fits[..., 0])


def weibull(samples, tol=1e-9):
    """Newton's method on the likelihood equation of the shape."""
    logs = np.log(samples)
    centre = logs.mean(axis=-1)
    logs -= centre[..., None]
    shape = np.pi / np.sqrt(6) / logs.std(axis=-1)
    while True:
        weights = np.exp(shape[..., None] * logs)
        total, weighted = weights.sum(axis=-1), weights * logs
        first, second = weighted.sum(axis=-1) / total, np.vecdot(weighted, logs) / total
        step = (1 / shape - first) / (1 / shape**2 + second - first**2)
        if np.abs(step / shape).max() < tol:
            return scale_shape(np.exp(centre) * (total / logs.shape[-1]) ** (1 / shape), shape)
        shape = np.maximum(shape + step, shape / 2)


def tyler(columns, tol=1e-9):
    """Return the scatter with trace p of ``(..., p, n)`` columns x, and their xᵀM⁻¹x/p."""
    p, n = columns.shape[-2:]
    scatter, change = columns @ columns.mT, np.inf
    while True:
        scatter *= p / np.trace(scatter, axis1=-2, axis2=-1)[..., None, None]
        whitening = np.linalg.inv(np.linalg.cholesky(scatter))
        white = whitening @ columns
        multipliers = np.einsum("...ij,...ij->...j", white, white) / p
        if change < tol:
            return scatter, multipliers
        scatter = (columns / multipliers[..., None, :]) @ columns.mT / n
        change = np.abs(whitening @ scatter @ whitening.mT - np.eye(p)).max()


def standardized_subbands(image, **transform):
    image = np.asarray(image, float)
    return swt2((image - image.mean()) / image.std(), **transform)


def ggd_signature(image, method="moments", **transform):
    subbands = standardized_subbands(image, **transform)
    samples = subbands.reshape(len(subbands), -1)
    return ggd_moments(samples) if method == "moments" else scipy_fit("gennorm", samples)


def neighborhoods(subband, size):
    """Return one column for each whole neighbourhood."""
    windows = sliding_window_view(subband, size)
    return windows.transpose(2, 3, 0, 1).reshape(size[0] * size[1], -1)


def sirv_record(scatter, law):
    mean = law["scale"] * np.exp(gammaln(1 + 1 / law["shape"]))
    return covariance_shape(scatter * mean, law["shape"])


def sirv_signature(image, neighborhood=(3, 3), tol=1e-9, **transform):
    records = []
    # One subband at a time stays in the cache.
    for index, subband in enumerate(standardized_subbands(image, **transform)):
        columns = neighborhoods(subband, neighborhood)
        zeros = np.abs(subband) <= 2e-6 * 2 ** (index // 3)
        if zeros.sum() >= len(columns):
            columns = columns[:, ~neighborhoods(zeros, neighborhood).all(axis=0)]
        scatter, multipliers = tyler(columns, tol)
        records.append(sirv_record(scatter, weibull(multipliers, tol)))
    return np.array(records)


def binary_patterns(image, radii=(1, 2, 3), points=(8, 16, 24)):
    shares = []
    for radius, count in zip(radii, points, strict=True):
        border = int(np.ceil(radius))
        with warnings.catch_warnings(action="ignore"):  # it advises against floats
            codes = local_binary_pattern(image, count, radius, "uniform")
        codes = codes[border:-border, border:-border].astype(int).ravel()
        shares.append(np.bincount(codes, minlength=count + 2) / len(codes))
    return np.concatenate(shares)


def whitened_error(ours, theirs):
    """Return the largest difference of covariances, in coordinates that whiten ``theirs``."""
    whitening = np.linalg.inv(np.linalg.cholesky(theirs))
    return np.abs(whitening @ (ours - theirs) @ whitening.mT).max()


def record_error(ours, theirs):
    """Return the largest relative difference of any parameter."""
    return np.max(
        [
            whitened_error(ours[name], theirs[name])
            if name == "covariance"
            else np.abs(ours[name] / theirs[name] - 1).max()
            for name in theirs.dtype.names
        ]
    )
