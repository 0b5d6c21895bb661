"""Finds the pixels under strokes, in images of any size, and deals whole strokes into folds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from texgeo import _core
from texgeo.descriptors.cells import CELL, cell_tiles
from texgeo.descriptors.pixel_scale import (
    PixelScale,
    Sample,
    learn_scale,
    match_scale,
    sample_pixels,
)
from texgeo.estimators.segmenter.inputs import Training
from texgeo.greylevel.maps import as_labels
from texgeo.images.batches import Array, Batch
from texgeo.images.lazy import is_lazy
from texgeo.images.tiles import Source, Tile
from texgeo.learning.folds import assign_folds
from texgeo.learning.kernel_ridge import evenly_by_class

MAX_CLASSES = 255
FOLDS = 3

_MOST_PIXELS = 100_000
_MOST_FOUND = 2_000_000
"""Pixels that are held, from all tiles, before `_MOST_PIXELS` are chosen."""
_MOST_VALUES = 2000
"""Pixels of a tile from which the scale of values is learned."""
_GAP = 2 * CELL
"""Strokes of a class that come about this close are one stroke."""


class StrokedTile(NamedTuple):
    source: Source
    tile: Tile
    levels: Array
    """`PixelScale`'s, in the units of this image."""

    def read(self) -> Batch:
        return self.source.read(self.tile.outer)


