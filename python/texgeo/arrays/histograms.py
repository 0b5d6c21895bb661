"""Histograms of any dimension under a change of gain.

The operators are those of Verzakov, Paclík and Duin, "The Tangent Kernel Approach to
Illumination-Robust Texture Classification", section 3.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texgeo.arrays.images import Array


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
    histograms
        The last ``ndim`` axes are those of one histogram.
    value_range
        The values that each axis spans, measured from the sensor's zero.
    power
        The power of a density that the input is: 0.5 for square roots.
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

    Mass is spread evenly within a bin, and what leaves the range goes to the end bins.
    """
    from scipy.sparse import csr_array

    values = np.asarray(histograms, dtype=float)
    samples = len(values)
    for axis in range(-ndim, 0):
        bins = values.shape[axis]
        edges = _edges(bins, value_range)
        # Between neighbouring edges, old and new, one old bin feeds one new bin.
        moved = np.clip(edges[1:-1] / gains[:, None] - edges[0], 0, bins)
        cuts = np.concatenate([np.tile(np.arange(1.0, bins + 1), (samples, 1)), moved], axis=1)
        order = np.argsort(cuts, axis=1, kind="stable")
        share = np.diff(np.take_along_axis(cuts, order, axis=1), axis=1, prepend=0)
        is_new = order >= bins
        target = np.cumsum(is_new, axis=1) - is_new
        source = np.minimum(np.arange(cuts.shape[1]) - target, bins - 1)
        first = bins * np.arange(samples)[:, None]
        cells = (first + target).ravel(), (first + source).ravel()
        transfer = csr_array((share.ravel(), cells), shape=(samples * bins,) * 2)
        along = np.moveaxis(values, axis, 1)
        rows = transfer @ along.reshape(samples * bins, -1)
        values = np.moveaxis(rows.reshape(along.shape), 1, axis)
    return np.ascontiguousarray(values)


def _edges(bins: int, value_range: Sequence[float]) -> Array:
    """Return the edges of the bins, in widths of a bin from the sensor's zero."""
    low, high = value_range
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"value_range is ({low}, {high}); give two finite values, the lower first")
    return np.arange(bins + 1) + low / 2 / (high / 2 - low / 2) * bins
