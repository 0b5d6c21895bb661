"""Runs a function over the windows of a raster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

from texgeo.images.batches import Array
from texgeo.images.lazy import run_serially
from texgeo.io.sources import Window

Blocks: TypeAlias = tuple[Array, ...]
WINDOW_SIDE = 1024


def windows(shape: tuple[int, ...], alignment: int = 1, scale: int = 1) -> list[Window]:
    """Divide a raster into windows that start at multiples of ``alignment``."""
    side = -(-scale * WINDOW_SIDE // alignment) * alignment
    rows, columns = (
        [slice(start, min(start + side, length)) for start in range(0, length, side)]
        for length in shape[:2]
    )
    return [(row, column) for row in rows for column in columns]


def map_windows(
    function: Callable[[Array], Blocks],
    raster: Any,
    parts: list[Window],
    halo: int,
    client: Any = None,
) -> Iterator[Blocks]:
    """Yield, in order, ``function`` of each window, computed with ``halo`` pixels around it.

    With a Dask ``client`` its workers compute, one thread a task. This process reads and writes,
    so they need not see the files.
    """

    def task(window: Window) -> Callable[[], Blocks]:
        outer = [slice(max(part.start - halo, 0), part.stop + halo) for part in window]
        inner = [
            slice(part.start - around.start, part.stop - around.start)
            for part, around in zip(window, outer, strict=True)
        ]
        return partial(_cropped, function, raster[tuple(outer)], tuple(inner))

    if client is None:
        yield from (task(window)() for window in parts)
        return
    if not (threads := sum(client.nthreads().values())):
        warnings.warn("the scheduler has no workers; waiting for one", stacklevel=2)
    pending: deque[Any] = deque()
    for window in parts:
        pending.append(client.submit(run_serially, task(window), pure=False))
        if len(pending) > 2 * max(threads, 1):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _cropped(
    function: Callable[[Array], Blocks], pixels: Array, inner: tuple[slice, ...]
) -> Blocks:
    return tuple(block[inner] for block in function(pixels))