class Strokes(NamedTuple):
    """Stroked pixels, in the order of their tiles."""

    tiles: Array
    """The number of each one's tile."""
    places: Array
    """``(n, 2)``: the row and the column within the tile, without its halo."""
    classes: Array
    """From 0."""
    groups: Array
    """The number of each one's stroke, or of its part of a very long stroke."""
    folds: Array
    """Where each is held out, or −1."""

    def take(self, rows: Array | slice) -> "Strokes":
        return Strokes(*(column[rows] for column in self))

    def in_tile(self, number: int) -> slice:
        return slice(*np.searchsorted(self.tiles, [number, number + 1]))

    def one_a_cell(self) -> "Strokes":
        """Keep one pixel of each class in each cell."""
        keys = np.array([self.tiles, *(self.places.T // CELL), self.classes])
        cells = np.ravel_multi_index(tuple(keys), tuple(keys.max(axis=1) + 1))
        return self.take(np.unique(cells, return_index=True)[1])


class _Found(NamedTuple):
    source: Source
    tile: Tile
    places: Array
    labels: Array
    groups: Array
    sample: Sample


def find_strokes(
    images: Sequence[Training], unlabelled: int | str | None
) -> tuple[list[StrokedTile], Strokes, Array, PixelScale]:
    """Return the tiles with strokes, their pixels, the sorted labels, and the scale of values."""
    if not (unlabelled in ("auto", None) or isinstance(unlabelled, Integral)):
        raise ValueError(f'unlabelled is {unlabelled!r}; give a whole number, None or "auto"')
    if not images:
        raise ValueError("there are no images; give one or more, and the strokes on each")
    drawn: set[int] = set()
    most = max(_MOST_FOUND // sum(len(cell_tiles(each.source.shape)) for each in images), 1000)
    canvases = _canvases(images) if unlabelled == "auto" else [unlabelled] * len(images)
    pairs = zip(images, canvases, strict=True)
    found = [part for each, canvas in pairs for part in _find(each, canvas, most, drawn)]
    if len(drawn) == 1 and unlabelled == "auto" and 0 in canvases:
        raise ValueError(
            "the strokes hold 1 value besides 0; draw a second class, "
            "or if 0 is one, pass unlabelled=None"
        )
    _check_class_count(drawn)
    labels = np.concatenate([part.labels for part in found] or [np.empty(0, int)])
    names, classes = np.unique(labels, return_inverse=True)
    if lost := drawn - set(names.tolist()):
        raise ValueError(f"the strokes of class {min(lost)} lie only on pixels that are left out")

    tiles = np.repeat(np.arange(len(found)), [len(part.labels) for part in found])
    places = np.concatenate([part.places for part in found])
    groups = np.concatenate([part.groups for part in found])
    strokes = Strokes(tiles, places, classes, groups + tiles * (groups.max() + 1), tiles)
    if len(classes) > _MOST_PIXELS:
        strokes = strokes.take(evenly_by_class(classes, _MOST_PIXELS))
    groups = _cut_long_strokes(strokes)
    strokes = strokes._replace(groups=groups, folds=assign_folds(strokes.classes, groups, FOLDS))

    scale = learn_scale([part.sample for part in found], _surroundings(found[0]))
    # Each image's type is matched once, from all of its strokes.
    values: dict[Source, list[Array]] = {}
    for part in found:
        values.setdefault(part.source, []).append(part.sample.values)
    levels = {key: match_scale(scale, np.concatenate(own))["levels"] for key, own in values.items()}
    stroked = [StrokedTile(part.source, part.tile, levels[part.source]) for part in found]
    return stroked, strokes, names, scale


def _find(
    image: Training, canvas: int | str | None, most: int, drawn: set[int]
) -> Iterator[_Found]:
    """Yield at most ``most`` valid pixels of each tile with strokes; add labels to ``drawn``."""
    for tile in cell_tiles(image.source.shape):
        marks, stroked = _read(image.strokes, tile)
        if canvas is not None:
            stroked &= marks != canvas
        if not stroked.any():
            continue
        drawn.update(np.unique(marks[stroked]).tolist())
        if len(drawn) > MAX_CLASSES:
            _check_class_count(drawn)
        pixels = image.source.read(tile.window)
        places = np.flatnonzero(stroked & _core.valid_pixels(pixels).view(bool))
        if not len(places):
            continue
        rows, cols = np.divmod(places, marks.shape[1])
        labels = marks[rows, cols]
        groups = _connect(rows, cols, labels)
        if len(places) > most:
            kept = evenly_by_class(np.unique(labels, return_inverse=True)[1], most)
            rows, cols, labels, groups = rows[kept], cols[kept], labels[kept], groups[kept]
        step = -(-len(rows) // _MOST_VALUES)
        sample = sample_pixels(pixels, (rows[::step], cols[::step]))
        yield _Found(image.source, tile, np.column_stack([rows, cols]), labels, groups, sample)


def _read(strokes: Any, tile: Tile) -> tuple[Array, Array]:
    """Return the labels in a tile, and where they are neither masked nor NaN."""
    marks = strokes[tile.window]
    marks = marks.compute() if is_lazy(marks) else marks
    values = np.asarray(marks)
    return as_labels(marks, "strokes"), ~np.ma.getmaskarray(marks) & (values == values)


def _canvases(images: Sequence[Training]) -> list[int | None]:
    """Return each image's value of no stroke, or None if such pixels are masked or NaN.

    An image that is mostly labelled does not show its own, and follows one that does.
    """
    shown = [_shown_canvas(each.strokes) for each in images]
    usual = next((found[0] for found in shown if found), 0)
    return [found[0] if found else usual for found in shown]


def _shown_canvas(strokes: Any) -> list[int | None]:
    """Return what most pixels hold, if that is 0, −1, or (as None) masked or NaN."""
    counts: Counter[int | None] = Counter()
    for tile in cell_tiles(strokes.shape):
        marks, known = _read(strokes, tile)
        counts[None] += int(np.count_nonzero(~known))
        for value in (0, -1, 255):
            counts[value] += int(np.count_nonzero(known & (marks == value)))
    size = strokes.shape[0] * strokes.shape[1]
    if counts[-1] > size / 2:
        return [-1]
    if counts[255] > size / 2 and counts[0]:
        raise ValueError(
            "it is unclear whether 0 is a class, since most of strokes is 255; "
            "pass unlabelled=255 if it is, and unlabelled=0 if it is not"
        )
    if counts[None] <= max(counts[0], size / 2):
        return [0] if counts[0] + counts[None] > size / 2 and not counts[-1] else []
    if counts[0] > 4 * (size - counts[None] - counts[0]):
        raise ValueError(
            "it is unclear whether 0 is a class, since most of strokes is masked or NaN; "
            "pass unlabelled=None if it is, and unlabelled=0 if it is not"
        )
    return [None]


def _connect(rows: Array, cols: Array, labels: Array) -> Array:
    """Return, for each pixel, the number of its stroke."""
    groups = np.zeros(len(labels), np.int64)
    grid = np.empty((rows.max() // _GAP + 1, cols.max() // _GAP + 1), bool)
    for label in np.unique(labels):
        own = labels == label
        places = rows[own] // _GAP, cols[own] // _GAP
        grid[:] = False
        grid[places] = True
        groups[own] = groups.max() + ndimage.label(grid, np.ones((3, 3)))[0][places]
    return groups


def _cut_long_strokes(strokes: Strokes) -> Array:
    """Return groups of which none holds much more than a fold's share of its class."""
    _, firsts, groups, sizes = np.unique(
        strokes.groups, return_index=True, return_inverse=True, return_counts=True
    )
    shares = sizes / np.bincount(strokes.classes)[strokes.classes[firsts]]
    pieces = np.ceil(shares * FOLDS / 1.3).astype(int)
    cut = groups * FOLDS
    for group in np.flatnonzero(pieces > 1):
        members = np.flatnonzero(groups == group)
        places = strokes.places[members]
        along = np.argsort(places[:, np.ptp(places, axis=0).argmax()], kind="stable")
        cut[members[along]] += np.arange(len(members)) * pieces[group] // len(members)
    return cut


def _surroundings(part: _Found) -> Array:
    pixels = part.source.read(part.tile.window)
    values = sample_pixels(pixels, np.s_[::8, ::8]).values
    return values if len(values) else part.sample.values


def _check_class_count(labels: set[int]) -> None:
    if not 2 <= len(labels) <= MAX_CLASSES:
        count = f"over {MAX_CLASSES}" if len(labels) > MAX_CLASSES else len(labels)
        raise ValueError(f"the strokes hold {count} value(s); draw 2 to {MAX_CLASSES} classes")
