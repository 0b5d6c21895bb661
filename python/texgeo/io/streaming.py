"""Streams of samples from files, and functions run on them side by side."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import chain, compress, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from texgeo.images.batches import Array, Batch
from texgeo.images.errors import ImageError
from texgeo.images.lazy import run_serially
from texgeo.images.streams import as_masked_array, chunks
from texgeo.images.tiler import plan, scan
from texgeo.images.tiles import Source, Tile
from texgeo.io.errors import FileError, naming
from texgeo.io.rasters import open_raster
from texgeo.io.read_ahead import TASK_BYTES, Opener, Unread, load_files, run_ahead, thread_pool
from texgeo.io.samples import Place, Sample, Tiling
from texgeo.runtime.progress import Progress

T = TypeVar("T")
OnError: TypeAlias = Callable[[Exception], None] | None
Function: TypeAlias = Callable[[list[Array]], Iterable[T]]
"""Gives one result an image."""
Outcome: TypeAlias = tuple[Place, Any]
"""A sample's result, its error, or None if it is blank."""

_TASK_SAMPLES = 256
# From this size on, the core shares one image among its threads, and holds scratch memory for one.
_LARGE_PIXELS = 2**20
_WINDOW_SIDE, _WINDOW_TILES = 2048, 32


def read_samples(
    paths: Sequence[Path],
    tile: int | None,
    progress: Progress,
    on_error: OnError = None,
    band: Any = None,
    nodata: float | None = None,
) -> Iterator[list[Sample]]:
    """Yield the samples of ``paths`` in order, in chunks of bounded size."""
    tiling = None if tile is None else Tiling(tile)
    with thread_pool() as pool:
        loaded = load_files(pool, paths, partial(open_raster, band=band, nodata=nodata))
        steps = progress(loaded, total=len(paths), description="Reading")
        samples: Any = _cut(steps, paths, tiling, on_error)
        yield from chunks(samples, attrgetter("pixels"))


def apply(
    function: Callable[[list[Array]], T], chunk: list[Sample], on_error: OnError = None
) -> Iterator[tuple[list[Sample], T]]:
    """Yield the usable parts of ``chunk`` with their results, and name the files of the rest."""
    for samples, result in _isolate_errors(function, chunk):
        if isinstance(result, Exception):
            _report(result, on_error)
        else:
            yield samples, result


def map_samples(
    function: Function[T],
    paths: Sequence[Path],
    opener: Opener,
    tiling: Tiling | None,
    progress: Progress,
    on_error: OnError = None,
) -> Iterator[tuple[Place, T]]:
    """Yield the result of each sample in order, and the tiles of a file row by row.

    Each thread takes whole chunks, so that the steps between kernels run side by side too. A scene
    is read by windows, whatever its size. A file ends at its first error.
    """
    with thread_pool() as pool:
        loaded = load_files(pool, paths, opener, leave_scenes=tiling is not None)
        steps = progress(loaded, total=len(paths), description="Reading")
        compute = partial(_outcomes, function, tiling)

        def outcomes() -> Iterator[Outcome]:
            parts: Any
            for kind, parts in groupby(_cut(steps, paths, tiling, on_error), _kind):
                if kind == "small":
                    yield from _side_by_side(pool, compute, parts)
                elif kind == "large":
                    yield from chain.from_iterable(compute([sample]) for sample in parts)
                elif tiling:
                    for scene in parts:
                        yield from _scan_scene(compute, scene, opener, tiling, progress)

        for file, own in groupby(outcomes(), lambda outcome: outcome[0].file):
            error: Exception | None = _no_tile(paths[file])
            for place, result in own:
                if isinstance(result, Exception):
                    error = result
                    break
                if result is not None:
                    error = None
                    yield place, result
            if error:
                _report(error, on_error)


def _cut(
    loaded: Iterable[Any], paths: Sequence[Path], tiling: Tiling | None, on_error: OnError
) -> Iterator[Sample | Place]:
    """Yield the samples of each image, but only a place for a scene that is left unread."""
    for file, (image, path) in enumerate(zip(loaded, paths, strict=True)):
        if isinstance(image, Exception):
            _report(image, on_error)
        elif isinstance(image, Unread):
            yield Place(file, path, 0, 0)
        elif tiling is None:
            yield Sample(file, path, 0, 0, image)
        else:
            try:
                with naming(path):
                    tiles = list(tiling.cut(image, *tiling.starts(image.shape)))
                if not tiles:
                    raise _no_tile(path)
            except ValueError as error:
                _report(error, on_error)
                continue
            yield from (Sample(file, path, *tile) for tile in tiles)


