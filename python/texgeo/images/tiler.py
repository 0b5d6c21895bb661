"""Runs a per-pixel job on an array, a Dask array, a DataArray, a file or a cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from texgeo.images.batches import Batch, Window
from texgeo.images.lazy import Chunked, is_lazy, round_up, run_serially
from texgeo.images.named_axes import is_data_array, labelled_like, one_image
from texgeo.images.tiles import Source, Tile, tiles, within
from texgeo.runtime.config import get_config
from texgeo.runtime.progress import Progress, silent

T = TypeVar("T")

# Strips are read this many rows at a time, which is also the side of an output file's blocks.
_STRIP_ROWS = 256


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
    results = scan(partial(_cropped, operator.function), source, parts, client)
    steps = zip((tile.window for tile in parts), results, strict=True)
    yield from progress(steps, total=len(parts), description=description)


def plan(
    source: Source, side: int, halo: int | Sequence[int] = 0, alignment: int = 1
) -> list[Tile]:
    """Return tiles of about ``side`` pixels each way, or flatter ones for a file of strips."""
    if not _is_striped(source, side):
        return tiles(source.shape, side, halo, alignment)
    rows = min(side, round_up(max(8 * int(np.max(halo)), 1), _STRIP_ROWS))
    return tiles(source.shape, (rows, side * (side // rows)), halo, alignment)


def scan(
    function: Callable[[Batch, Tile], T], source: Source, parts: list[Tile], client: Any = None
) -> Iterator[T]:
    """Yield ``function`` of each tile's outer pixels and the tile, in order, in bounded memory.

    Each thread reads and computes whole tiles, so that the steps between kernels run side by side
    too. Tiles that are too few for that take turns, and the kernels share each among the threads.
    """
    threads = get_config()["threads"]
    if client is not None:
        if not (workers := sum(client.nthreads().values())):
            warnings.warn("the scheduler has no workers; waiting for one", stacklevel=2)
        futures = (
            client.submit(run_serially, partial(function, read(), tile), pure=False)
            for read, tile in _readers(source, parts)
        )
        yield from _in_order(futures, 2 * max(workers, 1))
    elif threads == 1 or len(parts) < 4 * threads:
        yield from (function(read(), tile) for read, tile in _readers(source, parts))
    else:

        def task(read: Callable[[], Batch], tile: Tile) -> T:
            return run_serially(function, read(), tile)

        pool = ThreadPoolExecutor(threads, "texgeo-tile")
        try:
            futures = (pool.submit(task, *reader) for reader in _readers(source, parts, pool))
            yield from _in_order(futures, 2 * threads)
        finally:
            pool.shutdown(cancel_futures=True)  # no task may outlive the file that it reads


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """Give a Dask client for a scheduler's address; pass a client, or None, through."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    if not find_spec("distributed"):
        raise ModuleNotFoundError("a scheduler needs Dask; install texgeo[dask]")
    from distributed import Client

    with Client(scheduler, set_as_default=False) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # One tile of wide pixels.
        yield client


def _is_striped(source: Source, side: int) -> bool:
    blocks = source.block_shape
    return blocks is not None and not source.volume and side < source.shape[1] <= blocks[1]


def _readers(
    source: Source, parts: list[Tile], pool: ThreadPoolExecutor | None = None
) -> Iterator[tuple[Callable[[], Batch], Tile]]:
    """Yield a function that reads each tile. The tiles of a row of strips share one read."""
    if not parts or not _is_striped(source, parts[0].window[1].stop - parts[0].window[1].start):
        yield from ((partial(source.read, tile.outer), tile) for tile in parts)
        return
    rows = [
        ((span, slice(0, source.shape[1])), list(row))
        for span, row in groupby(parts, lambda tile: tile.outer[0])
    ]
    ahead = pool.submit(source.read, rows[0][0]) if pool else None
    for number, (strips, row) in enumerate(rows):
        pixels = ahead.result() if ahead else source.read(strips)
        if pool and number + 1 < len(rows):
            ahead = pool.submit(source.read, rows[number + 1][0])
        yield from ((partial(pixels.crop, within(tile.outer, strips)), tile) for tile in row)


def _in_order(futures: Iterable["Future[T]"], ahead: int) -> Iterator[T]:
    pending: deque[Future[T]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _cropped(function: Callable[[Batch], Any], pixels: Batch, tile: Tile) -> Any:
    result, inner = function(pixels), tile.inner
    return tuple(part[inner] for part in result) if isinstance(result, tuple) else result[inner]
