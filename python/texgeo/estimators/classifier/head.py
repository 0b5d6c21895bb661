"""Learns from the vectors of training images and their copies, and calibrates the result."""

from typing import NamedTuple, TypedDict

import numpy as np
from scipy import special

from texgeo.descriptors.augmentation import Warp
from texgeo.images.batches import Array
from texgeo.learning import calibration
from texgeo.learning.folds import assign_folds
from texgeo.learning.kernel_ridge import (
    KernelRidge,
    Settings,
    blocks,
    class_scores,
    fit_kernel_ridge,
    mean_scatter,
    residuals,
)

_SETTINGS = Settings(shrinkage=0.4, sharpness=3, landmarks=4096)
# The noise variances of training points. A zoomed copy is trusted least: it may resemble a class
# that differs only in its grain.
_IMAGE_RIDGE, _COPY_RIDGE, _ZOOMED_RIDGE = 0.01, 0.3, 1
_TIE = 0.3  # the weight in the metric of the differences between images and their copies
_FOLDS = 5
_ENOUGH_HELD_OUT = 250
_ENOUGH_OF_A_CLASS = 3


class Training(NamedTuple):
    """One row for each image and for each of its copies, which follow it."""

    vectors: Array
    views: Array
    """The place of each row's warp in `warps`: 0 for the image itself."""
    classes: Array
    groups: Array
    warps: list[Warp]


class Head(TypedDict):
    model: KernelRidge
    temperature: float
    """The factor from scores to logits."""
    margins: Array
    """Evenly spaced quantiles of the margins of held-out training images."""


def fit_head(training: Training, rows: Array) -> Head:
    """Fit to the given rows, which hold every class."""
    held = _score_held_out(training, rows)
    handicap = calibration.learn_handicap(held)
    scores = held.scores * calibration.gains(handicap, held.sizes)
    model = _fit(training, rows)
    sizes = np.bincount(training.classes[rows[training.views[rows] == 0]])
    model["weights"] *= calibration.gains(handicap, sizes)
    return Head(
        model=model,
        temperature=calibration.learn_temperature(scores, held.classes),
        margins=calibration.learn_margins(scores, held),
    )


def decide(head: Head, vectors: Array, log_priors: Array | float = 0) -> tuple[Array, Array]:
    """Return the probabilities of the classes, and the novelty, of each vector."""
    scores = class_scores(head["model"], vectors).astype(np.float64)
    probabilities = special.softmax(head["temperature"] * scores + log_priors, axis=1)
    return probabilities, calibration.novelty(scores, head["margins"])


def _fit(training: Training, rows: Array) -> KernelRidge:
    vectors, views, classes = training.vectors, training.views[rows], training.classes[rows]
    # A zoomed copy is another look of its class. Any other copy should lie where its image does.
    tied = np.array([warp != Warp() and warp.zoom == 1 for warp in training.warps])
    copies = rows[tied[views]]
    images = copies - training.views[copies]
    within = mean_scatter(residuals(vectors, rows, classes * len(tied) + views))
    within += _TIE * mean_scatter(
        vectors[copies[p]] - vectors[images[p]] for p in blocks(len(copies))
    )
    # Crops serve the metric alone: they are no new look.
    whole = np.array([warp.corner == 0 for warp in training.warps])[views]
    ridges = np.array(
        [
            _IMAGE_RIDGE,
            *(_COPY_RIDGE if warp.zoom == 1 else _ZOOMED_RIDGE for warp in training.warps[1:]),
        ]
    )
    return fit_kernel_ridge(
        vectors, rows[whole], classes[whole], ridges[views[whole]], within, _SETTINGS
    )


def _score_held_out(training: Training, rows: Array) -> calibration.HeldOut:
    """Cross-validate, metric included, until enough images have scores."""
    is_image = training.views[rows] == 0
    images = rows[is_image]
    classes = training.classes[images]
    counts = np.bincount(classes)
    folds = assign_folds(classes, training.groups[images], _FOLDS)
    scores, sizes = np.empty((2, len(images), len(counts)), np.float32)
    scored = np.zeros(len(images), bool)
    for fold in range(folds.max() + 1):
        held = folds == fold
        model = _fit(training, rows[~held[np.cumsum(is_image) - 1]])
        scores[held] = class_scores(model, training.vectors[images[held]])
        sizes[held] = np.bincount(classes[~held])
        scored |= held
        waiting = classes[(folds >= 0) & ~scored]
        if (
            scored.sum() >= _ENOUGH_HELD_OUT
            and (np.bincount(classes, scored)[waiting] >= _ENOUGH_OF_A_CLASS).all()
        ):
            break
    return calibration.HeldOut(scores[scored].astype(np.float64), classes[scored], sizes[scored])
