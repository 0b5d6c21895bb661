"""What the functions that accept Dask arrays share. Dask is imported only by the user."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array

Result = TypeVar("Result")


def is_lazy(value: Any) -> bool:
    """Tell whether ``value`` is a Dask array."""
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(value, module.Array)


def run_serially(function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Call ``function`` with the core on this thread alone, as a task in another pool should."""
    previous = _core.set_serial(True)
    try:
        return function(*args, **kwargs)
    finally:
        _core.set_serial(previous)


def outline(images: Any) -> Array:
    """Return zeros of the shape and type of a Dask array, to check without computing it."""
    return np.broadcast_to(np.zeros((), images.dtype), images.shape)


def check_mask_shape(mask: Any, shape: Sequence[int]) -> None:
    if mask is not None and np.shape(mask) != tuple(shape):
        raise ValueError(f"mask has shape {np.shape(mask)}, but the image needs {tuple(shape)}")


def aligned(pixels: Any, mask: Any) -> list[Any]:
    """Return the pixels and any mask in matching chunks, each with whole channels."""
    import dask.array as da

    pixels = pixels.rechunk({pixels.ndim - 1: -1})
    if mask is None:
        return [pixels]
    mask = da.broadcast_to(da.ma.filled(da.asanyarray(mask), False), pixels.shape[:-1])
    return [pixels, mask.rechunk(pixels.chunks[:-1])[..., None]]
