"""Decodes files on a pool of threads, a bounded number of bytes ahead of their use."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from texgeo.images.batches import Array
from texgeo.io.errors import FileError
from texgeo.io.samples import NO_VALID_PIXEL, can_lack_pixels, valid_pixels
from texgeo.runtime.config import get_config

T = TypeVar("T")
Task: TypeAlias = tuple[int, Callable[[], T]]
"""The bytes that some work holds until its result is used, and the work."""
Opener: TypeAlias = Callable[[Path], AbstractContextManager[Any]]
"""Opens a file as `open_raster` does, without decoding it."""

AHEAD_BYTES = 2**28
TASK_BYTES = 2**22
_TASK_FILES = 64
_SCENE_BYTES = 2**26


class Unread(NamedTuple):
    """A file of which only the header was read."""

    path: Path
    nbytes: int
    is_scene: bool
    """It is large, and can be read by windows."""


Loaded: TypeAlias = Array | Unread | Exception


@contextmanager
def thread_pool() -> Iterator[Executor]:
    """Give a pool that does not make Ctrl-C wait for a decoder."""
    pool = ThreadPoolExecutor(get_config()["threads"], "texgeo-file")
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_ahead(pool: Executor, tasks: Iterable[Task[T]]) -> Iterator[T]:
    """Yield the results of ``tasks`` in order. At most one task starts beyond `AHEAD_BYTES`."""
    most, held = get_config()["threads"] + 1, 0
    pending: deque[tuple[int, Future[T]]] = deque()
    for size, work in tasks:
        pending.append((size, pool.submit(work)))
        held += size
        while len(pending) > most or (held > AHEAD_BYTES and len(pending) > 1):
            held -= pending[0][0]
            yield pending.popleft()[1].result()
    while pending:
        yield pending.popleft()[1].result()


def load_files(
    pool: Executor, paths: Sequence[Path], opener: Opener, leave_scenes: bool = False
) -> Iterator[Loaded]:
    """Yield the pixels of each file, or its error; with ``leave_scenes``, scenes stay `Unread`.

    Small files go many to a task, since handing one over costs as much as decoding it. The others
    get a task each, once their headers have told their sizes.
    """
    length = 1

    def runs() -> Iterator[Task[list[Loaded]]]:
        start = 0
        while run := paths[start : start + length]:
            start += len(run)
            yield TASK_BYTES, partial(_load_small, opener, run)

    def rest() -> Iterator[Task[list[Loaded]]]:
        nonlocal length
        for run in run_ahead(pool, runs()):
            sizes = [0 if isinstance(item, Exception) else item.nbytes for item in run]
            length = min(max(TASK_BYTES // max(*sizes, 1), 1), _TASK_FILES)
            if not any(isinstance(item, Unread) for item in run):
                yield sum(sizes), run.copy
                continue
            for item, size in zip(run, sizes, strict=True):
                if isinstance(item, Unread) and not (leave_scenes and item.is_scene):
                    yield size, partial(_load_small, opener, [item.path], math.inf)
                else:
                    yield min(size, TASK_BYTES), [item].copy

    for run in run_ahead(pool, rest()):
        yield from run


def _load_small(opener: Opener, paths: Sequence[Path], room: float = TASK_BYTES) -> list[Loaded]:
    """Decode those of ``paths`` that fit in ``room`` bytes."""
    loaded: list[Loaded] = []
    for path in paths:
        try:
            with opener(path) as raster:
                size = math.prod(raster.shape) * raster.dtype.itemsize
                if size <= room:
                    room -= size
                    loaded.append(_all_pixels(raster, path))
                else:
                    block_share = math.prod(raster.block_shape) / math.prod(raster.shape[:2])
                    loaded.append(Unread(path, size, size > _SCENE_BYTES and block_share < 1))
        except (ValueError, OSError, MemoryError) as error:
            loaded.append(error.with_traceback(None))
    return loaded


def _all_pixels(raster: Any, path: Path) -> Array:
    pixels: Array = raster[:, :]
    if can_lack_pixels(pixels) and not valid_pixels(pixels).any():
        raise FileError(f"{path}: {NO_VALID_PIXEL}")
    return pixels
