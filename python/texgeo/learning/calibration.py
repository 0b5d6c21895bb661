"""What the scores of held-out images say about the scores of new ones."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from texgeo.images.batches import Array

_QUANTILES = 199

# What holds where too few images can be held out.
_USUAL_SIZE_BIAS = 2
_USUAL_TEMPERATURE = 25
_USUAL_MARGINS = np.linspace(0.08, 0.5, 19)


class HeldOut(NamedTuple):
    """One row for each image that a model was not fitted to."""

    scores: Array
    classes: Array
    sizes: Array
    """The number of images of each class that this model was fitted to."""


def gains(size_bias: float, sizes: Array) -> Array:
    """Return the factors that put the scores of small classes on a par with the largest one's."""
    scarcity = sizes**-0.5
    return np.exp(size_bias * (scarcity - scarcity.min(axis=-1, keepdims=True)))


def learn_size_bias(held: HeldOut) -> float:
    """Return how fast the logarithm of a class's own score falls with 1/√size."""
    if len(held.classes) == 0:
        return _USUAL_SIZE_BIAS
    own = np.arange(len(held.classes)), held.classes
    counts = np.bincount(held.classes)[held.classes]
    weights = np.minimum(counts, 10) / counts
    scarcity, logs = held.sizes[own] ** -0.5, np.log(np.maximum(held.scores[own], 0.05))
    scarcity -= np.average(scarcity, weights=weights)
    # Least squares, drawn toward the usual value where the sizes differ little.
    prior = 0.1
    slope = (prior * _USUAL_SIZE_BIAS - weights @ (scarcity * logs)) / (
        prior + weights @ scarcity**2
    )
    return float(np.clip(slope, 0, 2 * _USUAL_SIZE_BIAS))


def compress(scores: Array, knee: float) -> Array:
    """Return knee · asinh(scores / knee), or the scores if the knee is infinite.

    A gap between two high scores says less than the same gap between two low ones.
    """
    return knee * np.arcsinh(scores / knee) if np.isfinite(knee) else scores


def learn_temperature(scores: Array, classes: Array) -> float:
    """Return the likeliest factor from scores to logits. A prior bounds it where none is wrong."""

    def cost(log_ratio: float) -> float:
        logits = _USUAL_TEMPERATURE * np.exp(log_ratio) * scores
        right = special.log_softmax(logits, axis=1)[np.arange(len(classes)), classes]
        return log_ratio**2 - right.sum()

    return _USUAL_TEMPERATURE * float(np.exp(optimize.minimize_scalar(cost, bounds=(-5, 5)).x))


def learn_margins(scores: Array, held: HeldOut) -> Array:
    """Return evenly spaced quantiles of the margins, in which each class has equal weight."""
    if len(scores) == 0:
        return _USUAL_MARGINS
    # Classes of like size are pooled. A few margins of small classes leave much room below them.
    sizes = held.sizes.max(axis=0)
    pools = np.floor(np.log(sizes.max() / sizes) / np.log(4))[held.classes]
    margins, grid = _margins(scores), np.linspace(0, 1, 4096)
    below = sum(
        len(np.unique(held.classes[pools == pool]))
        * _share_below(grid, np.sort(margins[pools == pool]))
        for pool in np.unique(pools)
    )
    shares = np.linspace(0, len(np.unique(held.classes)), _QUANTILES + 2)[1:-1]
    return np.interp(shares, below, grid)


def novelty(scores: Array, margins: Array) -> Array:
    """Return the share of ``margins`` that are wider than that of each row of ``scores``."""
    return 1 - _share_below(_margins(scores), margins)


def _share_below(values: Array, margins: Array) -> Array:
    knots = np.concatenate([[0], np.clip(margins, 1e-6, 1 - 1e-6), [1]])
    return np.interp(values, knots, np.linspace(0, 1, len(knots)))


def _margins(scores: Array) -> Array:
    """Return how far the best score stands above the mean of the others."""
    best = scores.max(axis=1)
    return best - (scores.sum(axis=1) - best) / max(scores.shape[1] - 1, 1)
