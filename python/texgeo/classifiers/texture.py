"""The default classifier."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from texgeo.arrays.images import Array, Images
from texgeo.classifiers.labels import encode_labels
from texgeo.classifiers.texture_head import Training, decide, fit_head
from texgeo.classifiers.texture_records import (
    are_records,
    describe_stream,
    read_images,
    record_type,
)
from texgeo.classifiers.texture_training import check_class_count, gather
from texgeo.transformers.copies import Warp, plan_copies
from texgeo.transformers.descriptors import GREY_SIZE


class TextureClassifier(ClassifierMixin, BaseEstimator):
    """Labels images of any size from 8×8 and of any type, with nothing to tune.

    Gain and offset of the pixel values do not change its answer. Every method takes a sequence of
    images, an iterator of them, which is read a few at a time, or what `describe` returns.
    ``mask`` is true at the pixels to use.

    Parameters
    ----------
    invariances
        Any of ``"scale"``, ``"rotation"`` and ``"mirror"``: the changes that must not change a
        label. They are learned from transformed copies, and add nothing to describing an image.

    Attributes
    ----------
    classes_
        The sorted labels.
    grey_, colour_
        The decision for grey images, and that for colour images. The second is None unless most
        training images of each class had colour.
    """

    def __init__(self, invariances: Sequence[str] = ("scale",)) -> None:
        self.invariances = invariances

    def fit(self, X: Images, y: Iterable[Any], mask: Any = None) -> Self:
        """Learn from one or more images of each class. ``y`` may be an iterator too."""
        warps = plan_copies(self.invariances)
        if not isinstance(y, Iterator):
            y = np.atleast_1d(np.asarray(y))
            check_class_count(len(encode_labels(y, len(y))[0]))  # before the long work
            y = y.ravel()
        vectors, views, labels = gather(X, y, mask, warps)
        names, numbers = encode_labels(labels if isinstance(y, Iterator) else y, len(labels))
        images = np.flatnonzero(views == 0)
        training = Training(vectors, views, numbers[np.cumsum(views == 0) - 1], warps)
        coloured = ~np.isnan(vectors[:, -1])
        shares = np.bincount(numbers, coloured[images]) / np.bincount(numbers)
        grey = fit_head(training._replace(vectors=vectors[:, :GREY_SIZE]), np.arange(len(views)))
        colour = fit_head(training, np.flatnonzero(coloured)) if shares.min() >= 0.5 else None
        self.classes_, self.grey_, self.colour_ = names, grey, colour
        return self

    def predict(self, X: Images, mask: Any = None) -> Any:
        """Return the likeliest label of each image."""
        numbers = self._decide(X, mask, lambda probabilities, _: probabilities.argmax(axis=1))
        return self.classes_[numbers]

    def predict_proba(self, X: Images, mask: Any = None) -> Array:
        """Return probabilities, in the order of `classes_`, calibrated on held-out images."""
        return self._decide(X, mask, lambda probabilities, _: probabilities)

    def novelty(self, X: Images, mask: Any = None) -> Array:
        """Return, from 0 to 1, the share of held-out training images that fit a class better.

        Above 0.95, treat a texture as unknown; about one known image in 20 scores that high.
        """
        return self._decide(X, mask, lambda _, novelty: novelty)

    def describe(self, X: Images, mask: Any = None, *, training: bool = False) -> Array:
        """Return one record an image, to pass in its place when it is used more than once.

        Records depend on no fit. `fit` needs those made with ``training=True``, which hold the
        copies for the invariances.
        """
        warps = plan_copies(self.invariances) if training else [Warp()]
        parts, single = _records(X, mask, warps)
        records = np.concatenate(list(parts))
        return records[0] if single else records

    def _decide(self, X: Images, mask: Any, select: Callable[[Array, Array], Array]) -> Array:
        check_is_fitted(self)
        parts, single = _records(X, mask, [Warp()])
        results = np.concatenate([select(*self._decide_records(records)) for records in parts])
        return results[0] if single else results

    def _decide_records(self, records: Array) -> tuple[Array, Array]:
        vectors = np.concatenate([records["grey"][:, 0], records["colour"]], axis=1)
        coloured = ~np.isnan(vectors[:, -1]) & (self.colour_ is not None)
        probabilities, novelty = (
            np.empty((len(records), len(self.classes_))),
            np.empty(len(records)),
        )
        for head, rows in ((self.grey_, ~coloured), (self.colour_, coloured)):
            if head is not None and rows.any():
                size = len(head["model"]["centre"])
                probabilities[rows], novelty[rows] = decide(head, vectors[rows, :size])
        return probabilities, novelty

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags


def _records(X: Any, mask: Any, warps: list[Warp]) -> tuple[Iterable[Array], bool]:
    """Return the records of ``X`` in one or more parts, and whether ``X`` has no batch axis."""
    if are_records(X):
        return [np.atleast_1d(X)], np.ndim(X) == 0
    images = read_images(X, mask)
    first = list(islice(images, 1))
    if not first:
        return [np.empty(0, record_type(len(warps)))], False
    return describe_stream(chain(first, images), warps), first[0].single
