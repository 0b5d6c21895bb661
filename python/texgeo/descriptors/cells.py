"""Vectors for the 4×4 cells of an image, a tile at a time."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from texgeo import _core
from texgeo.descriptors.pixel_scale import PixelScale
from texgeo.images.batches import Array, Batch, as_image
from texgeo.images.lazy import is_lazy

CELL = _core.CELL_SIDE
_TILE = 768
_SAMPLE_SIDE = 64

Window: TypeAlias = tuple[slice, slice]


class Tile(NamedTuple):
    """Pixels, with and without the margin that their cells read, and those cells."""

    pixels: Window
    outer: Window
    cells: Window
    inner_cells: Window
    """`cells`, counted from the corner of `outer`."""


def tiles(shape: Sequence[int]) -> Iterator[Tile]:
    def cells(pixels: slice) -> slice:
        return slice(pixels.start // CELL, -(-pixels.stop // CELL))

    def cut(size: int) -> Iterator[tuple[slice, ...]]:
        for start in range(0, size, _TILE):
            stop = min(start + _TILE, size)
            outer = slice(max(start - _core.CELL_REACH, 0), min(stop + _core.CELL_REACH, size))
            pixels, inner = slice(start, stop), slice(start - outer.start, stop - outer.start)
            yield pixels, outer, cells(pixels), cells(inner)

    return (Tile(*zip(*axes, strict=True)) for axes in product(cut(shape[0]), cut(shape[1])))


def crop(image: Batch, window: Window) -> Batch:
    rows, cols = window
    mask = image.masks[0]
    return Batch(
        [image.stacks[0][:, rows, cols]], [None if mask is None else mask[..., rows, cols]]
    )


def describe_cells(
    image: Batch, scale: PixelScale, tile: Tile, wanted: Array | bool = True
) -> Array:
    """Return ``(rows, columns, values)`` for the cells of ``tile``, given its outer pixels.

    A cell gives NaN if it is not ``wanted``, or is far from any valid pixel.
    """
    marks = np.zeros([-(-side // CELL) for side in image.stacks[0].shape[1:3]], np.uint8)
    marks[tile.inner_cells] = wanted
    cells = _core.local_descriptors(image, scale["levels"], marks)
    return cells[tile.inner_cells]


def computed(values: Any) -> Any:
    return values.compute() if is_lazy(values) else values


def read_window(image: Any, mask: Any, window: Window) -> Batch:
    """Read part of anything that is sliced by rows and columns."""
    return as_image(computed(image[window]), mask=None if mask is None else computed(mask[window]))


def sample_windows(shape: Sequence[int]) -> Iterator[Window]:
    """Yield a few small windows that are spread over an image, or cover a small one."""

    def cut(size: int) -> list[slice]:
        if size <= 4 * _SAMPLE_SIDE:
            return [slice(0, size)]
        starts = ((size - _SAMPLE_SIDE) * k // 8 for k in (1, 3, 5, 7))
        return [slice(start, start + _SAMPLE_SIDE) for start in starts]

    return product(cut(shape[0]), cut(shape[1]))
