"""Cuts a stream of images into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from texgeo.images.batches import Array, Batch, Images, as_batch, as_image
from texgeo.images.errors import ImageError

T = TypeVar("T")

_CHUNK_BYTES = 2**24
_CHUNK_IMAGES = 512


def chunks(
    items: Iterable[T],
    image: Callable[[T], Any],
    most_bytes: int = _CHUNK_BYTES,
    most_images: int = _CHUNK_IMAGES,
) -> Iterator[list[T]]:
    """Gather ``items`` into lists whose images are enough for all threads, yet bounded."""
    chunk: list[T] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += getattr(image(item), "nbytes", 0)
        if size >= most_bytes or len(chunk) == most_images:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def one_by_one(
    images: Images, mask: Any = None, *, by_count: bool = False, bands: int = 1
) -> Iterator[Batch]:
    """Yield each image as a batch of its own. An iterator is read only as far as it is needed.

    The options are those of `as_batch`.
    """
    if isinstance(images, Iterator) and mask is None:
        for index, image in enumerate(images):
            try:
                batch = as_image(image, by_count=by_count)
            except ImageError as error:
                raise ImageError(index, error.reason) from None
            yield replace(batch, single=False)
        return
    mask = list(mask) if isinstance(mask, Iterator) else mask
    batch = as_batch(images, mask=mask, by_count=by_count, bands=bands)
    for stack, valid in zip(batch.stacks, batch.masks, strict=True):
        for i in range(len(stack)):
            own = valid if valid is None or valid.ndim == stack.ndim - 2 else valid[i]
            yield Batch([stack[i : i + 1]], [own], batch.volumes, batch.single)


def as_masked_array(image: Batch) -> Array:
    """Return a batch of one as ``(h, w, channels)``, masked if it has a mask."""
    pixels, valid = image.stacks[0][0], image.masks[0]
    if valid is None:
        return pixels
    return np.ma.masked_array(
        pixels, np.broadcast_to(~valid.reshape(*image.shape, 1), pixels.shape)
    )


def joined(batches: Sequence[Batch]) -> Batch:
    """Return one batch of the images of several."""
    stacks = [stack for batch in batches for stack in batch.stacks]
    masks = [mask for batch in batches for mask in batch.masks]
    return Batch(stacks, masks, any(batch.volumes for batch in batches))
