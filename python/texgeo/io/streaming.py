"""Decodes files on a pool of threads, a bounded way ahead of the computing."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

from texgeo.images.batches import Array
from texgeo.images.patches import cut_tiles
from texgeo.images.streams import chunks
from texgeo.io.errors import naming
from texgeo.io.images import read_image
from texgeo.runtime.config import get_config
from texgeo.runtime.progress import Progress

T = TypeVar("T")
OnError: TypeAlias = Callable[[Exception], None] | None

_TASK_BYTES = 2**23
_TASK_FILES = 64


class Sample(NamedTuple):
    """An image, or one tile of it."""

    file: int
    """The position of `path` in the list of files."""
    path: Path
    row: int
    column: int
    pixels: Array


def read_samples(
    paths: Sequence[Path],
    tile: int | None,
    progress: Progress,
    on_error: OnError = None,
    band: int | None = None,
) -> Iterator[list[Sample]]:
    """Yield the samples of ``paths`` in order, in chunks of bounded size."""

    def samples() -> Iterator[Sample]:
        decoded = progress(_decode_ahead(paths, band), total=len(paths), description="Reading")
        for file, (image, path) in enumerate(zip(decoded, paths, strict=True)):
            try:
                if isinstance(image, Exception):
                    raise image
                if tile is None:
                    tiles = {(0, 0): image}
                else:
                    with naming(path):
                        tiles = cut_tiles(image, tile)
            except (ValueError, OSError) as error:
                _report(error, on_error)
                continue
            for (row, column), pixels in tiles.items():
                yield Sample(file, path, row, column, pixels)

    return chunks(samples(), lambda sample: sample.pixels)


def apply(
    function: Callable[[list[Array]], T], chunk: list[Sample], on_error: OnError = None
) -> Iterator[tuple[list[Sample], T]]:
    """Yield ``chunk`` and its result. If images are refused, halve it to find and name them."""
    try:
        result = function([sample.pixels for sample in chunk])
    except ValueError as error:
        if len(chunk) == 1:
            cause = str(error).replace("image 0", "the image")
            _report(ValueError(f"{chunk[0].path}: {cause}"), on_error)
            return
    else:
        yield chunk, result
        return
    yield from apply(function, chunk[: len(chunk) // 2], on_error)
    yield from apply(function, chunk[len(chunk) // 2 :], on_error)


def _report(error: Exception, on_error: OnError) -> None:
    if on_error is None:
        raise error
    on_error(error)


def _decode_ahead(paths: Sequence[Path], band: int | None) -> Iterator[Array | Exception]:
    """Small files go many to a task, since handing one over costs as much as decoding it."""
    threads = get_config()["threads"]
    pool = ThreadPoolExecutor(threads)
    pending: deque[tuple[Sequence[Path], Future[list[Array | Exception]]]] = deque()
    start, length = 0, 1
    try:
        while pending or start < len(paths):
            while len(pending) <= threads and start < len(paths):
                run = paths[start : start + length]
                pending.append((run, pool.submit(_decode_some, run, band)))
                start += length
            run, future = pending.popleft()
            images = future.result()
            if rest := run[len(images) :]:
                pending.appendleft((rest, pool.submit(_decode_some, rest, band)))
            size = max(getattr(image, "nbytes", 1) for image in images)
            length = min(max(_TASK_BYTES // size, 1), _TASK_FILES)
            yield from images
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _decode_some(paths: Sequence[Path], band: int | None) -> list[Array | Exception]:
    """Decode as many of ``paths`` as fit in a task's memory."""
    images: list[Array | Exception] = []
    size = 0
    for path in paths:
        try:
            images.append(image := read_image(path, band=band))
            size += image.nbytes
        except (ValueError, OSError) as error:
            images.append(error.with_traceback(None))
        if size >= _TASK_BYTES:
            break
    return images
