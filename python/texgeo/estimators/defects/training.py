"""The good images, in tiles that belong to folds, and the passes over them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from texgeo import _core
from texgeo.estimators.defects.cell_models import ZONES, CellModel, CellSample, Feature
from texgeo.estimators.defects.threshold import BLOCK_SIDE, Peaks
from texgeo.images.batches import Array, Batch, Window
from texgeo.images.errors import ImageError
from texgeo.images.tasks import side_by_side
from texgeo.images.tiles import Source, Tile, tiles
from texgeo.runtime.progress import Progress

T = TypeVar("T")
Samples: TypeAlias = dict[Feature, CellSample]

_FOLDS = 4
_TILE_SIDE = 1024
_SAMPLED_CELLS = 2**16
_MASKED_TILES, _MASKED_SIDE = 8, 256
_LEAST_PIXELS = 64 * 64


class Levels(NamedTuple):
    """Pixels are read as ``(value - black) / unit``."""

    black: float
    unit: float


class _Part(NamedTuple):
    image: int
    tile: Tile
    fold: int


class GoodImages:
    """Folds are whole images, or the quarters of a single one. Memory does not grow with them."""

    def __init__(self, sources: Sequence[Source], progress: Progress) -> None:
        if not sources:
            raise ValueError("there are no images; give at least one good image")
        self._sources, self._progress = sources, progress
        self._parts = []
        for number, source in enumerate(sources):
            if 0 in source.shape:
                raise ImageError(number, "is empty; remove it")
            halves = [-(-size // 2) for size in source.shape]
            side = np.minimum(halves, _TILE_SIDE) if len(sources) == 1 else _TILE_SIDE
            for tile in tiles(source.shape, side, _core.ANOMALY_REACH, _core.ANOMALY_ALIGNMENT):
                lower, right = (a.start >= b for a, b in zip(tile.window, halves, strict=True))
                fold = 2 * lower + right if len(sources) == 1 else number % _FOLDS
                self._parts.append(_Part(number, tile, fold))

    def survey(self) -> tuple[int, Levels]:
        """Return the number of bands, and the levels of the values."""

        def look(pixels: Batch, part: _Part) -> tuple[int, bool, int, float, float]:
            inner = pixels.crop(part.tile.inner)
            count = np.count_nonzero(_core.valid_pixels(inner))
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

    def sample_cells(self, levels: Levels) -> Samples:
        """Return random cells of each feature, equally many from each tile."""
        quota = -(-_SAMPLED_CELLS // len(self._parts))
        return _joined(self._each(partial(_sample, levels, quota), "Describing"))

    def sample_masked_cells(self, levels: Levels) -> Samples:
        """Return the cells in the middle of a few tiles, after cutting gaps into those."""

        def sample(number: int) -> Samples:
            part = self._parts[number * len(self._parts) // _MASKED_TILES]
            window = tuple(map(_middle, part.tile.outer))
            pixels = self._sources[part.image].read(window)
            valid = _random_gaps(pixels.shape, np.random.default_rng(number))
            valid = valid if pixels.masks[0] is None else valid & pixels.masks[0]
            part = part._replace(tile=Tile(window, window))
            return _sample(levels, _SAMPLED_CELLS, Batch(pixels.stacks, [valid]), part)

        return _joined(side_by_side(sample, range(_MASKED_TILES)))

    def held_out_peaks(self, models: Sequence[CellModel], levels: Levels) -> list[Peaks]:
        """Map each tile without the prototypes of its own fold."""
        others = [[model.without(fold) for model in models] for fold in range(_FOLDS)]

        def peaks_of(pixels: Batch, part: _Part) -> Peaks:
            anomalies = _core.anomaly_map(pixels, models=others[part.fold], **levels._asdict())
            return Peaks.of(anomalies[part.tile.inner])

        grids = [[-(-size // BLOCK_SIDE) for size in source.shape] for source in self._sources]
        images = [Peaks(np.zeros(grid, np.float32), np.zeros(grid, np.int16)) for grid in grids]
        for part, peaks in zip(self._parts, self._each(peaks_of, "Calibrating"), strict=True):
            window = _in_cells(part.tile.window, BLOCK_SIDE)
            images[part.image].values[window], images[part.image].pixels[window] = peaks
        return images

    def _each(self, function: Callable[[Batch, _Part], T], description: str) -> Iterable[T]:
        def run(part: _Part) -> T:
            return function(self._sources[part.image].read(part.tile.outer), part)

        results = side_by_side(run, self._parts)
        return self._progress(results, total=len(self._parts), description=description)


def _sample(levels: Levels, quota: int, pixels: Batch, part: _Part) -> Samples:
    random = np.random.default_rng([part.image, *(span.start for span in part.tile.window)])
    found = {}
    for name, (side, vectors, zones) in _core.surface_features(pixels, **levels._asdict()).items():
        window = _in_cells(part.tile.inner, side)
        vectors, zones = vectors[:, *window], zones[window]
        valid = np.flatnonzero(zones < ZONES)
        chosen = random.choice(valid, min(quota, len(valid)), replace=False)
        at = np.unravel_index(chosen, zones.shape)
        found[name] = CellSample(vectors[:, *at].T, zones[at], np.full(len(chosen), part.fold))
    return found


def _joined(samples: Iterable[Samples]) -> Samples:
    parts: dict[Feature, list[CellSample]] = {}
    for sample in samples:
        for name, cells in sample.items():
            parts.setdefault(name, []).append(cells)
    return {
        name: CellSample(*map(np.concatenate, zip(*cells, strict=True)))
        for name, cells in parts.items()
    }


def _middle(span: slice) -> slice:
    start = max((span.start + span.stop - _MASKED_SIDE) // 2, span.start)
    return slice(start, min(start + _MASKED_SIDE, span.stop))


def _random_gaps(shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """Return a mask without a disc, a square, and a tenth of the pixels in another square."""
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    places = random.uniform(0.2, 0.8, (3, 2)) * shape
    disc, square, speckled = ((abs(rows - row), abs(cols - col)) for row, col in places)
    radius = min(shape) / 8
    return ~(
        (np.hypot(*disc) < radius)
        | (np.maximum(*square) < radius)
        | (np.maximum(*speckled) < radius) & (random.random(shape) < 0.1)
    )


def _in_cells(window: Window, side: int) -> Window:
    return tuple(slice(span.start // side, -(-span.stop // side)) for span in window)


def _levels(low: float, high: float) -> Levels:
    """Take 0 as black, unless the values cannot be amounts of light."""
    span = high - low
    is_signed = low < -0.05 * span
    is_faint = 0 < span < 1e-4 * high  # single precision would lose the texture
    black = low - (span or -low) if is_signed or is_faint else 0.0
    return Levels(black, high - black or 1.0)
