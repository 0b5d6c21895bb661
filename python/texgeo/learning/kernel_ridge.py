"""Kernel ridge regression on class indicators.

Vectors are whitened, as in a linear discriminant, and compared by exp(−distance). The metric
discounts what varies inside a class; the kernel lets a class have several appearances.
"""

from typing import Annotated, NamedTuple, TypedDict

import numpy as np
from scipy import sparse

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.images.tasks import side_by_side
from texgeo.learning.algebra import Cholesky, add_gram, blocks
from texgeo.learning.folds import rank_in_class
from texgeo.learning.metric import Vectors, capped
from texgeo.runtime.state import Axes


class Settings(NamedTuple):
    sharpness: float
    """The root mean square distance between two training vectors, after whitening."""
    landmarks: int
    """The most training vectors that the model keeps."""


class KernelRidge(TypedDict):
    centre: Annotated[Array, Axes("columns", kinds="f")]
    whitening: Annotated[Array, Axes("columns", "columns", kinds="f")]
    landmarks: Annotated[Array, Axes("columns", "landmarks", kinds="f")]
    """Whitened."""
    weights: Annotated[Array, Axes("landmarks", "classes", kinds="f")]


def fit_kernel_ridge(
    vectors: Vectors,
    rows: Array,
    classes: Array,
    ridges: Array,
    whitening: Array,
    settings: Settings,
) -> KernelRidge:
    """Fit to ``vectors[rows]``, given the class number and the noise variance of each.

    ``whitening`` may have any scale.
    """
    chosen = evenly_by_class(classes, settings.landmarks)
    landmarks = vectors[rows[chosen]]
    centre = landmarks.mean(axis=0)
    landmarks = _core.multiply(landmarks - centre, whitening)
    scale = np.float32(settings.sharpness / (_typical_distance(landmarks) or settings.sharpness))
    landmarks *= scale
    model = KernelRidge(
        centre=centre,
        whitening=scale * whitening,
        landmarks=landmarks.T.copy(),
        weights=np.empty(0),
    )
    system = _core.laplace_kernel(landmarks, model["landmarks"])
    indicators = sparse.csr_array((np.ones(len(rows), np.float32), (np.arange(len(rows)), classes)))
    if len(chosen) == len(rows):
        system[np.diag_indices_from(system)] += ridges
        right = indicators.toarray()
    else:
        # Nyström's method: least squares over all rows, with the kernel's norm as the penalty.
        system = system.astype(float)
        right = np.zeros((indicators.shape[1], len(chosen)), np.float32)
        trust = ridges[:, None].astype(np.float32) ** -0.5
        for part in blocks(len(rows), 2048):
            kernel = _weighted_kernel(model, vectors, rows[part], trust[part])
            add_gram(system, kernel)
            present = np.unique(classes[part])
            right[present] += indicators[part][:, present].multiply(trust[part]).T @ kernel
        system[np.diag_indices_from(system)] += 2e-5 * system.diagonal().max()
        right = right.T
    model["weights"] = Cholesky(system).solve(right)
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


def _typical_distance(centred: Array) -> float:
    order = np.random.RandomState(0).permutation(len(centred))  # a stream that never changes
    steps = np.diff(centred[order], axis=0, append=np.zeros_like(centred[:1]))
    return float(np.sqrt(np.mean(capped(np.linalg.norm(steps, axis=1)) ** 2)))


def _weighted_kernel(model: KernelRidge, vectors: Vectors, rows: Array, weights: Array) -> Array:
    kernel = np.empty((len(rows), model["landmarks"].shape[1]), np.float32)

    def fill(part: slice) -> None:
        np.multiply(_kernel(model, vectors[rows[part]]), weights[part], out=kernel[part])

    list(side_by_side(fill, blocks(len(rows), 192)))
    return kernel


def _kernel(model: KernelRidge, vectors: Array) -> Array:
    whitened = _core.multiply(vectors - model["centre"], model["whitening"])
    return _core.laplace_kernel(whitened, model["landmarks"])
