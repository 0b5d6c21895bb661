"""The default classifier. This file shows its whole method, and calls the steps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from texgeo.descriptors.augmentation import Copy, plan_copies
from texgeo.descriptors.checks import check_pixels, common_bands, has_colour
from texgeo.descriptors.recipes import (
    DEFAULT_RECIPE,
    Recipe,
    columns_of,
    read_images,
    without_colour,
)
from texgeo.estimators.classifier.head import Head, decide, fit_head
from texgeo.estimators.classifier.records import (
    are_records,
    describe_stream,
    record_type,
)
from texgeo.estimators.classifier.training import gather
from texgeo.images.batches import Array, Images
from texgeo.learning.capabilities import Classification, DescribesImages, ScoresNovelty
from texgeo.runtime.state import Axes


class TextureClassifier(DescribesImages, ScoresNovelty, ClassifierMixin, BaseEstimator):
    """Labels images of any size from 8×8 and of any type, with nothing to tune.

    Each image becomes one vector, which gain and offset do not change. The training set weighs its
    columns by their Fisher ratio, and whitens them by their covariance within classes. A kernel
    ridge regression with the kernel exp(−distance) then scores the classes.

    Every method takes a sequence of images, each ``(h, w)`` or ``(h, w, bands)``, an iterator of
    them, which is read a few at a time, or what `describe` returns. ``mask`` is true at the pixels
    to use: one ``(h, w)`` array for all images, or one for each.

    Parameters
    ----------
    invariances : sequence of str
        Any of ``"scale"``, ``"rotation"`` and ``"mirror"``: changes that must not change a label,
        although the training images may not show them. They are learned from transformed copies.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The sorted labels.
    recipe_ : Recipe
        The parts and the clean-up of the vectors.
    spectral_bands_ : int
        The number of bands of the training images, or 0 if they were grey or RGB.
    colour_shares_ : ndarray of shape (classes,)
        About what share of each class's training images had colour.
    grey_, colour_ : dict
        The decision from grey values, and that among the classes that mostly had colour, if any.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(12, 32, 32))
    >>> labels = ["rows", "columns"] * 6
    >>> images = [x + np.roll(x, 1, axis=1 - i % 2) for i, x in enumerate(noise)]
    >>> model = texgeo.TextureClassifier().fit(images[:8], labels[:8])
    >>> model.predict(images[8:]).tolist()
    ['rows', 'columns', 'rows', 'columns']
    """

    classes_: Annotated[Array, Axes("classes")]
    recipe_: Recipe
    spectral_bands_: int
    colour_shares_: Annotated[Array, Axes("classes", kinds="f")]
    grey_: Head
    colour_: Head | None
    by_count_: bool = False
    """Set on a model of format 1, which reads channels by their count and takes any bands."""

    __metadata_request__fit: ClassVar = {"mask": True, "groups": False}
    __metadata_request__predict: ClassVar = {"mask": True}
    __metadata_request__predict_proba: ClassVar = {"mask": True}
    __metadata_request__score: ClassVar = {"mask": True}

    def __init__(self, invariances: Sequence[str] = ("scale",)) -> None:
        self.invariances = invariances

    def fit(
        self, X: Images, y: Iterable[Any], mask: Any = None, groups: Iterable[Any] | None = None
    ) -> Self:
        """Learn from one or more images of each class.

        Parameters
        ----------
        X : images
        y : iterable
            A text or a whole number for each image.
        mask : array or sequence of arrays, optional
        groups : iterable, optional
            For each image, its photograph, specimen or patient. Calibration holds out whole groups,
            so that related images do not make the model overconfident.

        Returns
        -------
        self
        """
        recipe, copies = DEFAULT_RECIPE, plan_copies(self.invariances)
        training, names, coloured, bands = gather(X, y, mask, groups, recipe, copies)
        is_colour = columns_of(recipe).is_colour

        # One decision reads grey values alone, so that grey and colour images can be mixed.
        grey = fit_head(training, np.flatnonzero(~is_colour))
        shares = _colour_shares(training.classes, coloured)
        known = coloured & (shares >= 0.5)[training.classes]
        colour = fit_head(training.take(known), np.arange(len(is_colour))) if known.any() else None

        self.classes_, self.recipe_, self.spectral_bands_ = names, recipe, bands
        self.colour_shares_, self.grey_, self.colour_ = shares, grey, colour
        self.by_count_ = False
        return self

    def predict(self, X: Images, mask: Any = None) -> Any:
        """Return the likeliest label of each image, as ``(n,)``."""
        numbers = self._decide(X, mask, lambda probabilities, _: probabilities.argmax(axis=1))
        return self.classes_[numbers]

    def predict_proba(self, X: Images, mask: Any = None) -> Array:
        """Return ``(n, classes)`` probabilities, calibrated on held-out training images."""
        return self._decide(X, mask, lambda probabilities, _: probabilities)

    def novelty(self, X: Images, mask: Any = None) -> Array:
        """Return, from 0 to 1, the share of held-out training images that fit a class better.

        Above 0.95, treat a texture as unknown; about one known image in 20 scores that high.
        """
        return self._decide(X, mask, lambda _, novelty: novelty)

    def classify(self, X: Images, mask: Any = None) -> Classification:
        """Return the ``labels``, ``probabilities`` and ``novelty`` of the images, from one pass."""
        both = self._decide(X, mask, lambda *columns: np.column_stack(columns))
        probabilities, novelty = both[..., :-1], both[..., -1]
        return Classification(self.classes_[probabilities.argmax(axis=-1)], probabilities, novelty)

    def score(self, X: Images, y: Any, sample_weight: Any = None, mask: Any = None) -> float:
        """Return the share of the images that get their label in ``y``."""
        return float(accuracy_score(y, self.predict(X, mask), sample_weight=sample_weight))

    def describe(self, X: Images, mask: Any = None, *, training: bool = False) -> Array:
        """Return one record an image, to pass in its place when it is used more than once.

        Records depend on the recipe, and on no training set. `fit` needs those made with
        ``training=True``, which hold the copies for the invariances.
        """
        model = self if "recipe_" in vars(self) and not training else None
        recipe = model.recipe_ if model else DEFAULT_RECIPE
        copies = plan_copies(self.invariances) if training else []
        parts, single = _records(model, X, mask, recipe, copies)
        records = np.concatenate(list(parts))
        return records[0] if single else records

    def _decide(self, X: Images, mask: Any, select: Callable[[Array, Array], Array]) -> Array:
        check_is_fitted(self)
        recipe = self.recipe_
        if not self.colour_shares_.any() and not are_records(X, mask, recipe):
            recipe = without_colour(recipe)
        parts, single = _records(self, X, mask, recipe, [])
        results: list[Array] = []
        for records in parts:
            vectors = records["vectors"][:, 0]
            coloured = has_colour(vectors, recipe)
            places = sum(map(len, results)) + np.arange(len(records))
            check_pixels(vectors, recipe, places)
            if self.colour_ is not None and not self.by_count_:
                # One band cannot stand in for a spectrum, as grey can for RGB.
                required = self.spectral_bands_ > 0 and (self.colour_shares_ == 1).all()
                bands = records["spectral_bands"]
                common_bands(bands, coloured | required, places, self.spectral_bands_)
            results.append(select(*self._decide_vectors(vectors, coloured)))
        return results[0][0] if single else np.concatenate(results)

    def _decide_vectors(self, vectors: Array, coloured: Array) -> tuple[Array, Array]:
        shares, known = self.colour_shares_, self.colour_shares_ >= 0.5
        probabilities = np.full((len(vectors), len(known)), 1 / len(known))
        novelty = np.empty(len(vectors))
        if (rows := ~(coloured & known.all())).any():
            # Where training images were mixed, having colour or not breaks near ties. It counts
            # half, since it may only reflect how the files were saved.
            odds = np.where(coloured[rows, None], shares, 1 - shares) + 1e-9
            probabilities[rows], novelty[rows] = decide(self.grey_, vectors[rows], np.log(odds) / 2)
        if self.colour_ is not None and coloured.any():
            # Colour divides what grey values gave to the classes whose colours are known.
            among, strange = decide(self.colour_, vectors[coloured])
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


def _colour_shares(classes: Array, coloured: Array) -> Array:
    """Estimate, for each class, the chance that an image has colour."""
    if coloured.all() or not coloured.any():
        return np.full(classes.max() + 1, float(coloured[0]))
    return (np.bincount(classes, coloured) + 0.5) / (np.bincount(classes) + 1)


def _records(
    model: TextureClassifier | None, X: Any, mask: Any, recipe: Recipe, copies: list[Copy]
) -> tuple[Iterable[Array], bool]:
    """Return the records of ``X`` in one or more parts, and whether ``X`` has no batch axis."""
    if are_records(X, mask, recipe):
        return [np.atleast_1d(X)], np.ndim(X) == 0
    images: Iterator[Any] = (
        read_images(X, mask, model.by_count_, model.spectral_bands_)
        if model
        else read_images(X, mask)
    )
    first = list(islice(images, 1))
    if not first:
        return [np.empty(0, record_type(recipe, len(copies)))], False
    return describe_stream(chain(first, images), recipe, copies), first[0].single
