"""TIFF through tifffile, which knows microscopy's dialects. Scenes are handed on to GDAL."""

import math
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from html import unescape
from itertools import product
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from texgeo.images.batches import Array
from texgeo.io.errors import check_sides, check_size, truncated
from texgeo.io.sources import RGB_NAMES, DecodedSource, Source, Window
from texgeo.io.stacks import Stack, find_stack

SOFTWARE = "texgeo"
_GDAL_METADATA, _GDAL_NODATA = 42112, 42113
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_APERIO_YCBCR = 33003
_MANY_BLOCKS = 256
"""From here on it pays that GDAL goes from block to block without locking the interpreter."""
_CACHE_BYTES = 2**26
_MOST_BARE_BANDS = 16


class TiffSource(Source):
    """Decodes the strips or tiles that a window touches, on the thread that asks."""

    def __init__(self, tiff: Any, stack: Stack) -> None:
        page = stack.page
        shape = (page.imagelength, page.imagewidth, stack.channels * page.samplesperpixel)
        super().__init__(shape, page.dtype)
        self._tiff, self._stack, self._page = tiff, stack, page
        self._lock = threading.RLock()
        self.depth, self.names, self.spacing = stack.depth, stack.names, stack.spacing
        if stack.offset is not None:
            self.block_shape = (1, 1)
        elif page.is_tiled:
            self.block_shape = (page.tilelength, page.tilewidth)
        else:
            self.block_shape = (page.rowsperstrip, self.width)
        self._decoded: Any = None

    def read(self, window: Window, bands: Sequence[int], plane: int) -> Array:
        page, samples = self._page, self._page.samplesperpixel
        plane, level = divmod(plane, page.imagedepth)
        numbers = self._stack.page_numbers[plane]
        if page.planarconfig == 1 and list(bands) == list(range(samples)):
            return self._read_layer(numbers[0], 0, level, window)
        separate = page.planarconfig != 1
        layers, columns = {}, []
        for channel, sample in (divmod(band, samples) for band in bands):
            key = (numbers[channel], sample if separate else 0)
            if key not in layers:
                layers[key] = self._read_layer(*key, level, window)
            columns.append(layers[key][..., 0 if separate else sample])
        return np.stack(columns, axis=-1)

    def close(self) -> None:
        self._decoded = None
        self._tiff.close()

    def _read_layer(self, number: int, sample: int, level: int, window: Window) -> Array:
        """Return ``(h, w, samples)`` of one page, or of one of its separate planes."""
        page, (rows, columns) = self._page, window
        if self._stack.offset is not None:
            return self._read_raw(number, sample, level, window)
        height, width = self.block_shape
        down, across = -(-self.height // height), -(-self.width // width)
        deep, (layer, level) = -(-page.imagedepth // page.tiledepth), divmod(level, page.tiledepth)
        with self._lock:
            if self._decoded is None:
                check_size(math.prod(page.chunks))
                # Neighbouring windows share blocks, and some files are one compressed strip.
                room = _CACHE_BYTES // (math.prod(page.chunks) * self.dtype.itemsize)
                self._decoded = lru_cache(max(room, self.count // page.shaped[-1]))(self._decode)
        shape = (rows.stop - rows.start, columns.stop - columns.start, page.shaped[-1])
        values = np.zeros(shape, self.dtype)
        for row, column in product(
            range(rows.start // height, -(-rows.stop // height)),
            range(columns.start // width, -(-columns.stop // width)),
        ):
            block = self._decoded(number, ((sample * deep + layer) * down + row) * across + column)
            if block is not None:
                top, left = row * height - rows.start, column * width - columns.start
                target = values[max(top, 0) : top + height, max(left, 0) : left + width]
                block = block[level, max(-top, 0) :, max(-left, 0) :]
                target[...] = block[: target.shape[0], : target.shape[1]]
        return values

    def _decode(self, number: int, index: int) -> Array | None:
        with self._lock:
            page = self._stack.get_page(number)
            if not (size := page.databytecounts[index]):
                return None
            file = page.parent.filehandle
            file.open()  # The other files of an OME set are closed.
            file.seek(page.dataoffsets[index])
            content = file.read(size)
            if page.parent is not self._tiff:
                file.close()
            decode = page.keyframe.decode
        if len(content) < size:
            raise truncated()
        tables = {"jpegtables": page.jpegtables, "jpegheader": page.keyframe.jpegheader}
        return decode(content, index, **tables)[0]

    def _read_raw(self, number: int, sample: int, level: int, window: Window) -> Array:
        page, file = self._page, self._tiff.filehandle
        _, depth, height, width, samples = page.shaped
        dtype = self.dtype.newbyteorder(self._tiff.byteorder)
        rows, columns = window
        shape = (rows.stop - rows.start, width, samples)
        row = (sample * depth + level) * height + rows.start
        start = self._stack.offset + number * page.nbytes + row * width * samples * dtype.itemsize
        if start + math.prod(shape) * dtype.itemsize > file.size:
            raise truncated()
        with self._lock:
            if columns.stop - columns.start == width:
                file.seek(start)
                return file.read_array(dtype, math.prod(shape)).reshape(shape)
            mapped = file.memmap_array(dtype, shape, start)
        return np.array(mapped[:, columns], self.dtype)


def open_tiff(path: str, has_sidecar: bool) -> Source:
    """Open a TIFF with the library that understands all of it; the file alone decides which."""
    with ExitStack() as cleanup:
        tiff = cleanup.enter_context(tifffile.TiffFile(path))
        stack = find_stack(tiff)
        page = stack.page
        if page.dtype is None:
            raise ValueError(f"texgeo does not read its {page.bitspersample}-bit sample format")
        check_sides(page.imagelength, page.imagewidth)
        last = max(range(len(page.dataoffsets)), key=page.dataoffsets.__getitem__)
        if page.dataoffsets[last] + page.databytecounts[last] > page.parent.filehandle.size:
            raise truncated()
        if _holds_bands_as_columns(stack):
            shape = (stack.depth, page.imagelength, page.imagewidth)
            return DecodedSource(shape, page.dtype, lambda: tifffile.imread(path))
        source: Source
        alone = (stack.depth, stack.channels, page.index) == (1, 1, 0)
        if alone and (has_sidecar or stack.has_mask or _needs_gdal(page)):
            from texgeo.io.gdal import GdalSource

            source = GdalSource(path, "GTiff")
            converted = page.photometric not in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE)
        elif page.compression not in tifffile.TIFF.DECOMPRESSORS:
            name = getattr(page.compression, "name", page.compression)
            raise ValueError(f"texgeo does not read its compression, {name}; save it with LZW")
        else:
            source, converted = TiffSource(tiff, stack), False
        if not converted:
            _declare_colours(source, page, stack)
        if isinstance(source, TiffSource):
            _declare_scene(source, page)
        premultiplied = EXTRASAMPLE.ASSOCALPHA in page.extrasamples
        source.premultiplied = premultiplied and source.alpha is not None
        source.alpha_by_default = not premultiplied and page.software != SOFTWARE
        source.orientation = 1 if page.is_geotiff else page.tags.valueof(274, 1)  # as in a GIS
        source.lossy = page.compression in _JPEG
        if isinstance(source, TiffSource):
            cleanup.pop_all()
        return source


def _holds_bands_as_columns(stack: Stack) -> bool:
    """tifffile saves a bare ``(h, w, bands)`` array that is not RGB as ``h`` narrow pages."""
    page = stack.page
    return (
        page.is_shaped
        and "axes" not in page.description
        and page.samplesperpixel == 1
        and page.imagewidth <= min(_MOST_BARE_BANDS, stack.depth / 4, page.imagelength / 4)
    )


def _needs_gdal(page: Any) -> bool:
    return (
        page.compression not in tifffile.TIFF.DECOMPRESSORS
        or page.compression == COMPRESSION.LERC  # It holds a mask.
        or (page.compression in _JPEG and page.is_geotiff)  # Decoders differ in chroma.
        or (page.is_geotiff and len(page.dataoffsets) > _MANY_BLOCKS)
        or (_GDAL_NODATA in page.tags and 0 in page.databytecounts)
        or "NODATA_VALUES" in page.tags.valueof(_GDAL_METADATA, "")
    )


def _declare_scene(source: Source, page: Any) -> None:
    """Take what GDAL's own two tags say. GDAL needs a millisecond just to open a file."""
    bands = range(source.count)
    if nodata := page.tags.valueof(_GDAL_NODATA, "").strip():
        source.nodata = [float(nodata.replace(",", "."))] * source.count
    if _GDAL_METADATA not in page.tags:
        return
    said: dict[Any, str] = {
        (item.get("role", item.get("name")), int(item.get("sample", -1))): item.text or ""
        for item in ElementTree.fromstring(page.tags[_GDAL_METADATA].value)
    }
    # GDAL escapes its texts twice.
    source.names = source.names or [unescape(said.get(("description", n), "")) for n in bands]
    scales = [(float(said.get(("scale", n), 1)), float(said.get(("offset", n), 0))) for n in bands]
    source.scales = scales if set(scales) != {(1, 0)} else ()
    source.colours_are_labels = said.get(("labels", -1)) == "colours"
    kinds = {n: colour for colour, n in zip(RGB_NAMES, source.rgb or (), strict=False)}
    kinds |= {} if source.alpha is None else {source.alpha: "alpha"}
    kinds |= {n: said["colorinterp", n].lower() for n in bands if ("colorinterp", n) in said}
    source.declare_kinds([kinds.get(n, "") for n in bands])


def _declare_colours(source: Source, page: Any, stack: Stack) -> None:
    """Say what the samples of a page mean. A table that only serves display is passed over."""
    kind, extra = page.photometric, page.extrasamples
    shown = page.dtype.kind in "bu" and not stack.measured
    source.palette = None
    if kind == PHOTOMETRIC.RGB or (
        kind == PHOTOMETRIC.YCBCR and page.compression in (*_JPEG, _APERIO_YCBCR)
    ):
        source.rgb = (0, 1, 2) if stack.channels == 1 else None
    elif kind == PHOTOMETRIC.PALETTE:
        if shown and page.bitspersample <= 8:
            shift = 8 if page.colormap.max() > 255 else 0
            source.palette = (page.colormap.T >> shift).astype(np.uint8)
    elif kind == PHOTOMETRIC.MINISWHITE:
        if page.bitspersample == 1 or (shown and 262 in page.tags and source.count == 1):
            source.white = 2**page.bitspersample - 1
    elif kind == PHOTOMETRIC.SEPARATED and source.count == 4:
        source.white = 1 if page.dtype.kind == "f" else 2**page.bitspersample - 1
    elif kind != PHOTOMETRIC.MINISBLACK:
        name = getattr(kind, "name", kind)
        raise ValueError(f"texgeo does not read the colour space {name}; save it as RGB or grey")
    if any(extra) and stack.channels == 1:
        source.alpha = source.count - len(extra) + [*map(bool, extra)].index(True)
