"""Streams of samples from files, and functions run on them side by side."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from texgeo.images.batches import Array
from texgeo.images.lazy import run_serially
from texgeo.images.streams import chunks
from texgeo.io.errors import FileError, naming
from texgeo.io.outcomes import Compute, Function, Outcome, isolate_errors, outcomes_of
from texgeo.io.rasters import open_raster
from texgeo.io.read_ahead import (
    TASK_BYTES,
    WHOLE_FILE_BYTES,
    Finished,
    Loaded,
    Opener,
    Unread,
    load_files,
    run_ahead,
    thread_pool,
)
from texgeo.io.samples import Place, Sample, Tiling, check_any_valid
from texgeo.io.scenes import scan_scene
from texgeo.runtime.progress import Progress

T = TypeVar("T")
OnError: TypeAlias = Callable[[Exception], None] | None

_TASK_SAMPLES = 256
# From this size on, the core shares one image among its threads, and holds scratch memory for one.
_LARGE_PIXELS = 2**20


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
    opener = partial(open_raster, band=band, nodata=nodata)

    def samples(parts: Iterable[Any]) -> Iterator[Sample]:
        for part in parts:
            if isinstance(part, Sample):
                yield part
            elif tiling:
                tiles = scan_scene(partial(outcomes_of, list, None), part, opener, tiling, progress)
                yield from (Sample(*place, pixels) for place, pixels in _results(tiles, on_error))

    with thread_pool() as pool:
        loaded = load_files(pool, paths, opener, leave_scenes=tiling is not None)
        steps = progress(loaded, total=len(paths), description="Reading")
        yield from chunks(samples(_cut(steps, paths, tiling, on_error)), attrgetter("pixels"))


def apply(
    function: Callable[[list[Array]], T], chunk: list[Sample], on_error: OnError = None
) -> Iterator[tuple[list[Sample], T]]:
    """Yield the usable parts of ``chunk`` with their results, and name the files of the rest."""
    for samples, result in isolate_errors(function, chunk):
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
    is read by windows, whatever its size.
    """
    with thread_pool() as pool:
        compute = partial(outcomes_of, function, tiling)
        finish = partial(_finish_small, compute, tiling)
        loaded = load_files(pool, paths, opener, finish, leave_scenes=tiling is not None)
        steps = progress(loaded, total=len(paths), description="Reading")

        def outcomes() -> Iterator[Outcome]:
            parts: Any
            for kind, parts in groupby(_cut(steps, paths, tiling, on_error), _kind):
                if kind == "finished":
                    yield from chain.from_iterable(parts)
                elif kind == "small":
                    yield from _side_by_side(pool, compute, parts)
                elif kind == "large":
                    yield from chain.from_iterable(compute([sample]) for sample in parts)
                elif tiling:
                    for scene in parts:
                        yield from scan_scene(compute, scene, opener, tiling, progress)

        yield from _results(outcomes(), on_error)


def map_volumes(
    function: Function[T],
    paths: Sequence[Path],
    read: Callable[[Path], Array],
    progress: Progress,
    on_error: OnError = None,
) -> Iterator[tuple[Place, T]]:
    """Yield the result of each volume, which ``function`` gets as ``(d, h, w, bands)``."""

    def load(path: Path) -> Array | Exception:
        try:
            voxels = read(path)
            voxels = voxels if voxels.ndim == 4 else voxels[..., None]
            check_any_valid(voxels, path, volume=True)
        except (ValueError, OSError, MemoryError) as error:
            return error
        return voxels

    with thread_pool() as pool:
        loaded = run_ahead(pool, ((WHOLE_FILE_BYTES, partial(load, path)) for path in paths))
        steps = progress(loaded, total=len(paths), description="Reading")
        volumes: Any = _cut(steps, paths, None, on_error)
        for volume in volumes:
            for _, [result] in apply(function, [volume], on_error):
                yield volume.place, result


def _results(outcomes: Iterable[Outcome], on_error: OnError) -> Iterator[Outcome]:
    """Pass on the results. A file ends at its first error, and must give something."""
    for _, own in groupby(outcomes, _file):
        is_blank = True
        for place, result in own:
            if isinstance(result, Exception):
                _report(result, on_error)
                break
            if result is not None:
                is_blank = False
                yield place, result
        else:
            if is_blank:
                _report(_no_tile(place.path), on_error)


def _cut(
    loaded: Iterable[Any], paths: Sequence[Path], tiling: Tiling | None, on_error: OnError
) -> Iterator[Sample | Place | list[Outcome]]:
    """Yield the samples of each image, a place for a scene, or a finished file's outcomes."""
    for file, (image, path) in enumerate(zip(loaded, paths, strict=True)):
        if image is None:
            continue
        if isinstance(image, Exception):
            _report(image, on_error)
        elif isinstance(image, Finished):
            yield [
                (Place(file, path, row, column), result) for row, column, result in image.outcomes
            ]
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


def _kind(part: Sample | Place | list[Outcome]) -> str:
    if isinstance(part, Sample):
        return "large" if _is_large(part.pixels) else "small"
    return "scene" if isinstance(part, Place) else "finished"


def _is_large(image: Array) -> bool:
    return math.prod(image.shape[:2]) >= _LARGE_PIXELS


def _finish_small(
    compute: Compute, tiling: Tiling | None, paths: Sequence[Path], loaded: list[Loaded]
) -> list[Loaded]:
    """Compute a run's small images. One without a tile is left for `_cut` to name in its turn."""
    small = [
        item if isinstance(item, np.ndarray) and not _is_large(item) else None for item in loaded
    ]
    samples: Any = _cut(small, paths, tiling, on_error=lambda error: None)
    outcomes = chain.from_iterable(map(compute, chunks(samples, attrgetter("pixels"))))
    for file, own in groupby(outcomes, _file):
        size = loaded[file].nbytes  # type: ignore[union-attr]
        loaded[file] = Finished([(place.row, place.column, result) for place, result in own], size)
    return loaded


def _file(outcome: Outcome) -> int:
    return outcome[0].file


def _side_by_side(pool: Executor, compute: Compute, samples: Iterable[Sample]) -> Iterator[Outcome]:
    tasks = (
        (TASK_BYTES, partial(run_serially, compute, chunk))
        for chunk in chunks(samples, attrgetter("pixels"), TASK_BYTES, _TASK_SAMPLES)
    )
    return chain.from_iterable(run_ahead(pool, tasks))


def _no_tile(path: Path) -> FileError:
    return FileError(f"{path}: every tile is blank or has too few valid pixels")


def _report(error: Exception, on_error: OnError) -> None:
    if on_error is None:
        raise error
    on_error(error)
