"""The files that are searched or clustered: their vectors, and pictures of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

import texgeo
from texgeo.descriptors.recipes import LEAST_SIDE
from texgeo.images.batches import Array
from texgeo.images.errors import ImageError
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.io.model_bands import open_for_model, shared_bands
from texgeo.io.models import Reading
from texgeo.io.read_ahead import WHOLE_FILE_BYTES, load_files, run_ahead, thread_pool
from texgeo.io.samples import Place, Tiling, read_sample
from texgeo.io.streaming import OnError, map_samples
from texgeo.runtime.progress import Progress

SHEET_SUFFIXES = (".png",)
SHEET_ROWS, SHEET_COLUMNS = 50, 10
# The metric is learned from this many images, or from fewer once they hold this many pixels.
_FIT_IMAGES, _LEAST_FIT_IMAGES, _FIT_PIXELS = 1000, 50, 2**27

Caption = tuple[Place, int | None, str]
"""A sample for a contact sheet: its place, the side of its tile, and a remark."""


class Collection:
    """Image files, and a `TextureDescriptor` fitted to a random sample of them."""

    def __init__(
        self,
        paths: list[Path],
        tile: int | None,
        band: Any,
        nodata: float | None,
        seed: int,
        progress: Progress,
    ) -> None:
        self.paths, self._progress = paths, progress
        self._opener = partial(
            open_for_model, reading=Reading(band, tile, nodata, shared_bands(paths, band))
        )
        self.tiling = None if tile is None else Tiling(tile, cover_edges=True, blank=0)
        if tile is not None and tile < LEAST_SIDE:
            raise ValueError(f"tile is {tile}; the least is {LEAST_SIDE}")
        images = self._sample(np.random.default_rng(seed))
        if (first := next(images, None)) is None:
            list(map_samples(_refuse_size, paths, self._opener, self.tiling, progress))
            raise ValueError("no image can be used; give some with texture")
        self._descriptor = texgeo.TextureDescriptor().fit(chain([first], images))

    def vectors(
        self, paths: list[Path], tiling: Tiling | None, on_error: OnError
    ) -> Iterator[tuple[Place, Array]]:
        describe = self._descriptor.transform
        return map_samples(describe, paths, self._opener, tiling, self._progress, on_error)

    def write_sheet(
        self, path: PathLike, rows: Sequence[tuple[str, list[Caption]]], total: int
    ) -> None:
        """Draw titled rows of samples. ``total`` counts those not shown too."""
        from texgeo.evaluation.figures import render_figure, thumbnail
        from texgeo.evaluation.sheets import DPI, SIDE, Frame, draw_sheet

        wanted: dict[Path, set[tuple[Place, int | None]]] = defaultdict(set)
        for place, tile, _ in chain.from_iterable(captions for _, captions in rows):
            wanted[place.path].add((place, tile))

        def shrink(file: Path) -> dict[tuple[Place, int | None], Any]:
            with self._opener(file) as raster:
                return {
                    (place, tile): thumbnail(read_sample(raster, *place[2:], tile), SIDE)
                    for place, tile in wanted[file]
                }

        def frame(place: Place, tile: int | None, remark: str) -> Frame:
            name = f"{place.path.parent.name}/{place.path.name}".lstrip("/")
            where = f" at {place.row}, {place.column}" if tile else ""
            return Frame(pictures[place, tile], name, remark + where)

        with thread_pool() as pool:
            tasks = ((WHOLE_FILE_BYTES, partial(shrink, file)) for file in wanted)
            pictures = dict(chain.from_iterable(map(dict.items, run_ahead(pool, tasks))))
        drawn = [(title, [frame(*caption) for caption in captions]) for title, captions in rows]
        footer = f"The first {len(rows)} of {total:,}." if total > len(rows) else ""
        with atomic_output(path) as draft:
            draft.write_bytes(render_figure(draw_sheet(drawn, footer), DPI))

    def _sample(self, rng: np.random.Generator) -> Iterator[Array]:
        """Yield random images or tiles. What cannot be used is named later, in the full pass."""
        paths = [self.paths[file] for file in rng.permutation(len(self.paths))]
        count = pixels = 0
        with thread_pool() as pool:
            if self.tiling is None:
                images: Iterator[Any] = load_files(pool, paths, self._opener)
            else:
                share = -(-_FIT_IMAGES // len(paths))
                tasks = (
                    (WHOLE_FILE_BYTES, partial(self._random_tiles, path, share, rng.spawn(1)[0]))
                    for path in paths
                )
                images = chain.from_iterable(run_ahead(pool, tasks))
            for image in images:
                if isinstance(image, np.ndarray) and min(image.shape[:2]) >= LEAST_SIDE:
                    yield image
                    count, pixels = count + 1, pixels + image.shape[0] * image.shape[1]
                if count == _FIT_IMAGES or (count >= _LEAST_FIT_IMAGES and pixels > _FIT_PIXELS):
                    return

    def _random_tiles(self, path: Path, count: int, rng: np.random.Generator) -> list[Array]:
        assert self.tiling is not None
        tiles: list[Array] = []
        with suppress(ValueError, OSError), self._opener(path) as raster:
            rows, columns = self.tiling.starts(raster.shape)
            for number in rng.permutation(len(rows) * len(columns)):
                corner = rows[number // len(columns)], columns[number % len(columns)]
                pixels = read_sample(raster, *corner, self.tiling.side)
                valid = [tile.copy() for _, _, tile in self.tiling.cut(pixels, [0], [0])]
                tiles += compress(valid, self.tiling.textured(valid))
                if len(tiles) == count or len(tiles) * self.tiling.side**2 > _FIT_PIXELS:
                    break
        return tiles


def _refuse_size(images: list[Array]) -> list[Array]:
    raise ImageError(0, f"is too small; the least size is {LEAST_SIDE}×{LEAST_SIDE}")


def gather(vectors: Iterable[tuple[Place, Array]], dtype: Any) -> tuple[list[Place], Array]:
    """Return the places, and their vectors as one matrix."""
    # A bytearray grows in place, where joining arrays would need the memory twice.
    places, values = [], bytearray()
    for place, vector in vectors:
        places.append(place)
        values += vector.astype(dtype, "C", copy=False).data
    matrix = np.frombuffer(values, dtype)
    return places, matrix.reshape(len(places), -1) if places else matrix
