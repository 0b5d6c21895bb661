"""Probabilities for the intrinsic prior that say how often it is right.

Its posterior takes every parameter of a signature for independent evidence, and so is nearly always
0 or 1. Here a class has the odds (1 + gap / misfit)^−exponent, as under Student's law: the gap is
how much worse its criterion is than the best class's, and the misfit is that class's Σ J/(2σ²).
"""

import numpy as np
from scipy import optimize, special

from texgeo.images.batches import Array

USUAL_EXPONENT = 2.0
"""For a model that was not calibrated. Sets of real textures give 0.7 (hard) to 4 (easy)."""


def log_odds(scores: Array, offsets: Array) -> Array:
    """Return each class's log odds for the exponent 1, from scores of −(misfit + offset)."""
    best = scores.max(axis=-1, keepdims=True)
    misfits = -best - offsets[scores.argmax(axis=-1, keepdims=True)]
    return -np.log1p((best - scores) / np.maximum(misfits, 1e-9))


def learn_exponent(odds: Array, classes: Array) -> float:
    """Return the likeliest exponent for held-out `log_odds`. A prior bounds it if none is wrong."""

    def cost(log_ratio: float) -> float:
        logs = special.log_softmax(USUAL_EXPONENT * np.exp(log_ratio) * odds, axis=1)
        # One wrong label that is far from its class must not flatten all probabilities.
        return log_ratio**2 - np.logaddexp(logs[np.arange(len(classes)), classes], -12).sum()

    return USUAL_EXPONENT * float(np.exp(optimize.minimize_scalar(cost, bounds=(-5, 3)).x))
