"""Histograms to histograms of a common mean intensity."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from texgeo.greylevel.histograms import Matrices, apply_gain, mean_intensity, with_range
from texgeo.images.batches import Array
from texgeo.runtime.state import OPTIONAL

_CELLS_A_BLOCK = 2**18


class HistogramEstimator(BaseEstimator):
    """Learns which axes of its input are histograms, and which values they span."""

    ndim: int | None
    value_range: Sequence[float] | None

    shape_: tuple[int, ...]
    ndim_: int
    value_range_: tuple[float, float]
    n_features_in_: int
    feature_names_in_: Annotated[Array, OPTIONAL]

    def _learn_layout(self, given: Any, histograms: Array) -> None:
        self.shape_ = histograms.shape[1:]
        if 0 in self.shape_:
            raise ValueError(f"X has shape {histograms.shape}; a histogram needs at least one bin")
        self.ndim_ = self.ndim if self.ndim is not None else _histogram_axes(given, histograms)
        if not isinstance(self.ndim_, int | np.integer) or not 1 <= self.ndim_ < histograms.ndim:
            raise ValueError(f"ndim is {self.ndim!r}; give 1 to {histograms.ndim - 1}, or None")
        value_range = self.value_range if self.value_range is not None else _carried_range(given)
        if value_range is not None and np.shape(value_range) != (2,):
            raise ValueError(f"value_range is {value_range!r}; give (low, high), or None")
        low, high = (0, 1) if value_range is None else value_range
        self.value_range_ = float(low), float(high)

    def _validate_fitted(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        histograms = validate_data(self, X, reset=False, allow_nd=True)
        if histograms.shape[1:] != self.shape_:
            raise ValueError(
                f"X holds histograms of shape {histograms.shape[1:]}, but the model was fitted on "
                f"{self.shape_}; use the same levels and offsets"
            )
        return histograms

    def _blocks(self, count: int) -> list[slice]:
        """Cut the samples into blocks whose temporaries stay small."""
        return list(gen_batches(count, max(1, _CELLS_A_BLOCK // int(np.prod(self.shape_)))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.positive_only = True
        return tags


class NormalizeGain(TransformerMixin, HistogramEstimator):
    """Resamples histograms as if each image's gain had been set to give one mean intensity.

    It needs only the histograms, not the images, and keeps the sum of each.

    Parameters
    ----------
    ndim : int, optional
        How many of the last axes make one histogram; any axes before them count offsets. By
        default all of a sample's axes do, except in a stack of square matrices.
    value_range : (low, high), optional
        The values that the bins span, measured from the sensor's zero. By default the range that
        `Cooccurrence` used, or else one that starts at 0.

    Attributes
    ----------
    mean_
        The common intensity: the mean over the training set, in widths of the range.

    Examples
    --------
    The same spectrum at two gains comes out with one peak.

    >>> bins = np.arange(64) + 0.5
    >>> spectra = [np.exp(-(((bins / gain - 40) / 5) ** 2)) for gain in (0.625, 1)]
    >>> texgeo.NormalizeGain().fit_transform(spectra).argmax(axis=1).tolist()
    [32, 32]
    """

    mean_: float

    def __init__(
        self, *, ndim: int | None = None, value_range: Sequence[float] | None = None
    ) -> None:
        self.ndim = ndim
        self.value_range = value_range

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the common mean intensity of ``(n, ...)`` histograms."""
        histograms = validate_data(self, X, allow_nd=True)
        check_non_negative(histograms, "NormalizeGain")
        self._learn_layout(X, histograms)
        means = mean_intensity(histograms, self.ndim_, self.value_range_)
        self.mean_ = float(means.sum() / np.count_nonzero(means)) if means.any() else 0.5
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the resampled histograms, in the shape of ``X``."""
        histograms = self._validate_fitted(X)
        check_non_negative(histograms, "NormalizeGain")
        result = np.empty(histograms.shape)
        for block in self._blocks(len(histograms)):
            means = mean_intensity(histograms[block], self.ndim_, self.value_range_)
            gains = self.mean_ / np.where(means > 0, means, self.mean_)
            result[block] = apply_gain(histograms[block], gains, self.ndim_, self.value_range_)
        if self.ndim_ == 2 and result.ndim == 4:
            return with_range(result, self.value_range_)
        return result


def _carried_range(given: Any) -> tuple[float, float] | None:
    return getattr(given[0] if isinstance(given, list | tuple) else given, "value_range", None)


def _histogram_axes(given: Any, histograms: Array) -> int:
    shape = histograms.shape[1:]
    if len(shape) != 3 or shape[1] != shape[2]:
        return len(shape)
    if shape[0] != shape[1] or isinstance(given, Matrices):
        return 2
    # The matrices of several offsets count about as many pairs each.
    totals = histograms.sum(axis=(0, 2, 3), dtype=float)
    if totals.max() > 2 * totals.min():
        return 3
    raise ValueError(
        f"a sample of shape {shape} may be {shape[0]} matrices or one 3-D histogram; "
        "pass ndim=2 or ndim=3"
    )
