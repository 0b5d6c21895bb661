"""The evidence of cells: kernel ridge regression on their texture."""

import numpy as np

from texgeo.estimators.segmenter.samples import Samples
from texgeo.images.batches import Array
from texgeo.learning.kernel_ridge import (
    KernelRidge,
    Settings,
    class_scores,
    fit_kernel_ridge,
)
from texgeo.learning.metric import mean_scatter, residuals, whitening

_LANDMARKS, _RIDGE = 640, 0.01
_AMPLE_CELLS, _SCARCITY_POWER = 300, 0.4


def fit_cell_model(cells: Samples, rows: Array, landmarks: int = _LANDMARKS) -> KernelRidge:
    """Fit kernel ridge regression to ``rows`` of the cells."""
    classes = cells.strokes.classes[rows]
    metric = whitening(mean_scatter(residuals(cells.vectors, rows, classes)), shrinkage=0.2)
    # The length of a stroke says nothing about how common its class is.
    counts = np.bincount(classes)
    ridges = _RIDGE * counts[classes] / counts.mean()
    settings = Settings(sharpness=1, landmarks=landmarks)
    model = fit_kernel_ridge(cells.vectors, rows, classes, ridges, metric, settings)
    # A short stroke shows little of its texture, whose other cells then score low.
    seen = np.minimum(counts, _AMPLE_CELLS)
    model["weights"] *= (seen.max() / seen) ** _SCARCITY_POWER
    return model


def score_cells(model: KernelRidge, vectors: Array) -> Array:
    """Return ``(..., classes)`` scores of ``(..., values)`` descriptors, and NaN for NaN."""
    known = ~np.isnan(vectors[..., 0])
    shape = (*known.shape, model["weights"].shape[1])
    if known.all():
        return class_scores(model, vectors.reshape(-1, vectors.shape[-1])).reshape(shape)
    scores = np.full(shape, np.nan, np.float32)
    scores[known] = class_scores(model, vectors[known])
    return scores
