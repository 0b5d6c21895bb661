"""Areas under the ROC curve of pixels, from counts whose size does not grow with the images."""

import numpy as np
from sklearn.metrics import auc

from texgeo.images.batches import Array

# The leading bits of a positive float rise with it, in steps of at most a thousandth.
_DROPPED_BITS = 13
_RANGE = np.array([2.0**-4, 2.0**16], np.float32)
_FIRST_BIN, _LAST_BIN = (_RANGE.view(np.int32) >> _DROPPED_BITS).tolist()
_BINS = _LAST_BIN - _FIRST_BIN + 1


def count_pixels(anomalies: Array, defective: Array | bool) -> Array:
    """Return ``(2, bins)`` counts of a map's values at good and at defective pixels, NaN aside."""
    bits = np.clip(anomalies, *_RANGE, dtype=np.float32).view(np.int32)
    bins = (bits >> _DROPPED_BITS) - _FIRST_BIN + _BINS * defective
    return np.bincount(bins[~np.isnan(anomalies)], minlength=2 * _BINS).reshape(2, _BINS)


def pixel_auroc(counts: Array) -> float:
    """Return how often a defective pixel scores above a good one, or NaN if either kind lacks."""
    if not counts.any(axis=1).all():
        return np.nan
    return float(auc(*pixel_roc(counts)))


def pixel_roc(counts: Array) -> tuple[Array, Array]:
    """Return the shares of good and of defective pixels above each value, from the highest."""
    good, defective = np.pad(counts[:, ::-1], [(0, 0), (1, 0)]).cumsum(axis=1)
    return good / good[-1], defective / defective[-1]
