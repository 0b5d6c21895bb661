"""Histograms of any dimension under a change of gain.

The operators are those of Verzakov, Paclík and Duin, "The Tangent Kernel Approach to
Illumination-Robust Texture Classification", section 3.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texgeo.images.batches import Array


class Matrices(np.ndarray[Any, Any]):
    """Co-occurrence matrices that tell the next step of a pipeline which values they span."""

    value_range: tuple[float, float] | None = None

    def __array_finalize__(self, source: Any) -> None:
        self.value_range = getattr(source, "value_range", None)

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context, False)

    def __reduce__(self) -> tuple[Any, ...]:
        return with_range, (np.asarray(self), self.value_range)


def with_range(matrices: Array, value_range: tuple[float, float] | None) -> Matrices:
    """Return a view of ``matrices`` that carries ``value_range``."""
    view = matrices.view(Matrices)
    view.value_range = value_range
    return view


def gain_tangent(
    histograms: ArrayLike,
    ndim: int = 2,
    *,
    value_range: Sequence[float] = (0, 1),
    power: float = 1,
) -> Array:
    """Return the derivative of histograms P with respect to the logarithm of the gain.

    It is ``−power · ndim · P − Σⱼ zⱼ ΔⱼP``, with bin centres z and first-order Savitzky-Golay
    differences Δ of window 3.

    Parameters
    ----------
    histograms : (..., bins) or (..., levels, levels) array
    ndim : int
        How many of the last axes make one histogram.
    value_range : (low, high)
        The values that each axis spans, measured from the sensor's zero.
    power : float
        The power of a density that the input is: 0.5 for square roots.

    Returns
    -------
    array
        Of the shape of ``histograms``.

    References
    ----------
    Verzakov, Paclík and Duin, "The Tangent Kernel Approach to Illumination-Robust Texture
    Classification", section 3.

    Examples
    --------
    A gain spreads a flat density, so every bin loses:

    >>> texgeo.gain_tangent([0.25, 0.25, 0.25, 0.25], ndim=1)
    array([-0.25, -0.25, -0.25, -0.25])
    """
    values = np.asarray(histograms, dtype=float)
    if not 1 <= ndim <= values.ndim:
        raise ValueError(f"ndim is {ndim}, but histograms has {values.ndim} axes")
    tangent = -power * ndim * values
    for axis in range(-ndim, 0):
        along = np.moveaxis(values, axis, -1)
        if (bins := along.shape[-1]) < 2:
            continue
        slope = np.gradient(along, axis=-1)
        if bins > 2:  # the end bins take the line fitted to the nearest three
            slope[..., 0], slope[..., -1] = slope[..., 1], slope[..., -2]
        slope *= _edges(bins, value_range)[:-1] + 0.5
        tangent -= np.moveaxis(slope, -1, axis)
    return tangent


def mean_intensity(histograms: Array, ndim: int, value_range: Sequence[float]) -> Array:
    """Return each sample's mean distance from zero in widths of the range, or 0 if it is empty."""
    moment = np.zeros(len(histograms))
    for axis in range(histograms.ndim - ndim, histograms.ndim):
        bins = histograms.shape[axis]
        marginal = histograms.sum(tuple(set(range(1, histograms.ndim)) - {axis}), dtype=float)
        centres = np.abs(_edges(bins, value_range)[:-1] + 0.5) / bins
        moment += (marginal * centres).sum(1) / np.maximum(marginal.sum(1), np.finfo(float).tiny)
    return moment / ndim


def apply_gain(histograms: Array, gains: Array, ndim: int, value_range: Sequence[float]) -> Array:
    """Return the histograms that each sample would have if its values were multiplied by a gain.

    Along each axis, a cubic spline through the cumulative sums is read at the moved edges.
    Spreading a bin's mass evenly instead would blur a dark image more than a bright one, and the
    blur passes for texture. What leaves the range goes to the end bins.
    """
    values = np.asarray(histograms, dtype=float)
    axes = tuple(range(-ndim, 0))
    totals = values.sum(axes, keepdims=True)
    transfers: dict[int, Array] = {}
    for axis in axes:
        bins = values.shape[axis]
        edges = _edges(bins, value_range)
        moved = np.clip(edges / gains[:, None] - edges[0], 0, bins)
        moved[:, 0], moved[:, -1] = 0, bins
        along = np.moveaxis(values, axis, 1)
        lines = along.reshape(len(along), bins, -1)
        if bins <= min(lines.shape[2], 256):  # a matrix for each sample is then quicker
            if bins not in transfers:
                transfers[bins] = _rebin(np.eye(bins)[None], moved)
            lines = transfers[bins] @ lines
        else:
            lines = _rebin(lines, moved)
        values = np.moveaxis(lines.reshape(along.shape), 1, axis)
    values = np.maximum(values, 0, order="C")  # a spline dips below zero beside a steep peak
    values *= totals / np.maximum(values.sum(axes, keepdims=True), np.finfo(float).tiny)
    return values


def _rebin(masses: Array, edges: Array) -> Array:
    """Return the mass of ``(samples or 1, bins, lines)`` between each sample's own ``edges``."""
    from scipy.interpolate import BSpline
    from scipy.ndimage import spline_filter1d
    from scipy.sparse import csr_array

    samples, bins, lines = masses.shape
    rises = spline_filter1d(masses, 3, axis=1, mode="reflect")
    coefficients = np.pad(rises, [(0, 0), (2, 1), (0, 0)], "symmetric").cumsum(1)
    basis = BSpline.design_matrix(edges.ravel(), np.arange(-3.0, bins + 4), 3)
    columns = basis.indices + (bins + 3) * np.arange(samples).repeat(basis.nnz // samples)
    reader = csr_array((basis.data, columns, basis.indptr), (edges.size, samples * (bins + 3)))
    cumulative = reader @ coefficients.reshape(-1, lines)
    return np.diff(cumulative.reshape(*edges.shape, lines), axis=1)


def _edges(bins: int, value_range: Sequence[float]) -> Array:
    """Return the edges of the bins, in widths of a bin from the sensor's zero."""
    low, high = value_range
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"value_range is ({low}, {high}); give two finite values, the lower first")
    return np.arange(bins + 1) + low / 2 / (high / 2 - low / 2) * bins
