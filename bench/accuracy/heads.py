"""The classifier's own metric and kernel, for any vectors and without its calibration."""

from collections.abc import Sequence

import numpy as np

from texgeo.descriptors.augmentation import Copy
from texgeo.descriptors.recipes import Columns
from texgeo.estimators.classifier.head import fit_model
from texgeo.estimators.classifier.training import TrainingSet
from texgeo.learning import metric
from texgeo.learning.kernel_ridge import Settings, class_scores, fit_kernel_ridge


def predict_weighted(
    views: np.ndarray,
    classes: np.ndarray,
    new: np.ndarray,
    columns: Columns,
    copies: Sequence[Copy] = (),
    allowed: np.ndarray | None = None,
) -> np.ndarray:
    """Fit to ``(images, 1 + copies, columns)`` values, and return the classes of ``new`` rows."""
    images = np.arange(len(views))
    rows, copied = images * views.shape[1], np.ones(len(views), bool)
    vectors = views.reshape(-1, views.shape[2])
    training = TrainingSet(vectors, list(copies), columns, rows, copied, classes, images)
    kept, model = fit_model(training, np.arange(views.shape[2]) if allowed is None else allowed)
    return class_scores(model, new[:, kept]).argmax(axis=1)


def predict_unweighted(vectors: np.ndarray, classes: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The same with all columns and no Fisher weights, which may suit a network better."""
    rows = np.arange(len(vectors))
    whitening = metric.whitening(metric.mean_scatter(metric.residuals(vectors, rows, classes)), 0.4)
    ridges, settings = np.full(len(rows), 0.01), Settings(sharpness=2, landmarks=4096)
    model = fit_kernel_ridge(vectors, rows, classes, ridges, whitening, settings)
    return class_scores(model, new).argmax(axis=1)
