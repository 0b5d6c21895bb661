"""Describes the cells and the pixels under the strokes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from texgeo import _core
from texgeo.descriptors.cells import CELL, CellCache, cell_shape
from texgeo.estimators.segmenter.strokes import FOLDS, StrokedTile, Strokes
from texgeo.images.batches import Array
from texgeo.learning.kernel_ridge import evenly_by_class

_MOST_CELLS, _MOST_PIXELS = 20_000, 16_000
_GRID = 13


class Samples(NamedTuple):
    """Stroked places, and the vector that describes each."""

    strokes: Strokes
    vectors: Array


def describe_tiles(
    tiles: Sequence[StrokedTile], numbers: Sequence[int], cache: CellCache
) -> dict[int, Array]:
    """Describe all cells of some tiles, and keep them in the cache."""
    chosen = {number: tiles[number] for number in numbers}
    return {n: cache.describe(t.read(), t.levels, t.tile, keep=True) for n, t in chosen.items()}


def cell_samples(
    tiles: Sequence[StrokedTile], strokes: Strokes, described: Mapping[int, Array], cache: CellCache
) -> Samples:
    """Describe the stroked cells, where their tile is not ``described`` already."""
    cells = _at_most(strokes.one_a_cell(), _MOST_CELLS)
    vectors = []
    for number in np.unique(cells.tiles).tolist():
        part, places = tiles[number], tuple(cells.places[cells.in_tile(number)].T // CELL)
        grid = described.get(number)
        if grid is None:
            wanted = np.zeros(cell_shape([s.stop - s.start for s in part.tile.window]), bool)
            wanted[places] = True
            grid = cache.describe(part.read(), part.levels, part.tile, keep=False, wanted=wanted)
        vectors.append(grid[places])
    return Samples(cells, np.concatenate(vectors))


def pixel_samples(
    tiles: Sequence[StrokedTile], strokes: Strokes, whole: Sequence[int]
) -> tuple[Samples, Array]:
    """Describe the stroked pixels, and a sparse grid over the tiles numbered in ``whole``."""
    pixels = _at_most(strokes, _MOST_PIXELS)
    stroked, everywhere = [], []
    for number in np.union1d(pixels.tiles, whole):
        part, outer = tiles[number], tiles[number].read()
        rows, cols = (np.arange(side.start, side.stop) for side in part.tile.inner)
        starts, places = rows * outer.shape[1], pixels.places[pixels.in_tile(number)]
        own = starts[places[:, 0]] + cols[places[:, 1]]
        grid = np.add.outer(starts[::_GRID], cols[::_GRID]) if number in whole else own[:0]
        vectors = _core.pixel_features(outer, part.levels, np.append(own, grid))
        stroked.append(vectors[: len(own)])
        everywhere.append(vectors[len(own) :])
    return Samples(pixels, np.concatenate(stroked)), np.concatenate(everywhere)


def _at_most(strokes: Strokes, count: int) -> Strokes:
    """Keep ``count`` places, and hold out no class whose places all fall in one fold."""
    if len(strokes.classes) > count:
        strokes = strokes.take(evenly_by_class(strokes.classes, count))
    used = np.zeros((strokes.classes.max() + 1, FOLDS + 1), bool)
    used[strokes.classes, strokes.folds] = True
    is_spread = (used.sum(axis=1) > 1)[strokes.classes]
    return strokes._replace(folds=np.where(is_spread, strokes.folds, -1))
