"""A decision on vectors: the metric, the kernel ridge regression and its calibration."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, NamedTuple, TypedDict

import numpy as np
from scipy import special

from texgeo.estimators.classifier.training import TrainingSet
from texgeo.images.batches import Array
from texgeo.images.tasks import side_by_side
from texgeo.learning import calibration, metric
from texgeo.learning.folds import assign_folds
from texgeo.learning.kernel_ridge import (
    KernelRidge,
    Settings,
    class_scores,
    evenly_by_class,
    fit_kernel_ridge,
)
from texgeo.runtime.blas import one_blas_thread
from texgeo.runtime.state import Axes

_SETTINGS = Settings(sharpness=2, landmarks=4096)
# A fit to more points than that reads each against every pair of landmarks, so it keeps fewer.
_NYSTROM_SETTINGS = _SETTINGS._replace(landmarks=3072)
_COLUMNS = 704
_SHRINKAGE = 0.5
_COPY_WEIGHT = 0.3  # in the metric, of the differences between images and their copies
# The noise variances of training points. A zoomed copy is trusted least: it may resemble a class
# that differs only in its grain.
_IMAGE_RIDGE, _COPY_RIDGE, _ZOOMED_RIDGE = 0.01, 0.3, 1
_KNEE = 0.2
_FOLDS = 5
# Folds stop at this many held-out images if each class has a few, and else at the second number.
_ENOUGH_HELD_OUT, _ENOUGH_OF_A_CLASS, _AMPLE_HELD_OUT = 250, 3, 1000
_SMALL_FIT = 4096  # rows, up to which a fit leaves most threads idle


class Head(TypedDict):
    columns: Annotated[Array, Axes("columns", kinds="i")]
    """The columns of the recipe that the model reads."""
    model: KernelRidge
    temperature: float
    knee: float
    """Logits are the temperature times the scores, which are compressed beyond the knee."""
    margins: Annotated[Array, Axes("quantiles", kinds="f")]
    """Evenly spaced quantiles of the margins of held-out training images."""


class _Rows(NamedTuple):
    """The images and their copies, with one value a row."""

    rows: Array
    views: Array
    """0 for an image, and from 1 for its copies."""
    classes: Array
    cropped: Array
    zoomed: Array


@one_blas_thread()
def fit_head(training: TrainingSet, allowed: Array) -> Head:
    """Fit to the ``allowed`` columns, and calibrate on images that other fits hold out."""
    held_out = list(_folds(training))
    subsets = [training, *(training.take(~held) for held in held_out)]
    is_small = len(_rows(training).rows) <= _SMALL_FIT

    def fit(subset: TrainingSet) -> tuple[Array, KernelRidge]:
        return fit_model(subset, allowed)

    (columns, model), *others = side_by_side(fit, iter(subsets)) if is_small else map(fit, subsets)
    held = _score(training, held_out, others)
    size_bias = calibration.learn_size_bias(held)
    scores = held.scores * calibration.gains(size_bias, held.sizes)
    model["weights"] *= calibration.gains(size_bias, np.bincount(training.classes))
    return Head(
        columns=columns,
        model=model,
        temperature=calibration.learn_temperature(
            calibration.compress(scores, _KNEE), held.classes
        ),
        knee=_KNEE,
        margins=calibration.learn_margins(scores, held),
    )


def decide(head: Head, vectors: Array, log_priors: Array | float = 0) -> tuple[Array, Array]:
    """Return the probabilities of the classes, and the novelty, of each vector."""
    scores = class_scores(head["model"], vectors.take(head["columns"], axis=1)).astype(np.float64)
    logits = head["temperature"] * calibration.compress(scores, head["knee"])
    probabilities = special.softmax(logits + log_priors, axis=1)
    return probabilities, calibration.novelty(scores, head["margins"])


def fit_model(training: TrainingSet, allowed: Array) -> tuple[Array, KernelRidge]:
    """Return the columns that were chosen, and the regression on them."""
    every = _rows(training)
    columns, target = _choose_columns(training, every, allowed)
    vectors = metric.Selection(training.vectors, columns)
    # Grey and colour columns are whitened apart. A chance correlation would otherwise let a change
    # of tint disturb the grey texture.
    is_colour = training.columns.is_colour[columns]
    within = _within(vectors, every) * (is_colour[:, None] == is_colour)
    whitening = metric.whitening(within, _SHRINKAGE, target)

    # Crops serve the metric alone: they show no new appearance of their class.
    copies = np.flatnonzero((every.views > 0) & ~every.cropped)
    copies = copies[evenly_by_class(every.classes[copies], _SETTINGS.landmarks)]
    points = np.union1d(np.flatnonzero(every.views == 0), copies)
    ridges = np.select([every.views == 0, every.zoomed], [_IMAGE_RIDGE, _ZOOMED_RIDGE], _COPY_RIDGE)
    settings = _SETTINGS if len(points) <= _SETTINGS.landmarks else _NYSTROM_SETTINGS
    return columns, fit_kernel_ridge(
        vectors, every.rows[points], every.classes[points], ridges[points], whitening, settings
    )


def _choose_columns(training: TrainingSet, every: _Rows, allowed: Array) -> tuple[Array, Array]:
    """Return the columns that best tell the classes apart, and the variance to give each."""
    vectors = metric.Selection(training.vectors, allowed)
    classes = training.classes.max() + 1
    within = _within(vectors, every, diagonal=True)
    means = metric.group_means(vectors, every.rows, every.classes)
    between = means.var(axis=0, dtype=float) * classes / max(classes - 1, 1)
    # What never varied in training, such as the share of hot pixels, is no evidence.
    useful = np.flatnonzero(within + between > 1e-9)
    if not len(useful):
        return allowed[:1], np.ones(1)
    within, between = within[useful], between[useful]
    parts = training.columns.parts[allowed[useful]]
    # Few images may agree by chance, so they cannot prove a column much steadier than that.
    within += metric.variance_floors(within, parts) + between / (1 + len(training.rows) - classes)
    weights = metric.fisher_weights(within, between, parts, classes)
    best = np.sort(np.argsort(-weights, kind="stable")[:_COLUMNS])
    return allowed[useful[best]], within[best] * weights[best].mean() / (2 * weights[best])


def _within(vectors: metric.Vectors, every: _Rows, diagonal: bool = False) -> Array:
    """Return the scatter within classes, plus that between images and their copies.

    A zoomed copy is not tied to its image, or the metric would be blind to the size of the grain.
    """
    kinds = every.classes * (every.views.max() + 1) + every.views
    residuals = metric.residuals(vectors, every.rows, kinds)
    tied = (every.views > 0) & ~every.zoomed
    steps = metric.differences(vectors, every.rows[tied], (every.rows - every.views)[tied])
    scatter = partial(metric.mean_scatter, diagonal=diagonal)
    return scatter(residuals) + _COPY_WEIGHT * scatter(steps)


def _rows(training: TrainingSet) -> _Rows:
    present = training.has_copies[:, None] | (np.arange(1 + len(training.copies)) == 0)
    images, views = np.nonzero(present)
    return _Rows(
        rows=training.rows[images] + views,
        views=views,
        classes=training.classes[images],
        cropped=np.array([False, *(copy.crop < 1 for copy in training.copies)])[views],
        zoomed=np.array([False, *(copy.zoom != 1 for copy in training.copies)])[views],
    )


def _folds(training: TrainingSet) -> Iterator[Array]:
    """Yield which images each fold holds out, until enough of them have been."""
    classes = training.classes
    folds = assign_folds(classes, training.groups, _FOLDS)
    for fold in np.unique(folds[folds >= 0]):
        yield folds == fold
        scored = (folds >= 0) & (folds <= fold)
        each_class = (
            np.bincount(classes, scored)[classes[folds > fold]] >= _ENOUGH_OF_A_CLASS
        ).all()
        if scored.sum() >= (_ENOUGH_HELD_OUT if each_class else _AMPLE_HELD_OUT):
            return


def _score(
    training: TrainingSet, held_out: list[Array], fits: list[tuple[Array, KernelRidge]]
) -> calibration.HeldOut:
    none = np.empty((0, training.classes.max() + 1))
    scores, classes, sizes = [none], [training.classes[:0]], [none]
    for held, (columns, model) in zip(held_out, fits, strict=True):
        # More would not sharpen the calibration, and their scores would fill memory.
        images = np.flatnonzero(held)[evenly_by_class(training.classes[held], _SETTINGS.landmarks)]
        vectors = metric.Selection(training.vectors, columns)[training.rows[images]]
        scores.append(class_scores(model, vectors))
        classes.append(training.classes[images])
        sizes.append(np.broadcast_to(np.bincount(training.classes[~held]), scores[-1].shape))
    return calibration.HeldOut(*map(np.concatenate, (scores, classes, sizes)))
