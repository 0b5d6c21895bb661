"""The good images, in tiles that belong to folds, and the passes over them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np

from texgeo import _core
from texgeo.estimators.defects.cell_models import CellModel
from texgeo.estimators.defects.samples import (
    Samples,
    join_samples,
    sample_cells,
    with_gaps,
)
from texgeo.estimators.defects.threshold import BLOCK_SIDE, Peaks
from texgeo.images.batches import Batch
from texgeo.images.errors import ImageError
from texgeo.images.tasks import side_by_side
from texgeo.images.tiler import scan
from texgeo.images.tiles import Source, Tile, cell_counts, in_cells, tiles, within
from texgeo.runtime.progress import Progress

T = TypeVar("T")

_FOLDS = 4
_TILE_SIDE = 1024
_SAMPLED_CELLS = 2**16
_MASKED_TILES, _MASKED_SIDE = 8, 256
_LEAST_PIXELS = 64 * 64


class Levels(NamedTuple):
    """Pixels are read as ``(value - black) / unit``."""

    black: float
    unit: float


class GoodImage(NamedTuple):
    """An image that is opened anew for each pass."""

    shape: tuple[int, ...]
    open: Callable[[], AbstractContextManager[Any]]
    """Gives what a `Source` takes."""


class _Part(NamedTuple):
    image: int
    tile: Tile
    fold: int


class GoodImages:
    """Folds are whole images, or the quarters of a single one."""

    def __init__(self, images: Sequence[GoodImage], progress: Progress) -> None:
        if not images:
            raise ValueError("there are no images; give at least one good image")
        self._images, self._progress = images, progress
        self._parts = [part for number in range(len(images)) for part in self._cut(number)]

    def survey(self) -> tuple[int, Levels]:
        """Return the number of bands, and the levels of the values."""

        def look(pixels: Batch, part: _Part) -> tuple[int, bool, int, float, float]:
            inner = pixels.crop(part.tile.inner)
            count = int(np.count_nonzero(_core.valid_pixels(inner)))
            extremes = _core.value_range(inner) if count else (np.inf, -np.inf)
            return pixels.band_count, pixels.is_rgb, count, *extremes

        bands, is_rgb, counts, lows, highs = np.array([*self._each(look, "Reading")]).T
        images = np.array([part.image for part in self._parts])
        # Grey and colour pictures may be mixed, but spectral bands cannot be made up.
        if not np.all(is_rgb.astype(bool) | (bands == 1)) and np.ptp(bands):
            other = int(np.argmax(bands != bands[0]))
            raise ImageError(
                int(images[other]),
                f"has {bands[other]:.0f} bands, but the first has {bands[0]:.0f}; "
                "give all the same bands",
            )
        if not (valid := np.bincount(images, counts)).all():
            raise ImageError(int(valid.argmin()), "has no valid pixel; remove it")
        folds = np.bincount([part.fold for part in self._parts], counts)
        if counts.sum() < _LEAST_PIXELS:
            raise ValueError(
                f"the good images have {counts.sum():.0f} valid pixels; give at least "
                f"{_LEAST_PIXELS}, as in one image of 64×64"
            )
        if np.count_nonzero(folds) < 2:
            raise ValueError(
                "the valid pixels lie in one quarter of the only image, so none can be held out; "
                "crop the image to them, or give a second image"
            )
        return int(bands.max()), _levels(float(lows.min()), float(highs.max()))

    def sample(self, levels: Levels) -> Samples:
        """Return random cells of each feature, equally many from each tile."""
        quota = -(-_SAMPLED_CELLS // len(self._parts))

        def sample(pixels: Batch, part: _Part) -> Samples:
            features = _core.surface_features(pixels, **levels._asdict())
            seed = [part.image, *_corner(part.tile)]
            return sample_cells(features, part.tile.inner, part.fold, quota, seed)

        return join_samples(self._each(sample, "Describing"))

    def sample_masked(self, levels: Levels) -> Samples:
        """Return the cells in the middle of a few tiles, after cutting gaps into those."""

        def sample(number: int) -> Samples:
            part = self._parts[number * len(self._parts) // _MASKED_TILES]
            middle = tuple(map(_middle, part.tile.outer))
            with self._images[part.image].open() as image:
                pixels = with_gaps(Source(image).read(middle), number)
            features = _core.surface_features(pixels, **levels._asdict())
            return sample_cells(features, within(middle, middle), part.fold, _SAMPLED_CELLS, number)

        return join_samples(side_by_side(sample, range(_MASKED_TILES)))

    def held_out_peaks(self, models: Sequence[CellModel], levels: Levels) -> list[Peaks]:
        """Map each tile without the prototypes of its own fold."""
        others = [[model.without(fold) for model in models] for fold in range(_FOLDS)]

        def peaks_of(pixels: Batch, part: _Part) -> Peaks:
            anomalies = _core.anomaly_map(pixels, models=others[part.fold], **levels._asdict())
            return Peaks.of(anomalies[part.tile.inner])

        grids = [cell_counts(image.shape, BLOCK_SIDE) for image in self._images]
        images = [Peaks(np.zeros(grid, np.float32), np.zeros(grid, np.int16)) for grid in grids]
        for part, peaks in zip(self._parts, self._each(peaks_of, "Calibrating"), strict=True):
            window = in_cells(part.tile.window, BLOCK_SIDE)
            images[part.image].values[window], images[part.image].pixels[window] = peaks
        return images

    def _cut(self, number: int) -> Iterator[_Part]:
        shape, is_only = self._images[number].shape, len(self._images) == 1
        if 0 in shape:
            raise ImageError(number, "is empty; remove it")
        halves = cell_counts(shape, 2)
        side = [min(half, _TILE_SIDE) for half in halves] if is_only else _TILE_SIDE
        for tile in tiles(shape, side, _core.ANOMALY_REACH, _core.ANOMALY_ALIGNMENT):
            lower, right = (a.start >= half for a, half in zip(tile.window, halves, strict=True))
            yield _Part(number, tile, 2 * lower + right if is_only else number % _FOLDS)

    def _each(self, function: Callable[[Batch, _Part], T], description: str) -> Iterable[T]:
        """Yield ``function`` of each part. Threads take small images, or share a large one."""

        def of_image(parts: list[_Part]) -> list[T]:
            by_corner = {_corner(part.tile): part for part in parts}
            with self._images[parts[0].image].open() as image:
                own = [part.tile for part in parts]
                return [*scan(lambda a, b: function(a, by_corner[_corner(b)]), Source(image), own)]

        images = ([*own] for _, own in groupby(self._parts, lambda part: part.image))
        results = chain.from_iterable(
            side_by_side(of_image, [*run]) if is_small else map(of_image, run)
            for is_small, run in groupby(images, lambda parts: len(parts) <= _FOLDS)
        )
        steps = chain.from_iterable(results)
        return self._progress(steps, total=len(self._parts), description=description)


def _corner(tile: Tile) -> tuple[int, ...]:
    return tuple(span.start for span in tile.window)


def _middle(span: slice) -> slice:
    start = max((span.start + span.stop - _MASKED_SIDE) // 2, span.start)
    return slice(start, min(start + _MASKED_SIDE, span.stop))


def _levels(low: float, high: float) -> Levels:
    """Take 0 as black, unless the values cannot be amounts of light."""
    span = high - low
    is_signed = low < -0.05 * span
    is_faint = 0 < span < 1e-4 * high  # single precision would lose the texture
    black = low - (span or -low) if is_signed or is_faint else 0.0
    return Levels(black, high - black or 1.0)
