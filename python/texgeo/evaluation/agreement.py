"""How well the labels of pixels agree with the truth."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from texgeo.images.batches import Array

MAX_LABELS = 1024


class Agreement:
    """Counts of pixels by their true and their given label, from `segment_raster`.

    Attributes
    ----------
    classes : (n,) array
        The labels that occur, in rising order.
    confusion : (n, n) array
        The pixels of each true class (rows) that went to each class.
    kappa : float
        Cohen's kappa, (observed − chance) / (1 − chance) agreement.
    iou : (n,) array
        Each class's intersection over union.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> agreement = texgeo.Agreement()
    >>> agreement.add(truth=np.array([1, 1, 2, 2]), labels=np.array([1, 2, 2, 2]))
    >>> agreement.confusion.tolist(), agreement.kappa, agreement.iou.round(2).tolist()
    ([[1, 1], [0, 2]], 0.5, [0.5, 0.67])
    """

    def __init__(self) -> None:
        self.pairs: Counter[tuple[int, int]] = Counter()

    def add(self, truth: Array, labels: Array) -> None:
        """Count more pixels, given their true and their given labels in arrays of one shape."""
        true, given = np.unique(truth), np.unique(labels)
        if len({*true.tolist(), *self.classes.tolist()}) > MAX_LABELS:
            raise ValueError(f"the truth has over {MAX_LABELS} labels; give classes, not objects")
        keys = np.searchsorted(true, truth) * len(given) + np.searchsorted(given, labels)
        counts = np.bincount(keys.ravel())
        for key in np.flatnonzero(counts).tolist():
            row, column = divmod(key, len(given))
            self.pairs[int(true[row]), int(given[column])] += int(counts[key])

    @property
    def classes(self) -> Array:
        return np.unique(np.array(list(self.pairs), np.int64))

    @property
    def confusion(self) -> Array:
        classes = self.classes
        counts = np.zeros((len(classes), len(classes)), np.int64)
        for pair, count in self.pairs.items():
            counts[tuple(np.searchsorted(classes, pair))] = count
        return counts

    @property
    def kappa(self) -> float:
        shares = self.confusion / max(self.pairs.total(), 1)
        chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return float((shares.trace() - chance) / (1 - chance)) if chance < 1 else np.nan

    @property
    def iou(self) -> Array:
        counts = self.confusion
        return counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1) - counts.diagonal())

    def rows(self, names: Mapping[int, str] | None = None) -> list[dict[str, Any]]:
        """Return a row for each true class, then one for all, with the mean IoU and kappa."""
        shown = [(names or {}).get(label, str(label)) for label in self.classes.tolist()]
        confusion, iou = self.confusion, self.iou

        def row(name: str, counts: Array, overlap: float, kappa: float | None) -> dict[str, Any]:
            scores = {"class": name, "pixels": int(counts.sum()), "iou": overlap, "kappa": kappa}
            return scores | {f"as {n}": c for n, c in zip(shown, counts.tolist(), strict=True)}

        classes = [row(*each, None) for each in zip(shown, confusion, iou.tolist(), strict=True)]
        return [*classes, row("(all)", confusion.sum(axis=0), float(iou.mean()), self.kappa)]
