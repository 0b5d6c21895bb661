"""Kernel ridge regression on class indicators, under a metric learned from the classes.

Vectors are whitened by their shrunk covariance within groups, as in a linear discriminant, and
compared by exp(−distance). The metric discounts what varies inside a class; the kernel lets a
class have several looks.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypedDict

import numpy as np
from scipy import linalg, sparse
from threadpoolctl import ThreadpoolController

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.learning.folds import rank_in_class

_BLOCK = 1024


class Settings(NamedTuple):
    shrinkage: float
    """The weight of the covariance's diagonal."""
    sharpness: float
    """The root mean square distance between two training vectors, after whitening."""
    landmarks: int
    """The most training vectors that the model keeps."""


class KernelRidge(TypedDict):
    centre: Array
    whitening: Array
    landmarks: Array
    """Whitened, one a column."""
    weights: Array
    """``(landmarks, classes)``."""


def blocks(count: int) -> Iterator[slice]:
    return (slice(first, first + _BLOCK) for first in range(0, count, _BLOCK))


def mean_scatter(differences: Iterable[Array]) -> Array:
    """Return the mean of d dᵀ over the rows d of all blocks, after shortening wild ones."""
    total, count = np.zeros(()), 0
    for block in differences:
        lengths = np.linalg.norm(block, axis=1, keepdims=True)
        shortened = block * (_tame(lengths) / np.maximum(lengths, 1e-20))
        total, count = total + _core.multiply(shortened.T, shortened), count + len(block)
    return total / count


def residuals(vectors: Array, rows: Array, groups: Array) -> Iterator[Array]:
    """Yield, in blocks, each of ``vectors[rows]`` less the mean of its group."""
    _, groups, counts = np.unique(groups, return_inverse=True, return_counts=True)
    shares = (1 / counts[groups]).astype(np.float32)
    averaging = sparse.csc_array((shares, (groups, np.arange(len(rows)))))
    means = np.zeros((len(counts), vectors.shape[1]), np.float32)
    for part in blocks(len(rows)):
        means += averaging[:, part] @ vectors[rows[part]]
    return (vectors[rows[part]] - means[groups[part]] for part in blocks(len(rows)))


def fit_kernel_ridge(
    vectors: Array, rows: Array, classes: Array, ridges: Array, within: Array, settings: Settings
) -> KernelRidge:
    """Fit to ``vectors[rows]``, given the class number and the noise variance of each.

    ``within`` is the scatter to whiten by, at any scale.
    """
    chosen = evenly_by_class(classes, settings.landmarks)
    landmarks = vectors[rows[chosen]]
    centre = landmarks.mean(axis=0)
    whitening = _whitening(within, settings.shrinkage)
    shuffled = np.random.RandomState(0).permutation(len(landmarks))  # a stream that never changes
    steps = np.diff(landmarks[shuffled], axis=0, append=[centre])
    spread = np.sqrt(np.mean(_tame(np.linalg.norm(_core.multiply(steps, whitening), axis=1)) ** 2))
    whitening *= settings.sharpness / spread if spread > 0 else 1
    landmarks = _core.multiply(landmarks - centre, whitening)
    count = classes.max() + 1
    model = KernelRidge(
        centre=centre, whitening=whitening, landmarks=landmarks.T.copy(), weights=np.empty(0)
    )
    system = _core.laplace_kernel(landmarks, model["landmarks"])
    targets = np.eye(count, dtype=np.float32)
    if len(chosen) == len(rows):
        system[np.diag_indices_from(system)] += ridges[chosen]
        right = targets[classes[chosen]]
    else:
        # Nyström's method: least squares over all rows, with the kernel's norm as the penalty.
        system, right = system.astype(np.float64), np.zeros((len(chosen), count))
        for part in blocks(len(rows)):
            trust = ridges[part, None].astype(np.float32) ** -0.5
            kernel = _kernel(model, vectors[rows[part]]) * trust
            with _blas().limit(limits=1):
                system += kernel.T @ kernel
                right += kernel.T @ (targets[classes[part]] * trust)
        system[np.diag_indices_from(system)] += 2e-5 * system.diagonal().max()
    with _blas().limit(limits=1):
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        model["weights"] = np.ascontiguousarray(linalg.cho_solve(factor, right), np.float32)
    return model


def class_scores(model: KernelRidge, vectors: Array) -> Array:
    """Return scores, near 1 for a class at its training vectors, and near 0 far from them."""
    scores = np.empty((len(vectors), model["weights"].shape[1]), np.float32)
    for part in blocks(len(vectors)):
        scores[part] = _core.multiply(_kernel(model, vectors[part]), model["weights"])
    return scores


def evenly_by_class(classes: Array, count: int) -> Array:
    """Return the places of at most ``count`` items, shared equally among the classes."""
    # Any start of the golden-ratio sequence covers a class evenly.
    order = np.argsort(rank_in_class(classes) * 0.6180339887 % 1, kind="stable")
    return np.sort(order[np.argsort(rank_in_class(classes[order]), kind="stable")[:count]])


def _tame(lengths: Array) -> Array:
    """Cap lengths, so that one blank image among textures does not set the metric."""
    positive = lengths[lengths > 0]
    return np.minimum(lengths, 3 * np.median(positive)) if positive.size else lengths


def _kernel(model: KernelRidge, vectors: Array) -> Array:
    whitened = _core.multiply(vectors - model["centre"], model["whitening"])
    return _core.laplace_kernel(whitened, model["landmarks"])


def _whitening(within: Array, shrinkage: float) -> Array:
    variances = within.diagonal()
    # A value that happens not to vary in training must not outweigh all the others.
    varying = variances[variances > 1e-9 * variances.max()]
    floor = 0.02 * np.median(varying) if variances.max() > 1e-8 else 1
    covariance = (1 - shrinkage) * within + np.diag(shrinkage * variances + floor)
    with _blas().limit(limits=1):
        inverse, _ = linalg.lapack.dtrtri(linalg.cholesky(covariance, check_finite=False))
    return np.ascontiguousarray(inverse, np.float32)


@cache
def _blas() -> ThreadpoolController:
    """BLAS stays on one thread, where it neither fights the core's pool nor varies its sums."""
    return ThreadpoolController().select(user_api="blas")
