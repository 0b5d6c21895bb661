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
    """Fit the generalized Gaussian density ∝ exp(−|x/scale|^shape) over the last axis.

    ``method`` is ``"moments"`` or ``"ml"``. Zeros, NaN and masked values are left out, and a
    sample with nothing else gives NaN. Returns records with the fields ``scale`` and ``shape``;
    the shape lies in [0.1, 20].
    """
    batch, shape = _as_samples(samples, "samples", 1)
    return _core.fit_ggd(batch, uses_likelihood(method)).view(SCALE_SHAPE).reshape(shape)


def fit_weibull(samples: ArrayLike) -> Array:
    """Fit a Weibull law by maximum likelihood over the last axis.

    Zeros, NaN and masked values are left out, and a sample with nothing else gives NaN. Returns
    records with the fields ``scale`` and ``shape``; the shape lies in [0.1, 50].
    """
    batch, shape = _as_samples(samples, "samples", 1)
    return _core.fit_weibull(batch).view(SCALE_SHAPE).reshape(shape)


def fit_tyler(vectors: ArrayLike, tol: float = 1e-4) -> Array:
    """Return Tyler's scatter matrix, the fixed point of M = (p/n) Σ x xᵀ / (xᵀM⁻¹x).

    ``vectors`` of shape ``(..., n, p)`` give ``(..., p, p)`` with trace p. The data are not
    centred. Zero vectors, and vectors with a NaN or a masked value, are left out; with no others
    the result is the identity. ``tol`` bounds the estimated error in whitened coordinates.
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
