"""Writes a raster window by window, from any thread and in any order."""

import io
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, atomic_output, check_output, write_at
from texgeo.io.colours import Colours, to_palette
from texgeo.io.errors import check_size, naming
from texgeo.io.formats import TIFF_SUFFIXES
from texgeo.io.images import write_image, write_npy_header
from texgeo.io.position import Position
from texgeo.io.rasters import Raster
from texgeo.io.sources import Window

Write: TypeAlias = Callable[[Window, Array], None]

RASTER_SUFFIXES = (*TIFF_SUFFIXES, ".npy")


@contextmanager
def create_raster(
    path: PathLike,
    like: Any,
    dtype: DTypeLike,
    names: Sequence[str],
    *,
    tags: Mapping[str, Any] | None = None,
    colours: Colours | None = None,
    nodata: float | None = None,
) -> Iterator[Write]:
    """Give a function that writes ``(h, w, bands)`` blocks. The file appears when all is done.

    ``like`` is a `Raster` or a `Grid`. Each pixel is to be written once. A TIFF holds the bands'
    ``names``, the ``tags``, the position, and ``nodata``, by default NaN for floats and else 0.
    ``colours`` gives RGB for labels of 8 bits, or of 16 in a TIFF. A PNG is held whole.
    """
    check_output(path, like.source.files if isinstance(like, Raster) else ())
    dtype, suffix = np.dtype(dtype), Path(path).suffix.lower()
    shape = (*like.shape[:2], len(names))
    position = None if isinstance(like, np.ndarray) or suffix == ".npy" else like.position
    if nodata is None:
        nodata = np.nan if dtype.kind == "f" else 0
    if suffix in TIFF_SUFFIXES:
        from texgeo.io.geotiff import TileWriter, make_header

        header = make_header(shape, dtype, position, names, tags or {}, colours, nodata)
        with atomic_output(path) as draft, TileWriter(draft, header, shape, dtype, nodata) as tiles:
            yield _fitted(tiles.write, shape, dtype)
            tiles.finish()
    elif suffix == ".npy":
        with atomic_output(path) as draft, draft.open("wb") as file:
            write_npy_header(file, shape if len(names) > 1 else shape[:2], dtype)
            file.flush()
            yield _fitted(_row_writer(file, shape), shape, dtype)
    else:
        with naming(path):
            check_size(math.prod(shape))
        whole = np.full(shape, nodata, dtype)
        yield _fitted(whole.__setitem__, shape, dtype)
        _write_png(path, whole if len(names) > 1 else whole[..., 0], colours, nodata)
        if position:
            _write_position(f"{os.fspath(path)}.aux.xml", position)


def _fitted(write: Write, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Write:
    """Give ``write`` whole windows within the raster, and blocks of its type with a band axis."""

    def fitted(window: Window, block: Array) -> None:
        rows, columns = (range(side)[part] for side, part in zip(shape, window, strict=False))
        values = np.asarray(block, dtype).reshape(len(rows), len(columns), shape[2])
        write((slice(rows.start, rows.stop), slice(columns.start, columns.stop)), values)

    return fitted


def _row_writer(file: BinaryIO, shape: tuple[int, ...]) -> Write:
    """A memory map would be simpler, but a full disk would kill the process."""
    start = file.tell()

    def write(window: Window, block: Array) -> None:
        rows, columns = window
        for row, values in enumerate([block] if block.shape[1] == shape[1] else block, rows.start):
            offset = (row * shape[1] + columns.start) * shape[2] * block.itemsize
            write_at(file.fileno(), np.ascontiguousarray(values).data, start + offset)

    return write


def _write_png(path: PathLike, labels: Array, colours: Colours | None, nodata: float) -> None:
    if not colours or labels.dtype != np.uint8:
        write_image(path, np.ma.masked_equal(labels, nodata) if nodata else labels)
        return
    picture, content = Image.fromarray(labels), io.BytesIO()
    picture.putpalette(to_palette(colours).tobytes())
    picture.save(content, "PNG", transparency=int(nodata))
    with atomic_output(path) as draft:
        draft.write_bytes(content.getvalue())


def _write_position(path: PathLike, position: Position) -> None:
    """Write the side file in which GDAL looks for what a format cannot hold."""
    from xml.etree.ElementTree import Element, SubElement, tostring

    root, system = Element("PAMDataset"), position.crs.to_wkt() if position.crs else ""
    if position.gcps:
        points = SubElement(root, "GCPList", Projection=system)
        for point in position.gcps:
            place = {"Pixel": point.col, "Line": point.row, "X": point.x, "Y": point.y}
            SubElement(points, "GCP", {key: str(value) for key, value in place.items()})
    else:
        SubElement(root, "SRS").text = system
    if position.transform is not None:
        SubElement(root, "GeoTransform").text = ", ".join(map(str, position.transform.to_gdal()))
    if position.rpcs:
        items = SubElement(root, "Metadata", domain="RPC")
        for key, value in position.rpcs.to_gdal().items():
            SubElement(items, "MDI", key=key).text = value
    with atomic_output(path) as draft:
        draft.write_bytes(tostring(root))
