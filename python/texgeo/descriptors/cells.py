"""Vectors for the 4×4 cells of an image, a tile at a time."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array, Batch, Window
from texgeo.images.tiles import Tile, cell_counts, in_cells, tiles

CELL = _core.CELL_SIDE
_TILE = 512
_CACHE_BYTES = 256 << 20


def cell_tiles(shape: Sequence[int]) -> list[Tile]:
    """Cover an image with tiles whose halo serves their cells and their pixels."""
    return tiles(shape, _TILE, max(_core.CELL_REACH, _core.PIXEL_REACH), CELL)


def cell_shape(shape: Sequence[int]) -> tuple[int, ...]:
    return cell_counts(shape, CELL)


def cells_of(window: Window) -> Window:
    return in_cells(window, CELL)


def describe_cells(outer: Batch, levels: Array, tile: Tile, wanted: Array | bool = True) -> Array:
    """Return ``(rows, columns, values)`` for the cells of ``tile``, given its ``outer`` pixels.

    A cell gives NaN if it is not ``wanted``, or is far from any valid pixel.
    """
    marks = np.zeros(cell_shape(outer.shape), np.uint8)
    marks[cells_of(tile.inner)] = wanted
    return _core.local_descriptors(outer, levels, marks)[cells_of(tile.inner)]


class CellCache:
    """The descriptors of the tiles that were used last, found by their pixels' values."""

    def __init__(self) -> None:
        self._tiles: OrderedDict[bytes, Array] = OrderedDict()
        self._lock = Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return CellCache, ()  # a pickle holds no descriptors

    def describe(
        self, outer: Batch, levels: Array, tile: Tile, *, keep: bool, wanted: Array | bool = True
    ) -> Array:
        """Return `describe_cells`. With ``keep``, describe all cells, and remember them."""
        if not keep and not self._tiles:
            return describe_cells(outer, levels, tile, wanted)
        key = _digest(outer, levels, tile)
        with self._lock:
            if key in self._tiles:
                self._tiles.move_to_end(key)
                return self._tiles[key]
        if not keep:
            return describe_cells(outer, levels, tile, wanted)
        cells = np.ascontiguousarray(describe_cells(outer, levels, tile))
        with self._lock:
            self._tiles[key] = cells
            while sum(kept.nbytes for kept in self._tiles.values()) > _CACHE_BYTES:
                self._tiles.popitem(last=False)
        return cells


def _digest(outer: Batch, levels: Array, tile: Tile) -> bytes:
    pixels, mask = outer.stacks[0], outer.masks[0]
    digest = hashlib.sha256(repr((pixels.shape, pixels.dtype, outer.roles, tile.inner)).encode())
    for values in (levels, pixels) if mask is None else (levels, pixels, mask):
        digest.update(np.ascontiguousarray(values).data)
    return digest.digest()
