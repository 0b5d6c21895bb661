"""What the classifiers share in reading labels."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets

from texgeo.arrays.images import Array


def encode_labels(y: ArrayLike, count: int) -> tuple[Array, Array]:
    """Return the sorted classes, and the number of the class of each of ``count`` samples."""
    labels = np.asarray(y)
    if labels.shape not in ((count,), (count, 1)) or count == 0:
        raise ValueError(f"y has shape {labels.shape} for {count} samples; give one label each")
    if labels.dtype.kind not in "iubUS":
        check_classification_targets(labels[:1] if labels.dtype == object else labels)
    return np.unique(labels.ravel(), return_inverse=True)
