"""Records: described images, which stand in for the images in any call."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from texgeo.descriptors.augmentation import Copy
from texgeo.descriptors.checks import count_spectral_bands
from texgeo.descriptors.recipes import Recipe, columns_of, describe
from texgeo.images.batches import Array, Batch
from texgeo.images.streams import chunks, joined

_FIELDS = ("vectors", "spectral_bands")


@cache
def record_type(recipe: Recipe, copies: int) -> np.dtype[Any]:
    """Hold the vectors of an image and its copies, and its number of bands if it is spectral."""
    shape = (1 + copies, len(columns_of(recipe).parts))
    return np.dtype([("vectors", np.float32, shape), ("spectral_bands", np.int32)])


def are_records(X: Any, mask: Any, recipe: Recipe) -> bool:
    """Tell records from images, and refuse those of another recipe."""
    if not isinstance(X, np.ndarray | np.void) or X.dtype.names is None:
        return False
    if X.dtype.names != _FIELDS or len(X.dtype["vectors"].shape) != 2:
        raise ValueError(f"X has type {X.dtype}; give images, or what describe() returns")
    if X.dtype != record_type(recipe, X.dtype["vectors"].shape[0] - 1):
        raise ValueError("X was described by another recipe than this call needs; give the images")
    if mask is not None:
        raise ValueError("X is described already; give the mask to describe()")
    return True


def describe_images(images: Sequence[Batch], recipe: Recipe, copies: Sequence[Copy]) -> Array:
    """Return one record for each batch of one image."""
    records = np.empty(len(images), record_type(recipe, len(copies)))
    records["vectors"] = describe(joined(images), recipe, copies)
    records["spectral_bands"] = count_spectral_bands(images)
    return records


def describe_stream(
    images: Iterable[Batch], recipe: Recipe, copies: Sequence[Copy]
) -> Iterator[Array]:
    """Yield the records of a few images at a time."""
    for chunk in chunks(images, lambda image: image.stacks[0]):
        yield describe_images(chunk, recipe, copies)
