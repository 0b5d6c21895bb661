"""Streams of images to the records that the default classifier learns from and decides on."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from texgeo import _core
from texgeo.descriptors.augmentation import Warp, make_copies
from texgeo.descriptors.recipes import COLOUR_SIZE, GREY_SIZE, LEAST_SIDE, grey_descriptors
from texgeo.images.batches import Array, Batch, as_batch
from texgeo.images.streams import chunks, joined, one_by_one


@cache
def record_type(views: int) -> np.dtype[Any]:
    """Hold the vectors of an image and its copies, and its colour, which is NaN if it has none."""
    return np.dtype([("grey", np.float32, (views, GREY_SIZE)), ("colour", np.float32, COLOUR_SIZE)])


def are_records(X: Any, mask: Any) -> bool:
    """Tell what `describe_images` gave from images."""
    if not isinstance(X, np.ndarray | np.void) or X.dtype.names is None:
        return False
    if X.dtype.names != ("grey", "colour") or X.dtype != record_type(
        len(np.zeros((), X.dtype)["grey"])
    ):
        raise ValueError(f"X has type {X.dtype}; give images, or what describe() returns")
    if mask is not None:
        raise ValueError("X is described already; give the mask to describe()")
    return True


def read_images(X: Any, mask: Any) -> Iterator[Batch]:
    """Yield each image as a batch of its own."""
    for number, image in enumerate(one_by_one(X, mask)):
        rows, cols = image.stacks[0].shape[1:3]
        if min(rows, cols) < LEAST_SIDE:
            raise ValueError(
                f"image {number} is {rows}×{cols}; the least size is {LEAST_SIDE}×{LEAST_SIDE}"
            )
        yield image


def describe_images(images: list[Batch], warps: list[Warp]) -> Array:
    """Return one record an image. The first warp stands for the image itself."""
    images = list(images)
    for i, usable in _core.usable_pixels(joined(images)).items():
        given = images[i].masks[0]
        images[i] = Batch(
            images[i].stacks, [usable.view(bool) & (True if given is None else given)]
        )
    batch = joined(images)
    records = np.empty(len(images), record_type(len(warps)))
    records["grey"][:, 0] = grey_descriptors(batch)
    records["colour"] = _core.colour_descriptors(batch)
    if len(warps) > 1:
        copies = (copy for image in images for copy in make_copies(image, warps[1:]))
        vectors = [grey_descriptors(as_batch(chunk)) for chunk in chunks(copies, lambda copy: copy)]
        records["grey"][:, 1:] = np.concatenate(vectors).reshape(len(images), -1, GREY_SIZE)
    return records


def describe_stream(images: Iterable[Batch], warps: list[Warp]) -> Iterator[Array]:
    """Yield the records of a few images at a time."""
    return (
        describe_images(chunk, warps) for chunk in chunks(images, lambda image: image.stacks[0])
    )
