"""Decodes files on a pool of threads, a bounded number of bytes ahead of their use."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from texgeo.images.batches import Array
from texgeo.images.lazy import run_serially
from texgeo.images.tasks import in_order
from texgeo.io.samples import check_any_valid
from texgeo.runtime.config import get_config
from texgeo.runtime.processes import call_inherited, forked_pool, may_fork

T = TypeVar("T")
Task: TypeAlias = tuple[int, Callable[[], T]]
"""The bytes that some work holds until its result is used, and the work."""
Opener: TypeAlias = Callable[[Path], AbstractContextManager[Any]]
"""Opens a file as `open_raster` does, without decoding it."""

AHEAD_BYTES = 2**28
TASK_BYTES = 2**22
WHOLE_FILE_BYTES = 2**26
"""What to allow for a task that opens a file of unknown size."""
_TASK_FILES, _FORK_FILES = 64, 512
_SCENE_BYTES = 2**26


class Unread(NamedTuple):
    """A file of which only the header was read."""

    path: Path
    nbytes: int
    is_scene: bool
    """It is large, and can be read by windows."""


class Finished(NamedTuple):
    """What was computed of a file where it was decoded."""

    outcomes: list[Any]
    nbytes: int
    """Of its pixels, which are gone."""


Loaded: TypeAlias = Array | Unread | Finished | Exception
Finish: TypeAlias = Callable[[Sequence[Path], list[Loaded]], list[Loaded]]
"""Replaces some images of a run of files by `Finished`."""


@contextmanager
def thread_pool() -> Iterator[Executor]:
    """Give a pool that does not make Ctrl-C or an error wait for a decoder."""
    pool, ended_well = ThreadPoolExecutor(get_config()["threads"], "texgeo-file"), False
    try:
        yield pool
        ended_well = True
    finally:
        pool.shutdown(wait=ended_well, cancel_futures=True)


def run_ahead(pool: Executor, tasks: Iterable[Task[T]]) -> Iterator[T]:
    """Yield the results of ``tasks`` in order. At most one task starts beyond `AHEAD_BYTES`."""
    futures = ((size, pool.submit(work)) for size, work in tasks)
    return in_order(futures, 2 * get_config()["threads"], AHEAD_BYTES)


def load_files(
    pool: Executor,
    paths: Sequence[Path],
    opener: Opener,
    finish: Finish | None = None,
    leave_scenes: bool = False,
) -> Iterator[Loaded]:
    """Yield the pixels of each file, or its error; with ``leave_scenes``, scenes stay `Unread`.

    Small files go many to a task, which also calls ``finish``. The others get a task each, once
    their headers have told their sizes.
    """

    def rest(runs: Iterable[list[Loaded]]) -> Iterator[Task[list[Loaded]]]:
        for run in runs:
            if not any(isinstance(item, Unread) for item in run):
                yield sum(map(_size, run)), run.copy
                continue
            for item in run:
                if isinstance(item, Unread) and not (leave_scenes and item.is_scene):
                    yield item.nbytes, partial(_load_small, opener, [item.path], math.inf)
                else:
                    yield min(_size(item), TASK_BYTES), [item].copy

    with closing(_load_runs(pool, paths, opener, finish)) as runs:
        for run in run_ahead(pool, rest(runs)):
            yield from run


def _load_runs(
    pool: Executor, paths: Sequence[Path], opener: Opener, finish: Finish | None
) -> Generator[list[Loaded], None, None]:
    """Yield runs of files, each about as long as fits in a task."""

    def load(start: int, stop: int) -> list[Loaded]:
        loaded = _load_small(opener, paths[start:stop], TASK_BYTES)
        return run_serially(finish, paths[start:stop], loaded) if finish else loaded

    def tasks() -> Iterator[Task[list[Loaded]]]:
        stop = 0
        while stop < len(paths):
            start, stop = stop, stop + length
            yield TASK_BYTES, partial(work, start, stop)

    work: Callable[..., list[Loaded]] = load
    length, workers = 1, min(get_config()["threads"], len(paths) // _TASK_FILES)
    with ExitStack() as stack:
        if finish and workers > 1 and len(paths) >= _FORK_FILES and may_fork():
            # Opening a small file is mostly Python, which threads would have to do in turns.
            pool, work = stack.enter_context(forked_pool(workers, load)), call_inherited
        for run in run_ahead(pool, tasks()):
            length = min(max(TASK_BYTES // max(1, *map(_size, run)), 1), _TASK_FILES)
            yield run


def _size(item: Loaded) -> int:
    return 0 if isinstance(item, Exception) else item.nbytes


def _load_small(opener: Opener, paths: Sequence[Path], room: float) -> list[Loaded]:
    """Decode those of ``paths`` that fit in ``room`` bytes."""
    loaded: list[Loaded] = []
    for path in paths:
        try:
            with opener(path) as raster:
                size = math.prod(raster.shape) * raster.dtype.itemsize
                if size <= room:
                    room -= size
                    loaded.append(check_any_valid(raster[:, :], path))
                else:
                    block_share = math.prod(raster.block_shape) / math.prod(raster.shape[:2])
                    loaded.append(Unread(path, size, size > _SCENE_BYTES and block_share < 1))
        except (ValueError, OSError, MemoryError) as error:
            loaded.append(error.with_traceback(None))
    return loaded
