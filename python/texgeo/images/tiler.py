"""Runs a per-pixel job on an array, a Dask array, a DataArray, a file or a cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from texgeo.images.batches import Batch, Window
from texgeo.images.lazy import Chunked, is_lazy, round_up
from texgeo.images.named_axes import is_data_array, labelled_like, one_image
from texgeo.images.tasks import on_cluster, side_by_side
from texgeo.images.tiles import Source, Tile, bounding, tiles, within
from texgeo.runtime.config import get_config
from texgeo.runtime.progress import Progress, silent

T = TypeVar("T")

# Strips of over `_WIDE` tiles are read this many rows at a time: the side of an output's blocks.
_STRIP_ROWS = 256
_WIDE = 4
_BYTES_AT_ONCE = 2**31


@dataclass(frozen=True)
class Operator:
    """A job whose result at a pixel depends only on the pixels near it."""

    function: Callable[[Batch], Any]
    """Turns one image into an array whose first axes are the image's. A cluster must pickle it.

    For `map_tiles` it may return a tuple of such arrays.
    """
    dtype: DTypeLike = np.float32
    """The result at one pixel: a number, a record, or ``(np.float32, (k,))`` for k values."""
    halo: int | tuple[int, ...] = 0
    """How far the function reads, along all axes or along each."""
    alignment: int = 1
    """Tiles give the whole image's result if they start at multiples of this."""
    side: int = 1024
    """The side of a tile, without its halo. Each thread holds about two tiles and their results."""
    volume: bool = False
    by_count: bool = False
    """As in `as_image`."""
    most_tiles: int = 1024
    """How many tiles may be computed at once, if the function takes much memory."""
    threads_a_tile: int | None = None
    """The most threads for each of those, if each thread takes memory too."""

    @property
    def limits(self) -> dict[str, Any]:
        """The options of `scan` that bound this job's memory."""
        result_bytes = np.dtype(self.dtype).itemsize * int(self.side ** (3 if self.volume else 2))
        at_once = max(min(self.most_tiles, _BYTES_AT_ONCE // result_bytes), 1)
        return {"at_once": at_once, "threads_each": self.threads_a_tile}

    def source(self, image: Any, mask: Any = None) -> Source:
        if isinstance(image, Source):
            return image
        return Source(image, mask, volume=self.volume, by_count=self.by_count)


def apply(operator: Operator, image: Any, mask: Any = None, *, name: str | None = None) -> Any:
    """Return the result for a whole image.

    A Dask array gives a Dask array. A DataArray gives one called ``name`` with its coordinates,
    and stays lazy if it is.
    """
    if is_data_array(image):
        pixels, valid = one_image(image, mask, operator.volume)
        return labelled_like(apply(operator, pixels, valid), image, operator.volume, name)
    if is_lazy(image):
        chunked = Chunked(image, mask, volume=operator.volume, by_count=operator.by_count)
        return chunked.map(operator.function, operator.dtype, operator.halo, operator.alignment)
    source = operator.source(image, mask)
    if max(source.shape) <= operator.side or 0 in source.shape:
        return operator.function(source.read(tuple(slice(0, size) for size in source.shape)))
    result = np.empty(source.shape, operator.dtype)
    for window, values in map_tiles(operator, source):
        result[window] = values
    return result


def map_tiles(
    operator: Operator,
    image: Any,
    mask: Any = None,
    *,
    client: Any = None,
    progress: Progress = silent,
    description: str = "Mapping",
) -> Iterator[tuple[Window, Any]]:
    """Yield each tile's window and result, row by row, while later tiles are read and computed.

    With a Dask ``client`` its workers compute, one thread a task. This process reads, so they
    need not see the files.
    """
    source = operator.source(image, mask)
    parts = plan(source, operator.side, operator.halo, operator.alignment)
    task = partial(_cropped, operator.function)
    with closing(scan(task, source, parts, client, **operator.limits)) as results:
        steps = zip((tile.window for tile in parts), results, strict=True)
        yield from progress(steps, total=len(parts), description=description)


def write_tiles(
    operator: Operator,
    image: Any,
    write: Callable[[Window, Any], None],
    *,
    client: Any = None,
    progress: Progress = silent,
    description: str = "Mapping",
) -> None:
    """Call ``write`` with each pair of `map_tiles`, in any order, on the thread that made it."""
    if client is not None:
        for window, result in map_tiles(
            operator, image, client=client, progress=progress, description=description
        ):
            write(window, result)
        return

    def task(pixels: Batch, tile: Tile) -> None:
        write(tile.window, _cropped(operator.function, pixels, tile))

    source = operator.source(image)
    parts = plan(source, operator.side, operator.halo, operator.alignment)
    with closing(scan(task, source, parts, **operator.limits)) as done:
        deque(progress(done, total=len(parts), description=description), maxlen=0)


def plan(
    source: Source, side: int, halo: int | Sequence[int] = 0, alignment: int = 1
) -> list[Tile]:
    """Return tiles of about ``side`` pixels each way, or flatter ones for a file of strips."""
    if not source.is_striped or source.shape[1] <= _WIDE * side:
        return tiles(source.shape, side, halo, alignment)
    rows = min(side, round_up(max(8 * int(np.max(halo)), 1), _STRIP_ROWS))
    return tiles(source.shape, (rows, side * (side // rows)), halo, alignment)


def scan(
    function: Callable[[Batch, Tile], T],
    source: Source,
    parts: list[Tile],
    client: Any = None,
    *,
    at_once: int | None = None,
    threads_each: int | None = None,
) -> Generator[T, None, None]:
    """Yield ``function`` of each tile's outer pixels and the tile, in order, in bounded memory.

    Each thread reads and computes whole tiles, so that the steps between kernels run side by side
    too. ``at_once`` and ``threads_each`` are as in `side_by_side`.
    """
    if client is not None:
        tasks = (partial(function, read(), tile) for read, tile in _readers(source, parts))
        yield from on_cluster(tasks, client)
        return
    threads = get_config()["threads"]
    with ThreadPoolExecutor(1, "texgeo-strips") as ahead:
        readers = _readers(source, parts, ahead if threads > 1 else None)
        yield from side_by_side(
            lambda pair: function(pair[0](), pair[1]),
            readers,
            len(parts),
            at_once=at_once,
            threads_each=threads_each,
        )


def _readers(
    source: Source, parts: list[Tile], ahead: ThreadPoolExecutor | None = None
) -> Iterator[tuple[Callable[[], Batch], Tile]]:
    """Yield a function that reads each tile. A row of tiles shares one read of its strips."""
    if not source.is_striped:
        yield from ((partial(source.read, tile.outer), tile) for tile in parts)
        return
    rows = [list(row) for _, row in groupby(parts, lambda tile: tile.outer[0])]
    spans = [bounding([tile.outer for tile in row]) for row in rows]
    following = None
    for number, (span, row) in enumerate(zip(spans, rows, strict=True)):
        if len(row) == 1:
            yield partial(source.read, span), row[0]
            continue
        pixels = following.result() if following else source.read_strips(span)
        shared = number + 1 < len(rows) and len(rows[number + 1]) > 1
        following = (
            ahead.submit(source.read_strips, spans[number + 1]) if ahead and shared else None
        )
        yield from ((partial(pixels.crop, within(tile.outer, span)), tile) for tile in row)


def _cropped(function: Callable[[Batch], Any], pixels: Batch, tile: Tile) -> Any:
    result, inner = function(pixels), tile.inner
    return tuple(part[inner] for part in result) if isinstance(result, tuple) else result[inner]
