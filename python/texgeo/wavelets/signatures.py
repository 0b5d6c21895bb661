"""Signatures as records, their divergences and their centroids.

Equation numbers refer to Schutz, Bombrun and Berthoumieu, "Intrinsic prior for Bayesian
classification of texture images".
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.wavelets.fits import SCALE_SHAPE

_FLAT_SCALE = 1e-6  # the core's flat_scale


class Packed(NamedTuple):
    """Signatures as the core takes them."""

    values: Array
    """``(n, subbands, record)``."""
    dimension: int
    """The side of a covariance, or 0 for the generalized Gaussian."""

    @property
    def parameters(self) -> int:
        """The dimension d of one subband's manifold."""
        return self.dimension * (self.dimension + 1) // 2 + 1 if self.dimension else 2

    def take(self, rows: Any) -> "Packed":
        return Packed(self.values[rows], self.dimension)

    def records(self) -> Array:
        """Return the signatures as users see them."""
        values = np.ascontiguousarray(self.values, np.float64)
        return np.ndarray(values.shape[:-1], _record_type(self.dimension), values)


@cache
def _record_type(dimension: int) -> np.dtype[Any]:
    if dimension == 0:
        return SCALE_SHAPE
    return np.dtype([("covariance", np.float64, (dimension, dimension)), ("shape", np.float64)])


def pack(signatures: ArrayLike, name: str) -> Packed:
    """Check ``signatures``, of shape ``(n, subbands)`` or ``(subbands,)``."""
    records = np.asarray(signatures)
    fields = records.dtype.names
    side = records.dtype["covariance"].shape if fields == ("covariance", "shape") else ()
    if fields != SCALE_SHAPE.names and not (len(side) == 2 and side[0] == side[1] > 0):
        raise ValueError(
            f"{name} has type {records.dtype} where signatures are expected; describe the images "
            "with WaveletGGD or WaveletSIRV first"
        )
    if records.ndim not in (1, 2):
        raise ValueError(f"{name} has shape {records.shape} where (n, subbands) is expected")
    dimension = side[0] if side else 0
    records = np.ascontiguousarray(np.atleast_2d(records), _record_type(dimension))
    return Packed(np.ndarray((*records.shape, records.itemsize // 8), float, records), dimension)


def without_flat(signatures: Packed, groups: Array) -> Array | slice:
    """Select all but the signatures of flat images, which stay only in groups with no others.

    A flat signature lies so far from all textures that one would own its group's centroid.
    """
    first = _FLAT_SCALE**2 if signatures.dimension else _FLAT_SCALE
    flat = (signatures.values[:, :, 0] == first).all(axis=1)
    return ~flat | ~np.isin(groups, groups[~flat]) if flat.any() else slice(None)


def group_centroids(signatures: Packed, groups: Array) -> tuple[Packed, Array]:
    """Return each group's centroid, and the group's mean divergence from it in each subband."""
    values, divergences = _core.centroids(signatures, groups)
    return Packed(values, signatures.dimension), divergences.reshape(values.shape[:2])


def jeffrey(a: ArrayLike, b: ArrayLike, *, by_subband: bool = False) -> Array:
    """Return the Jeffrey divergences KL(a‖b) + KL(b‖a) of all pairs of signatures.

    Parameters
    ----------
    a, b : ndarray of shape (n, subbands) or (subbands,)
        Signatures from `WaveletGGD` or `WaveletSIRV`, made with the same settings.
    by_subband : bool
        Keep the subbands apart instead of summing over them.

    Returns
    -------
    ndarray of shape (len(a), len(b)) or (len(a), len(b), subbands)
        One signature alone gives a result without its axis.

    References
    ----------
    A. Schutz, L. Bombrun and Y. Berthoumieu, "Intrinsic prior for Bayesian classification of
    texture images".

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal((8, 64, 64))
    >>> images = [x + np.roll(x, 1, axis=i % 2) for i, x in enumerate(noise)]  # two grains in turn
    >>> signatures = texgeo.WaveletSIRV().transform(images)
    >>> texgeo.jeffrey(signatures, signatures[:2]).argmin(axis=1).tolist()
    [0, 1, 0, 1, 0, 1, 0, 1]
    """
    divergences = _core.jeffrey(pack(a, "a"), pack(b, "b"), by_subband)
    kept = (np.ndim(a) == 2, np.ndim(b) == 2, by_subband)
    return divergences[tuple(slice(None) if keep else 0 for keep in kept)]


def centroid(signatures: ArrayLike) -> Array:
    """Return the signature of least mean Jeffrey divergence from ``signatures``.

    Parameters
    ----------
    signatures : ndarray of shape (n, subbands)
        From `WaveletGGD` or `WaveletSIRV`.

    Returns
    -------
    ndarray of shape (subbands,)
        A signature of the same family.

    References
    ----------
    A. Schutz, L. Bombrun and Y. Berthoumieu, "Intrinsic prior for Bayesian classification of
    texture images", equation 7.

    Examples
    --------
    >>> signatures = texgeo.WaveletGGD().transform(np.random.default_rng(0).random((5, 32, 32)))
    >>> costs = texgeo.jeffrey([texgeo.centroid(signatures), *signatures], signatures).mean(axis=1)
    >>> int(costs.argmin())
    0
    """
    packed = pack(signatures, "signatures")
    return group_centroids(packed, np.zeros(len(packed.values), np.int64))[0].records()[0]
