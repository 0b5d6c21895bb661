"""Computes the tiles of a scene or slide of any size, window by window."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby
from operator import attrgetter

from texgeo.images.batches import Batch
from texgeo.images.streams import as_masked_array, chunks
from texgeo.images.tiler import plan, scan
from texgeo.images.tiles import Source, Tile
from texgeo.io.errors import naming
from texgeo.io.outcomes import Compute, Outcome
from texgeo.io.rasters import Raster
from texgeo.io.read_ahead import AHEAD_BYTES, Opener
from texgeo.io.samples import Place, Sample, Tiling
from texgeo.runtime.config import get_config
from texgeo.runtime.progress import Progress

_WINDOW_SIDE, _WINDOW_TILES = 2048, 32


def scan_scene(
    compute: Compute,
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
            parts = _windows(source, _window_side(raster, tiling), tiling, starts)
            with closing(scan(in_window, source, parts)) as results:
                steps = progress(results, total=len(parts), description="Tiles")
                for _, row in groupby(
                    zip(parts, steps, strict=True), lambda done: done[0].window[0]
                ):
                    outcomes = chain.from_iterable(outcomes for _, outcomes in row)
                    yield from sorted(outcomes, key=lambda outcome: outcome[0][2:])
    except (ValueError, OSError) as error:
        yield scene, error


def _window_side(raster: Raster, tiling: Tiling) -> int:
    """Wide windows decode fewer blocks twice, but every thread holds one."""
    pixel_bytes = math.prod(raster.shape[2:]) * raster.dtype.itemsize
    fitting = math.isqrt(AHEAD_BYTES // (2 * get_config()["threads"] * pixel_bytes))
    return min(_WINDOW_SIDE, _WINDOW_TILES * tiling.side, fitting)


def _windows(source: Source, side: int, tiling: Tiling, starts: Sequence[list[int]]) -> list[Tile]:
    """Return the windows in which a tile starts, each with the pixels that its tiles cover."""
    parts = []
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
