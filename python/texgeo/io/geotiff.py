"""Writes a tiled GeoTIFF. GDAL makes the header, and the tiles are appended to it here.

GDAL's own writer takes one thread's blocks at a time, and only logs a write that fails.
"""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import imagecodecs
import numpy as np
import rasterio
import tifffile
from rasterio.io import MemoryFile

from texgeo.images.batches import Array
from texgeo.io.atomic import start_flushing, write_at
from texgeo.io.colours import Colours
from texgeo.io.gdal import ignoring_no_position
from texgeo.io.position import Position
from texgeo.io.sources import Window
from texgeo.runtime.config import get_config

TILE = 256
_DEFLATE_LEVEL = 3
_CLASSIC_BYTES = 2**32 - 2**28


def make_header(
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    position: Position | None,
    names: Sequence[str],
    tags: Mapping[str, Any],
    colours: Colours | None,
    nodata: float,
) -> bytes:
    """Return a whole GeoTIFF that has no tiles yet."""
    height, width, count = shape
    size = -(-height // TILE) * -(-width // TILE) * count * TILE**2 * dtype.itemsize
    has_table = bool(colours) and count == 1 and dtype in (np.uint8, np.uint16)
    profile = {
        "width": width,
        "height": height,
        "count": count,
        "dtype": dtype.name,
        "nodata": nodata,
        "tiled": True,
        "blockxsize": TILE,
        "blockysize": TILE,
        "interleave": "band",
        "photometric": "palette" if has_table else "minisblack",
        "compress": "deflate" if _compresses(dtype) else "none",
        "bigtiff": "yes" if size > _CLASSIC_BYTES else "no",
        "sparse_ok": True,
    }
    if position:
        # rasterio wants a system for control points, if only an empty one.
        profile["crs"] = position.crs or (rasterio.CRS() if position.gcps else None)
        profile |= {"transform": position.transform, "gcps": position.gcps, "rpcs": position.rpcs}
    with MemoryFile() as memory:
        with ignoring_no_position():
            dataset = memory.open(driver="GTiff", **profile)
        with dataset:
            dataset.descriptions = [_encodable(name) for name in names]
            dataset.update_tags(**{key: _encodable(value) for key, value in tags.items()})
            if colours and has_table:
                dataset.write_colormap(1, {int(n): (*map(int, c[:3]),) for n, c in colours.items()})
        return memory.read()


class TileWriter:
    """Gathers windows into tiles, and stores each, on a pool of threads, as soon as it is whole."""

    def __init__(
        self, path: Path, header: bytes, shape: tuple[int, ...], dtype: np.dtype[Any], nodata: float
    ) -> None:
        path.write_bytes(header)
        self._path, self._shape, self._dtype, self._nodata = path, shape, dtype, nodata
        self._descriptor, self._end = os.open(path, os.O_WRONLY), len(header)
        tiles = (shape[2], -(-shape[0] // TILE), -(-shape[1] // TILE))
        self._offsets, self._sizes = np.zeros((2, *tiles), np.uint64)
        self._partial: dict[tuple[int, int], tuple[Array, int]] = {}
        """The tiles that windows have covered in part, and how many pixels of each."""
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(get_config()["threads"])

    def write(self, window: Window, block: Array) -> None:
        rows, columns = (range(part.start // TILE, -(-part.stop // TILE)) for part in window)

        def write_row(row: int) -> None:
            for column in columns:
                self._add(row, column, window, block)

        list(self._pool.map(write_row, rows))

    def finish(self) -> None:
        """Store what is left, and tell the header where the tiles are."""
        for (row, column), (tile, _) in self._partial.items():
            self._store(row, column, tile)
        with tifffile.TiffFile(self._path, mode="r+") as tiff:
            tags, kind = tiff.pages.first.tags, 16 if tiff.is_bigtiff else 4
            for name, values in (("TileOffsets", self._offsets), ("TileByteCounts", self._sizes)):
                tags[name].overwrite(values.ravel().tolist(), dtype=kind)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        os.close(self._descriptor)

    def _add(self, row: int, column: int, window: Window, block: Array) -> None:
        top, left = row * TILE - window[0].start, column * TILE - window[1].start
        part = np.moveaxis(block[max(top, 0) : top + TILE, max(left, 0) : left + TILE], -1, 0)
        count, height, width = part.shape
        if height == width == TILE:
            self._store(row, column, np.ascontiguousarray(part))
            return
        with self._lock:
            tile, covered = self._partial.pop((row, column), None) or (
                np.full((count, TILE, TILE), self._nodata, self._dtype),
                0,
            )
            tile[:, max(-top, 0) :, max(-left, 0) :][:, :height, :width] = part
            covered += height * width
            area = min(TILE, self._shape[0] - row * TILE) * min(
                TILE, self._shape[1] - column * TILE
            )
            if covered < area:
                self._partial[row, column] = (tile, covered)
                return
        self._store(row, column, tile)

    def _store(self, row: int, column: int, tile: Array) -> None:
        """Append the ``(bands, TILE, TILE)`` values."""
        if _compresses(self._dtype):
            pieces = [imagecodecs.deflate_encode(band, level=_DEFLATE_LEVEL) for band in tile]
            content, sizes = memoryview(b"".join(pieces)), [len(piece) for piece in pieces]
        else:
            content, sizes = tile.data, [tile[0].nbytes] * len(tile)
        with self._lock:
            start, self._end = self._end, self._end + content.nbytes
        self._sizes[:, row, column] = sizes
        self._offsets[:, row, column] = start + np.cumsum(sizes) - sizes
        write_at(self._descriptor, content, start)
        if not _compresses(self._dtype):
            start_flushing(self._descriptor, start, content.nbytes)


def _compresses(dtype: np.dtype[Any]) -> bool:
    """Feature values hardly compress, and trying takes longer than computing them."""
    return dtype.kind != "f"


def _encodable(value: Any) -> str:
    return str(value).encode(errors="backslashreplace").decode()
