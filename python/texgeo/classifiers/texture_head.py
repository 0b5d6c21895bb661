"""Learns from the vectors of training images and their copies, and calibrates the result."""

from typing import NamedTuple, TypedDict

import numpy as np
from scipy import optimize, special

from texgeo.arrays.images import Array
from texgeo.classifiers.kernel_ridge import (
    KernelRidge,
    Settings,
    blocks,
    class_scores,
    fit_kernel_ridge,
    mean_scatter,
    rank_in_class,
    residuals,
)
from texgeo.transformers.copies import Warp

_SETTINGS = Settings(shrinkage=0.4, sharpness=3, landmarks=4096)
# The noise variances of training points. A zoomed copy is trusted least: it may resemble a class
# that differs only in its grain.
_IMAGE_RIDGE, _COPY_RIDGE, _ZOOMED_RIDGE = 0.01, 0.3, 1
_TIE = 0.3  # the weight in the metric of the differences between images and their copies
_FOLDS = 5
_ENOUGH_HELD_OUT = 250
_MOST_MARGINS = 999

# What holds where too few images can be held out.
_USUAL_TEMPERATURE = 25
_USUAL_MARGINS = np.linspace(0.08, 0.5, 19)


class Training(NamedTuple):
    """One row for each image and for each of its copies, which follow it."""

    vectors: Array
    views: Array
    """The place of each row's warp in `warps`: 0 for the image itself."""
    classes: Array
    warps: list[Warp]


class Head(TypedDict):
    model: KernelRidge
    temperature: float
    """The factor from scores to logits."""
    margins: Array
    """Evenly spaced quantiles of the margins of held-out training images."""


def fit_head(training: Training, rows: Array) -> Head:
    """Fit to the given rows, which hold every class."""
    scores, classes = _score_held_out(training, rows)
    margins = np.sort(_margins(scores)) if len(scores) else _USUAL_MARGINS
    if len(margins) > _MOST_MARGINS:
        margins = np.quantile(margins, np.linspace(0, 1, _MOST_MARGINS + 2)[1:-1])
    return Head(
        model=_fit(training, rows), temperature=_temperature(scores, classes), margins=margins
    )


def decide(head: Head, vectors: Array) -> tuple[Array, Array]:
    """Return the probabilities of the classes, and the novelty, of each vector."""
    scores = class_scores(head["model"], vectors).astype(np.float64)
    known = np.concatenate([[0], np.clip(head["margins"], 1e-6, 1), [1]])
    novelty = np.interp(_margins(scores), known, np.linspace(1, 0, len(known)))
    return special.softmax(head["temperature"] * scores, axis=1), novelty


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


def _score_held_out(training: Training, rows: Array) -> tuple[Array, Array]:
    """Cross-validate, metric included, until enough images have scores."""
    is_image = training.views[rows] == 0
    images = rows[is_image]
    classes = training.classes[images]
    counts = np.bincount(classes)
    folds = np.where(counts[classes] > 1, (rank_in_class(classes) + classes) % _FOLDS, -1)
    scores = np.empty((len(images), len(counts)))
    scored = np.zeros(len(images), bool)
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        model = _fit(training, rows[~held[np.cumsum(is_image) - 1]])
        scores[held] = class_scores(model, training.vectors[images[held]])
        scored |= held
        if scored.sum() >= _ENOUGH_HELD_OUT:
            break
    return scores[scored], classes[scored]


def _margins(scores: Array) -> Array:
    """Return how far the best score stands above the mean of the others."""
    best = scores.max(axis=1)
    return best - (scores.sum(axis=1) - best) / max(scores.shape[1] - 1, 1)


def _temperature(scores: Array, classes: Array) -> float:
    """Return the likeliest temperature, under a log-normal prior that bounds it without errors."""

    def cost(log_ratio: float) -> float:
        logits = _USUAL_TEMPERATURE * np.exp(log_ratio) * scores
        right = special.log_softmax(logits, axis=1)[np.arange(len(classes)), classes]
        return log_ratio**2 - right.sum()

    return _USUAL_TEMPERATURE * float(np.exp(optimize.minimize_scalar(cost, bounds=(-5, 5)).x))
