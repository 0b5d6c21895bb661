"""What the functions that accept Dask arrays share. Dask is imported only by the user."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from texgeo import _core
from texgeo.images.bands import (
    Roles,
    declared_roles,
    ends_in_alpha,
    known_roles,
    undeclared_roles,
    with_roles,
)
from texgeo.images.batches import Array, Batch, as_image

Result = TypeVar("Result")


def is_lazy(value: Any) -> bool:
    """Tell whether ``value`` is a Dask array."""
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(value, module.Array)


def run_serially(function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Call ``function`` with the core on this thread alone, as a task in another pool should."""
    return run_on_threads(1, partial(function, *args, **kwargs))


def run_on_threads(count: int, function: Callable[[], Result]) -> Result:
    """Call ``function`` with the core on ``count`` threads at most."""
    previous = _core.limit_threads(count)
    try:
        return function()
    finally:
        _core.limit_threads(previous)


def outline(images: Any) -> Array:
    """Return zeros of the shape and type of a Dask array, to check without computing it."""
    zeros = np.broadcast_to(np.zeros((), images.dtype), images.shape)
    roles = declared_roles(images)
    return zeros if roles is None else with_roles(zeros, roles)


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


class Chunked:
    """One image or volume in a Dask array, with its axes, roles and mask settled for the whole."""

    def __init__(
        self, image: Any, mask: Any = None, *, volume: bool = False, by_count: bool = False
    ) -> None:
        from dask.delayed import delayed

        blank = as_image(outline(image), volume=volume, by_count=True)
        self.shape, self.volume = blank.shape, volume
        check_mask_shape(mask, self.shape)
        self._image, self._mask = image, mask
        self._roles: Any = known_roles(self._after())
        if by_count:
            self._roles = blank.roles
        elif self._roles is None:
            self._roles = delayed(undeclared_roles)(
                image.shape[-1], *_delayed_chunks(ends_in_alpha(image))
            )

    def each(self, function: Callable[[Batch], Any]) -> list[Any]:
        """Return, delayed, ``function`` of each chunk as a batch of one."""
        from dask.delayed import delayed

        arrays = aligned(self._after(self._roles), self._mask)
        task = delayed(partial(_run_chunk, self.volume), pure=True)
        return [
            task(*chunks, function=function, roles=self._roles)
            for chunks in zip(*map(_delayed_chunks, arrays), strict=True)
        ]

    def map(self, function: Any, dtype: Any, halo: int | Sequence[int], alignment: int) -> Any:
        """Return ``function``, which may be delayed, of overlapping chunks, as one Dask array."""
        import dask.array as da

        axes, dtype = len(self.shape), np.dtype(dtype)
        halos = [round_up(size, alignment) for size in np.broadcast_to(halo, axes).tolist()]
        chunks = [
            _fitting_chunks(sizes, margin, alignment)
            for sizes, margin in zip(self._image.chunks, halos, strict=False)
        ]
        depth = {axis: halos[axis] if len(chunks[axis]) > 1 else 0 for axis in range(axes)}
        arrays = aligned(self._after(self._roles, function).rechunk((*chunks, -1)), self._mask)
        padded = [da.overlap.overlap(array, depth, boundary="none") for array in arrays]
        mapped = da.map_blocks(
            partial(_run_chunk, self.volume),
            *padded,
            function=function,
            roles=self._roles,
            drop_axis=() if dtype.shape else axes,
            chunks=(*padded[0].chunks[:axes], *((size,) for size in dtype.shape)),
            meta=np.empty((0,) * (axes + dtype.ndim), dtype.base),
        )
        return da.overlap.trim_internal(mapped, depth, boundary="none")

    def _after(self, *values: Any) -> Any:
        """Return pixels that are read anew once ``values`` are known, not held until then."""
        from dask.base import is_dask_collection
        from dask.graph_manipulation import bind

        awaited = [value for value in values if is_dask_collection(value)]
        image = bind(self._image, awaited) if awaited else self._image
        return image if image.ndim > len(self.shape) else image[..., None]


def round_up(size: int, step: int) -> int:
    return -(-size // step) * step


def _fitting_chunks(sizes: tuple[int, ...], halo: int, alignment: int) -> tuple[int, ...]:
    """Return chunks near ``sizes`` that start on the alignment and are no smaller than the halo."""
    if min(sizes) >= max(halo, 1) and not any(size % alignment for size in sizes[:-1]):
        return sizes
    side = max(round_up(max(sizes), alignment), halo, 1)
    count, rest = divmod(sum(sizes), side)
    if rest < max(halo, 1) and count > 0:
        count, rest = count - 1, rest + side
    return (*[side] * count, rest)


def _delayed_chunks(array: Any) -> Any:
    # Unoptimised, since the slices in a graph that `bind` has copied still use the old keys.
    return array.to_delayed(optimize_graph=False).ravel()


def _run_chunk(
    volume: bool,
    pixels: Array,
    mask: Array | None = None,
    *,
    function: Callable[[Batch], Result],
    roles: Roles,
) -> Result:
    valid = None if mask is None else mask[..., 0]
    return run_serially(function, as_image(with_roles(pixels, roles), mask=valid, volume=volume))