def _kind(part: Sample | Place) -> str:
    if isinstance(part, Place):
        return "scene"
    return "large" if math.prod(part.pixels.shape[:2]) >= _LARGE_PIXELS else "small"


def _side_by_side(
    pool: Executor, compute: Callable[[list[Sample]], list[Outcome]], samples: Iterable[Sample]
) -> Iterator[Outcome]:
    tasks = (
        (TASK_BYTES, partial(run_serially, compute, chunk))
        for chunk in chunks(samples, attrgetter("pixels"), TASK_BYTES, _TASK_SAMPLES)
    )
    return chain.from_iterable(run_ahead(pool, tasks))


def _scan_scene(
    compute: Callable[[list[Sample]], list[Outcome]],
    scene: Place,
    opener: Opener,
    tiling: Tiling,
    progress: Progress,
) -> Iterator[Outcome]:
    """Give each window the tiles that start in it, and put each row of windows in order."""

    def in_window(pixels: Batch, part: Tile) -> list[Outcome]:
        corner = part.outer[0].start, part.outer[1].start
        own_rows, own_columns = map(_starts_in, starts, part.window)
        tiles = tiling.cut(as_masked_array(pixels), own_rows, own_columns, corner)
        samples = (Sample(scene.file, scene.path, *tile) for tile in tiles)
        return [*chain.from_iterable(map(compute, chunks(samples, attrgetter("pixels"))))]

    yield scene, None  # A scene with no valid tile is still heard of.
    try:
        with opener(scene.path) as raster:
            with naming(scene.path):
                starts = tiling.starts(raster.shape)
            source = Source(raster)
            parts = _windows(source, tiling, starts)
            with closing(scan(in_window, source, parts)) as results:
                steps = progress(results, total=len(parts), description="Tiles")
                for _, row in groupby(
                    zip(parts, steps, strict=True), lambda done: done[0].window[0]
                ):
                    outcomes = chain.from_iterable(outcomes for _, outcomes in row)
                    yield from sorted(outcomes, key=lambda outcome: outcome[0][2:])
    except (ValueError, OSError) as error:
        yield scene, error


def _windows(source: Source, tiling: Tiling, starts: Sequence[list[int]]) -> list[Tile]:
    """Return the windows in which a tile starts, each with the pixels that its tiles cover."""
    side, parts = min(_WINDOW_SIDE, _WINDOW_TILES * tiling.side), []
    for window, _ in plan(source, side, alignment=tiling.step):
        own = list(map(_starts_in, starts, window))
        if all(own):
            ends = (
                min(axis[-1] + tiling.side, n) for axis, n in zip(own, source.shape, strict=True)
            )
            parts.append(Tile(window, tuple(map(slice, (axis[0] for axis in own), ends))))
    return parts


def _starts_in(starts: list[int], part: slice) -> list[int]:
    return starts[bisect_left(starts, part.start) : bisect_left(starts, part.stop)]


def _outcomes(function: Function[Any], tiling: Tiling | None, chunk: list[Sample]) -> list[Outcome]:
    def unless_blank(images: list[Array]) -> list[Any]:
        if tiling is None:
            return list(function(images))
        textured = tiling.textured(images)
        results = iter(function([*compress(images, textured)]) if any(textured) else ())
        return [next(results) if kept else None for kept in textured]

    return [
        (sample.place, results if isinstance(results, Exception) else results[number])
        for samples, results in _isolate_errors(unless_blank, chunk)
        for number, sample in enumerate(samples)
    ]


def _isolate_errors(
    function: Callable[[list[Array]], T], chunk: list[Sample]
) -> Iterator[tuple[list[Sample], T | Exception]]:
    """Yield ``chunk`` and its result. If images are refused, halve it to find and name them."""
    try:
        result = function([sample.pixels for sample in chunk])
    except ValueError as error:
        if chunk[0].file == chunk[-1].file:
            yield chunk, name_file(chunk[0].path, error)
            return
    else:
        yield chunk, result
        return
    yield from _isolate_errors(function, chunk[: len(chunk) // 2])
    yield from _isolate_errors(function, chunk[len(chunk) // 2 :])


def name_file(path: Path, error: ValueError) -> FileError:
    """Return an error about one image of a batch as one about its file."""
    cause = f"the image {error.reason}" if isinstance(error, ImageError) else error
    return FileError(f"{path}: {cause}")


def _no_tile(path: Path) -> FileError:
    return FileError(f"{path}: every tile is blank or has too few valid pixels")


def _report(error: Exception, on_error: OnError) -> None:
    if on_error is None:
        raise error
    on_error(error)
