"""Reads the cells under strokes, from images of any size."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from texgeo.arrays.images import Array, Batch, as_image
from texgeo.arrays.maps import as_labels
from texgeo.classifiers.kernel_ridge import evenly_by_class
from texgeo.transformers.cells import (
    CELL,
    PixelScale,
    Tile,
    count_bands,
    crop,
    describe_cells,
    match_scale,
    tiles,
    white_of,
)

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

    def read(self) -> Batch:
        mask = None if self.mask is None else _compute(self.mask[self.tile.outer])
        return as_image(_compute(self.image[self.tile.outer]), mask=mask)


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

    scale = _learn_scale(sources)
    vectors = np.concatenate([_describe(source, scale) for source in sources])
    known = ~np.isnan(vectors[:, 0])
    labels = labels[wanted][known]
    if len(lost := np.setdiff1d(names, labels)):
        raise ValueError(f"the strokes of class {lost[0]} lie only on pixels that are left out")
    return vectors[known], labels, scale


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


def _compute(values: Any) -> Any:
    return values.compute() if hasattr(values, "compute") else values


def _find(image: Any, strokes: Any, mask: Any) -> Iterator[_Source]:
    for tile in tiles(strokes.shape):
        marks = as_labels(_compute(strokes[tile.pixels]), "strokes")
        rows, cols = np.nonzero(marks)
        labels = marks[rows, cols]
        if len(labels):
            names, classes = np.unique(labels, return_inverse=True)
            width = -(-marks.shape[1] // CELL)
            pairs = np.unique((rows // CELL * width + cols // CELL) * len(names) + classes)
            yield _Source(image, mask, tile, pairs // len(names), names[pairs % len(names)])


def _describe(source: _Source, scale: PixelScale) -> Array:
    image = source.read()
    cells = describe_cells(image, match_scale(scale, image), source.tile, source.stroked())
    return cells[np.divmod(source.cells, cells.shape[1])]


def _learn_scale(sources: list[_Source]) -> PixelScale:
    """Take the scale from pixels under the strokes, which no stray value elsewhere can upset."""
    samples = [_sample(source) for source in sources]
    white = white_of(samples[0].dtype)
    values = np.concatenate([s.ravel() for s in samples if white_of(s.dtype) == white], dtype=float)
    centre, spread = (values.mean(), values.std()) if len(values) else (0, 0)
    widths = {sample.shape[1] for sample in samples}
    coloured = len(widths) == 1 and any((sample != sample[:, :1]).any() for sample in samples)
    return PixelScale(
        centre=float(centre),
        spread=float(spread or abs(centre) or 1),
        white=white,
        bands=widths.pop() if coloured else 0,
    )


def _sample(source: _Source) -> Array:
    """Return the valid pixels of the stroked cells, as ``(n, bands)``."""
    image = crop(source.read(), source.tile.inner)
    pixels, mask = image.stacks[0][0], image.masks[0]
    rows, cols = (np.arange(side) // CELL for side in pixels.shape[:2])
    values = pixels[
        source.stroked()[rows][:, cols] & (True if mask is None else mask.reshape(pixels.shape[:2]))
    ]
    if values.shape[1] in (2, 4):
        values = values[values[:, -1] != 0]
    values = values[:, : count_bands(values.shape[1]) or 1]
    return values[np.isfinite(values).all(axis=1)]
