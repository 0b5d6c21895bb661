"""Cuts a stream of images into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

_CHUNK_BYTES = 2**24
_CHUNK_IMAGES = 512


def chunks(items: Iterable[T], image: Callable[[T], Any]) -> Iterator[list[T]]:
    """Gather ``items`` into lists whose images are enough for all threads, yet bounded."""
    chunk: list[T] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += getattr(image(item), "nbytes", 0)
        if size >= _CHUNK_BYTES or len(chunk) == _CHUNK_IMAGES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
