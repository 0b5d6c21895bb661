"""What the classifiers share in reading labels."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from texgeo.images.batches import Array


def as_class_labels(y: Any) -> Array:
    """Return ``y`` as a row of texts or of whole numbers, with none missing."""
    if hasattr(y, "__array__") and not np.ma.is_masked(y) and np.asarray(y).dtype.kind in "iubUS":
        labels = np.asarray(y)
    else:
        items = y.tolist() if hasattr(y, "tolist") else y
        if isinstance(items, Iterable) and not isinstance(items, str):
            items = list(items)
        labels = _from_objects(np.asarray(items, object))
    if labels.ndim == 0 or labels.size != len(labels):
        raise ValueError(f"y has shape {labels.shape}; give one label each")
    return labels.ravel()


def encode_labels(y: Any, count: int) -> tuple[Array, Array]:
    """Return the sorted classes, and the number of the class of each of ``count`` samples."""
    labels = as_class_labels(y)
    if len(labels) != count or count == 0:
        raise ValueError(f"y has shape {labels.shape} for {count} samples; give one label each")
    return np.unique(labels, return_inverse=True)


def _from_objects(objects: Array) -> Array:
    # NumPy would turn NaN or 1 among texts into the classes "nan" and "1".
    items = objects.ravel().tolist()
    for place, label in enumerate(items):
        if not isinstance(label, str | bytes | Real | np.bool) or label != label:
            raise ValueError(f"label {place} is {label!r}; give a text or a whole number")
        if isinstance(label, float | np.floating) and not label.is_integer():
            raise ValueError(f"label {place} is {label!r}; give classes, not continuous values")
    if len({isinstance(label, str | bytes) for label in items}) > 1:
        raise ValueError("y mixes texts and numbers; give labels of one kind")
    return np.array(items).reshape(objects.shape)
