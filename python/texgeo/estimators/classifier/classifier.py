"""The default classifier."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from texgeo.descriptors.augmentation import Warp, plan_copies
from texgeo.descriptors.recipes import GREY_SIZE
from texgeo.estimators.classifier.head import Head, Training, decide, fit_head
from texgeo.estimators.classifier.records import (
    are_records,
    describe_stream,
    read_images,
    record_type,
)
from texgeo.estimators.classifier.training import check_class_count, gather
from texgeo.images.batches import Array, Images
from texgeo.learning.capabilities import Classification, DescribesImages, ScoresNovelty
from texgeo.learning.class_labels import as_class_labels, encode_labels


class TextureClassifier(DescribesImages, ScoresNovelty, ClassifierMixin, BaseEstimator):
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
    colour_shares_
        About what share of each class's training images had colour.
    grey_, colour_
        The decision from grey values, and that among the classes that mostly had colour, if any.
    """

    classes_: Array
    colour_shares_: Array
    grey_: Head
    colour_: Head | None

    def __init__(self, invariances: Sequence[str] = ("scale",)) -> None:
        self.invariances = invariances

    def fit(
        self, X: Images, y: Iterable[Any], mask: Any = None, groups: Iterable[Any] | None = None
    ) -> Self:
        """Learn from one or more images of each class.

        ``y`` and ``groups`` may be iterators too. Calibration holds the images of a group out
        together.
        """
        warps = plan_copies(self.invariances)
        if not isinstance(y, Iterator):
            y = as_class_labels(y)
            check_class_count(len(np.unique(y)))  # before the long work
        vectors, views, labels = gather(X, y, mask, warps)
        names, numbers = encode_labels(labels, len(labels))
        classes = numbers[np.cumsum(views == 0) - 1]
        members = np.arange(len(labels)) if groups is None else np.array(list(groups))
        members = members[np.cumsum(views == 0) - 1]
        grey = fit_head(
            Training(vectors[:, :GREY_SIZE], views, classes, members, warps), np.arange(len(views))
        )

        coloured = ~np.isnan(vectors[:, -1])
        counts = np.bincount(numbers, coloured[views == 0])
        shares = (counts + 0.5) / (np.bincount(numbers) + 1)
        if coloured.all() or not coloured.any():
            shares[:] = coloured[0]
        colour = None
        if (known := shares >= 0.5).any():
            training = Training(vectors, views, (np.cumsum(known) - 1)[classes], members, warps)
            colour = fit_head(training, np.flatnonzero(coloured & known[classes]))
        self.classes_, self.colour_shares_, self.grey_, self.colour_ = names, shares, grey, colour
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

    def classify(self, X: Images, mask: Any = None) -> Classification:
        """Return the labels, probabilities and novelty of the images, from one pass."""
        both = self._decide(X, mask, lambda *columns: np.column_stack(columns))
        probabilities, novelty = both[..., :-1], both[..., -1]
        return Classification(self.classes_[probabilities.argmax(axis=-1)], probabilities, novelty)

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
        grey, colour = records["grey"][:, 0], records["colour"]
        shares, known = self.colour_shares_, self.colour_shares_ >= 0.5
        coloured = ~np.isnan(colour[:, 0])
        probabilities = np.full((len(records), len(known)), 1 / len(known))
        novelty = np.empty(len(records))
        if (rows := ~(coloured & known.all())).any():
            # Where training images were mixed, having colour or not breaks near ties. It counts
            # half, since it may only reflect how the files were saved.
            odds = np.where(coloured[rows, None], shares, 1 - shares) + 1e-9
            probabilities[rows], novelty[rows] = decide(self.grey_, grey[rows], np.log(odds) / 2)
        if self.colour_ is not None and coloured.any():
            # Colour divides what grey values gave to the classes whose colours are known.
            among, strange = decide(self.colour_, np.hstack([grey, colour])[coloured])
            cells = np.ix_(coloured, known)
            total = probabilities[cells].sum(axis=1)
            probabilities[cells] = total[:, None] * among
            novelty[coloured] = np.where(total > 0.5, strange, novelty[coloured])
        return probabilities, novelty

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags


def _records(X: Any, mask: Any, warps: list[Warp]) -> tuple[Iterable[Array], bool]:
    """Return the records of ``X`` in one or more parts, and whether ``X`` has no batch axis."""
    if are_records(X, mask):
        return [np.atleast_1d(X)], np.ndim(X) == 0
    images = read_images(X, mask)
    first = list(islice(images, 1))
    if not first:
        return [np.empty(0, record_type(len(warps)))], False
    return describe_stream(chain(first, images), warps), first[0].single
