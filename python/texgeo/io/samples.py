"""The samples of a file: the whole image, or square tiles of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from texgeo import _core
from texgeo.greylevel.transformers import GreyLevelFeatures
from texgeo.images.batches import Array, as_image
from texgeo.images.patches import check_tile
from texgeo.io.errors import FileError
from texgeo.io.tables import Row
from texgeo.runtime.arguments import whole_number


class Place(NamedTuple):
    """Where a sample lies."""

    file: int
    """The position of `path` in the list of files."""
    path: Path
    row: int
    column: int

    def columns(self, tiled: bool) -> Row:
        """Return the first cells of the sample's row in a table."""
        if tiled:
            return {"path": str(self.path), "row": self.row, "column": self.column}
        return {"path": str(self.path)}


class Sample(NamedTuple):
    """A `Place` and its pixels."""

    file: int
    path: Path
    row: int
    column: int
    pixels: Array

    @property
    def place(self) -> Place:
        return Place(*self[:4])


@dataclass(frozen=True)
class Tiling:
    """How images are cut into square tiles, and which of those are samples."""

    side: int
    overlap: int = 0
    cover_edges: bool = False
    """Add a last tile that ends at the edge. Otherwise the remainder is dropped."""
    least_valid: float = 0.1
    """A sample has valid pixels in over this share of its area."""
    blank: float | None = None
    """A sample's standard deviation is over this."""

    def __post_init__(self) -> None:
        if whole_number("overlap", self.overlap, 0) >= whole_number("tile", self.side):
            raise ValueError(f"overlap is {self.overlap}; it must be under the tile, {self.side}")
        if self.blank is not None and not self.blank >= 0:
            raise ValueError(f"blank is {self.blank}; give a standard deviation of 0 or more")

    @property
    def step(self) -> int:
        return self.side - self.overlap

    def starts(self, shape: tuple[int, ...]) -> tuple[list[int], list[int]]:
        """Return the top rows and the left columns of the tiles of an image."""
        if not self.cover_edges:
            check_tile(shape, self.side)
        rows, columns = (
            [*range(0, last, self.step), last]
            if self.cover_edges
            else [*range(0, last + 1, self.step)]
            for last in (max(length - self.side, 0) for length in shape[:2])
        )
        return rows, columns

    def cut(
        self, pixels: Array, rows: list[int], columns: list[int], corner: tuple[int, int] = (0, 0)
    ) -> Iterator[tuple[int, int, Array]]:
        """Yield the tiles that have enough valid pixels; ``pixels`` start at ``corner``."""
        valid = _core.valid_pixels(as_image(pixels)) if _can_lack_pixels(pixels) else None
        for row in rows:
            down = slice(row - corner[0], row - corner[0] + self.side)
            for column in columns:
                window = down, slice(column - corner[1], column - corner[1] + self.side)
                if valid is None or (
                    np.count_nonzero(valid[window]) > self.least_valid * valid[window].size
                ):
                    yield row, column, pixels[window]

    def textured(self, tiles: list[Array]) -> list[bool]:
        """Tell which tiles are not blank."""
        if self.blank is None:
            return [True] * len(tiles)
        variances = GreyLevelFeatures("stat_var").transform(tiles)[:, 0]
        return (variances > self.blank**2).tolist()


def read_sample(raster: Any, row: int, column: int, tile: int | None) -> Array:
    """Read the tile at a place of an open raster, or all of it."""
    return raster[row : row + tile, column : column + tile] if tile else raster[:, :]


def check_any_valid(pixels: Array, path: Path, volume: bool = False) -> Array:
    """Return ``pixels``, which must not all be missing."""
    if _can_lack_pixels(pixels):
        low, high = _core.value_range(as_image(pixels, volume=volume))
        if low > high:
            raise FileError(f"{path}: it has no valid pixel: all are transparent, nodata or NaN")
    return pixels


def _can_lack_pixels(pixels: Array) -> bool:
    """Tell whether what a raster gave can have missing pixels, without looking at them."""
    return pixels.dtype.kind == "f" or np.ma.isMaskedArray(pixels)
