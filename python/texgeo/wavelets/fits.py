"""Fits of the distributions that signatures are made of."""

import math

import numpy as np
from numpy.typing import ArrayLike

from texgeo import _core
from texgeo.images.batches import Array, Batch, as_numbers
from texgeo.runtime.arguments import choice

SCALE_SHAPE = np.dtype([("scale", np.float64), ("shape", np.float64)])


def uses_likelihood(method: str) -> bool:
    """Tell whether ``method`` names maximum likelihood rather than moment matching."""
    return choice("method", method, ("moments", "ml")) == "ml"


def fit_ggd(samples: ArrayLike, method: str = "moments") -> Array:
    """Fit the generalized Gaussian density ∝ exp(−|x/scale|^shape).

    Parameters
    ----------
    samples : array_like of shape (..., n)
        Zeros, NaN and masked values are left out. The values are not centred.
    method : {"moments", "ml"}
        ``"moments"`` solves (E|x|)² / E[x²] = Γ(2/shape)² / (Γ(1/shape) Γ(3/shape)), and ``"ml"``
        maximises the likelihood.

    Returns
    -------
    ndarray of shape (...)
        Records with the fields ``scale`` and ``shape``. The shape lies in [0.1, 20]. A sample with
        no value left gives NaN.

    Examples
    --------
    Laplace's law has the shape 1.

    >>> fit = texgeo.fit_ggd(np.random.default_rng(0).laplace(0, 3, 100_000), "ml")
    >>> print(f"{fit['scale']:.1f} {fit['shape']:.1f}")
    3.0 1.0
    """
    batch, shape = _as_samples(samples, "samples", 1)
    return _core.fit_ggd(batch, uses_likelihood(method)).view(SCALE_SHAPE).reshape(shape)


def fit_weibull(samples: ArrayLike) -> Array:
    """Fit the Weibull law P(X > x) = exp(−(x/scale)^shape) by maximum likelihood.

    Parameters
    ----------
    samples : array_like of shape (..., n)
        Values of 0 or more. Zeros, NaN and masked values are left out.

    Returns
    -------
    ndarray of shape (...)
        Records with the fields ``scale`` and ``shape``. The shape lies in [0.1, 50]. A sample with
        no value left gives NaN.

    Examples
    --------
    >>> samples = np.random.default_rng(0).weibull([[0.5], [2]], (2, 100_000))
    >>> texgeo.fit_weibull(samples)["shape"].round(1)
    array([0.5, 2. ])
    """
    batch, shape = _as_samples(samples, "samples", 1)
    return _core.fit_weibull(batch).view(SCALE_SHAPE).reshape(shape)


def fit_tyler(vectors: ArrayLike, tol: float = 1e-4) -> Array:
    """Return Tyler's scatter matrix, the fixed point of M = (p/n) Σ x xᵀ / (xᵀM⁻¹x).

    It depends only on the directions of the vectors, so heavy tails do not sway it.

    Parameters
    ----------
    vectors : array_like of shape (..., n, p)
        They are not centred. Zero vectors, and those with a NaN or a masked value, are left out.
        p is at most 256.
    tol : float
        Bounds the estimated error, as a Frobenius norm in whitened coordinates.

    Returns
    -------
    ndarray of shape (..., p, p)
        Matrices of trace p. A sample with no vector left gives the identity.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> vectors = rng.standard_normal((20_000, 2)) * [2, 1] * rng.standard_cauchy((20_000, 1))
    >>> texgeo.fit_tyler(vectors).diagonal().round(1)
    array([1.6, 0.4])
    """
    batch, shape = _as_samples(vectors, "vectors", 2)
    p = batch.stacks[0].shape[2]
    return _core.fit_tyler(batch, tol).reshape(*shape, p, p)


def _as_samples(values: ArrayLike, name: str, axes: int) -> tuple[Batch, tuple[int, ...]]:
    """Return each sample, which spans the last ``axes``, as an image; and the other axes."""
    array = as_numbers(values, name)
    if array.ndim < axes or 0 in array.shape[-axes:]:
        layout = "(..., n)" if axes == 1 else "(..., n, p)"
        raise ValueError(f"{name} has shape {array.shape}; give {layout} with at least one value")
    outer = array.shape[:-axes]
    shape = (math.prod(outer), *(1, *array.shape[-axes:])[-2:])
    valid = None
    if isinstance(values, np.ma.MaskedArray):
        valid = ~np.ma.getmaskarray(values).reshape(shape)
    return Batch([array.reshape(*shape, 1)], [valid]), outer
