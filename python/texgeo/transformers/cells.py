"""Vectors for the 4×4 cells of an image, a tile at a time."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np

from texgeo import _core
from texgeo.arrays.images import Array, Batch

CELL = _core.CELL_SIDE
_TILE = 768

Window: TypeAlias = tuple[slice, slice]


class PixelScale(TypedDict):
    """What the training images say about pixel values."""

    centre: float
    spread: float
    white: float
    """The usual largest value of their type."""
    bands: int
    """The number of colours or spectral bands; 0 for grey."""


class Tile(NamedTuple):
    """Pixels, with and without the margin that their cells read, and those cells."""

    pixels: Window
    outer: Window
    cells: Window
    inner: Window
    inner_cells: Window
    """The last two are `pixels` and `cells`, counted from the corner of `outer`."""


def tiles(shape: Sequence[int]) -> Iterator[Tile]:
    def cells(pixels: slice) -> slice:
        return slice(pixels.start // CELL, -(-pixels.stop // CELL))

    def cut(size: int) -> Iterator[tuple[slice, ...]]:
        for start in range(0, size, _TILE):
            stop = min(start + _TILE, size)
            outer = slice(max(start - _core.CELL_REACH, 0), min(stop + _core.CELL_REACH, size))
            pixels, inner = slice(start, stop), slice(start - outer.start, stop - outer.start)
            yield pixels, outer, cells(pixels), inner, cells(inner)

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
    bands = min(scale["bands"], _core.MAX_BANDS)
    cells = _core.local_descriptors(image, scale["centre"], scale["spread"], bands, marks)
    return cells[tile.inner_cells]


def count_bands(channels: int) -> int:
    """Return how many channels hold colours; an alpha channel does not."""
    return channels if channels > 4 else 3 if channels > 2 else 0


def check_bands(scale: PixelScale, channels: int) -> None:
    if scale["bands"] not in (0, count_bands(channels)):
        raise ValueError(
            f"the image has {count_bands(channels) or 1} band(s), and the segmenter learned from "
            f"{scale['bands']}; fit it to images like this one"
        )


def white_of(dtype: np.dtype[Any]) -> float:
    return float(np.iinfo(dtype).max) if dtype.kind in "iu" else 1.0


def match_scale(scale: PixelScale, image: Batch) -> PixelScale:
    """Return the scale for ``image``, which may have another type than the training images.

    Changing the type either keeps the values, or stretches them to the new type's range. The two
    differ by 255 or more, so the size of the values tells which was done.
    """
    pixels = image.stacks[0]
    check_bands(scale, pixels.shape[-1])
    white = white_of(pixels.dtype)
    stretch = white / scale["white"]
    if 1 / 4 < stretch < 4:
        return scale
    size = max(map(abs, _core.value_range(image)))
    usual = abs(scale["centre"]) + 2 * scale["spread"]
    if (size > usual * stretch**0.5) != (stretch > 1):
        return scale
    return PixelScale(
        centre=scale["centre"] * stretch,
        spread=scale["spread"] * stretch,
        white=white,
        bands=scale["bands"],
    )
