"""Reads the cells under strokes, from images of any size."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from texgeo.descriptors.cells import CELL, Tile, computed, describe_cells, read_window, tiles
from texgeo.descriptors.pixel_scale import PixelScale, learn_scale, match_scale, valid_values
from texgeo.greylevel.maps import as_labels
from texgeo.images.batches import Array, as_image
from texgeo.learning.kernel_ridge import evenly_by_class

MAX_CLASSES = 255
_MOST_CELLS = 20_000


class _Source(NamedTuple):
    """One tile of a training image, and the cells in it that bear one label."""

    image: Any
    mask: Any
    tile: Tile
    cells: Array
    labels: Array

    def stroked(self) -> Array:
        marks = np.zeros([part.stop - part.start for part in self.tile.cells], bool)
        marks.flat[self.cells] = True
        return marks


def read_strokes(image: Any, strokes: Any, mask: Any) -> tuple[Array, Array, PixelScale]:
    """Return the vectors and labels of stroked cells, and the scale that they were read at."""
    sources = [source for triple in _triples(image, strokes, mask) for source in _find(*triple)]
    labels = np.concatenate([source.labels for source in sources] or [np.empty(0)])
    names = np.unique(labels)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise ValueError(
            f"the strokes hold {len(names)} value(s) other than 0; draw 2 to {MAX_CLASSES} classes"
        )
    wanted = np.zeros(len(labels), bool)
    wanted[evenly_by_class(labels, _MOST_CELLS)] = True
    ends = np.cumsum([len(source.labels) for source in sources])
    sources = [
        source._replace(cells=source.cells[kept], labels=source.labels[kept])
        for source, kept in zip(sources, np.split(wanted, ends[:-1]), strict=True)
        if kept.any()
    ]

    samples = [(source, sample) for source in sources if len(sample := _sample(source))]
    sources = [source for source, _ in samples]
    labels = np.concatenate([labels[:0], *(source.labels for source in sources)])
    _check_kept(names, labels)
    scale = learn_scale([sample for _, sample in samples])
    # Each image's type is matched once, from all of its strokes.
    scales = {
        key: match_scale(scale, np.concatenate([sample for _, sample in group]))
        for key, group in groupby(samples, lambda pair: id(pair[0].image))
    }
    vectors = np.concatenate([_describe(source, scales[id(source.image)]) for source in sources])
    known = ~np.isnan(vectors[:, 0])
    _check_kept(names, labels[known])
    return vectors[known], labels[known], scale


def _triples(image: Any, strokes: Any, mask: Any) -> Iterator[tuple[Any, Any, Any]]:
    several = (
        isinstance(strokes, list | tuple)
        and len(strokes) > 0
        and len(_sliceable(strokes[0]).shape) > 1
    )
    if not several:
        image, strokes, mask = [image], [strokes], [mask]
    masks = [None] * len(strokes) if mask is None else mask
    if not len(image) == len(strokes) == len(masks):
        raise ValueError(f"there are {len(strokes)} stroke images; give as many images and masks")
    for pixels, marks, valid in zip(image, strokes, masks, strict=True):
        if not hasattr(pixels, "shape"):
            batch = as_image(pixels, mask=valid)
            pixels, valid = batch.stacks[0][0], batch.masks[0]
        marks, valid = _sliceable(marks), None if valid is None else _sliceable(valid)
        for name, other in (("strokes", marks), ("mask", valid)):
            if other is not None and (len(other.shape) != 2 or other.shape != pixels.shape[:2]):
                raise ValueError(
                    f"{name} has shape {other.shape}, but the image needs {pixels.shape[:2]}; "
                    "give one value a pixel"
                )
        yield pixels, marks, valid


def _sliceable(values: Any) -> Any:
    return values if hasattr(values, "shape") else np.asarray(values)


def _find(image: Any, strokes: Any, mask: Any) -> Iterator[_Source]:
    for tile in tiles(strokes.shape):
        marks = as_labels(computed(strokes[tile.pixels]), "strokes")
        rows, cols = np.nonzero(marks)
        labels = marks[rows, cols]
        if len(labels):
            names, classes = np.unique(labels, return_inverse=True)
            width = -(-marks.shape[1] // CELL)
            pairs = np.unique((rows // CELL * width + cols // CELL) * len(names) + classes)
            yield _Source(image, mask, tile, pairs // len(names), names[pairs % len(names)])


def _describe(source: _Source, scale: PixelScale) -> Array:
    image = read_window(source.image, source.mask, source.tile.outer)
    cells = describe_cells(image, scale, source.tile, source.stroked())
    return cells[np.divmod(source.cells, cells.shape[1])]


def _sample(source: _Source) -> Array:
    """Return the valid pixels of the stroked cells, as ``(n, bands)``."""
    image = read_window(source.image, source.mask, source.tile.pixels)
    rows, cols = (np.arange(side) // CELL for side in image.stacks[0].shape[1:3])
    return valid_values(image, source.stroked()[rows][:, cols])


def _check_kept(names: Array, labels: Array) -> None:
    if len(lost := np.setdiff1d(names, labels)):
        raise ValueError(f"the strokes of class {lost[0]} lie only on pixels that are left out")
