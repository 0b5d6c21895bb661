"""One range of grey values for an image, however it is cut up, or for many images."""

from collections.abc import Iterable
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from texgeo import _core
from texgeo.greylevel.quantization import usable_range
from texgeo.images.bands import Roles, declared_roles, with_roles
from texgeo.images.batches import Array, Batch, as_batch
from texgeo.images.lazy import Chunked, aligned, run_serially

Range: TypeAlias = tuple[float, float]
Extremes: TypeAlias = tuple[Array, int]
"""The least and greatest grey values of some pixels, rising, and the number of those pixels."""

FOUND_RANGES = ("robust", "image")
"""The values of ``value_range`` that are found from the whole image."""

_MERGED_AT_ONCE = 32


def is_found(value_range: Any) -> bool:
    return isinstance(value_range, str) and value_range in FOUND_RANGES


def extremes(images: Batch) -> Extremes:
    return _core.extremes(images)


def merged(parts: Iterable[Extremes]) -> Extremes:
    """Return the `extremes` of a whole from those of its parts, in any order."""
    return reduce(_core.merge_extremes, parts, (np.empty(0), 0))


def range_of(parts: Iterable[Extremes], rule: str = "robust") -> Range:
    """Return the range that one of `FOUND_RANGES` gives for the whole of these parts."""
    values, count = merged(parts)
    if rule == "image" and count:
        return usable_range(float(values[0]), float(values[-1]))
    return usable_range(*_core.range_of_extremes((values, count)))


def delayed_range(image: Chunked, rule: str) -> Any:
    """Return `range_of` a Dask array's chunks, as a delayed value."""
    from dask.delayed import delayed

    parts = image.each(extremes)
    while len(parts) > _MERGED_AT_ONCE:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [delayed(merged)(parts[start : start + _MERGED_AT_ONCE]) for start in starts]
    return delayed(range_of)(parts, rule)


def lazy_range(images: Any, blank: Batch, mask: Any) -> Range:
    """Compute the least and greatest grey value of a Dask batch, whose `outline` is ``blank``."""
    import dask.array as da

    roles = declared_roles(images)
    whole_images = images.reshape(blank.stacks[0].shape)
    if roles is None and whole_images.shape[-1] in (2, 4):  # each image decides on its alpha
        whole_images = whole_images.rechunk(dict.fromkeys(range(1, whole_images.ndim), -1))
    shape = (1,) * (whole_images.ndim - 1) + (2,)
    task = partial(run_serially, _block_range, roles, blank.volumes)
    ranges = da.map_blocks(task, *aligned(whole_images, mask), chunks=shape, meta=np.empty(shape))
    found = ranges.compute()
    return found[..., 0].min(), found[..., 1].max()


def _block_range(roles: Roles | None, volumes: bool, pixels: Array, mask: Any = None) -> Array:
    if roles or pixels.shape[-1] > 4:
        pixels = with_roles(pixels, roles or "spectral")
    batch = as_batch(pixels, mask=None if mask is None else mask[..., 0], volumes=volumes)
    return np.array(_core.value_range(batch), ndmin=pixels.ndim)
