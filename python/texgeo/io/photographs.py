"""PNG, JPEG and the other formats that are decoded whole.

imagecodecs decodes where it is faster than Pillow, or keeps a depth that Pillow cuts to 8 bits.
"""

import io
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, JpegImagePlugin, PngImagePlugin

from texgeo.images.batches import Array
from texgeo.io.errors import check_size, truncated
from texgeo.io.sources import DecodedSource, Source

MASK_NOTE = b"texgeo\0alpha is a mask"
"""A PNG text chunk by which a masked array reads back as one."""
_ORIENTATION = 274
_PNG_CHANNELS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_NETPBM = re.compile(rb"P([2356])" + rb"(?:\s|#[^\r\n]*[\r\n])+(\d+)" * 3 + rb"\s")


class _Photograph(DecodedSource):
    """Grey or RGB, and alpha after either."""

    indexed: Callable[[], Image.Image] | None = None
    """Opens the file in Pillow, if it has a palette or one bit a pixel."""

    def __init__(
        self, shape: tuple[int, int, int], dtype: Any, decode: Callable[[], Array], depth: int = 1
    ) -> None:
        super().__init__(shape, dtype, decode, depth)
        self.rgb = (0, 1, 2) if self.count > 2 else None
        self.alpha = self.count - 1 if self.count in (2, 4) else None

    def read_indices(self) -> Source:
        if self.indexed is None or self.depth > 1:
            return self
        picture = self.indexed()
        layers = [np.asarray(picture).astype(np.uint8)]
        if picture.has_transparency_data:
            layers.append(np.asarray(picture.convert("RGBA"))[..., 3])
        source = _Photograph(
            (self.height, self.width, len(layers)), "u1", lambda: np.dstack(layers)
        )
        source.orientation = self.orientation
        if picture.mode == "P":
            source.palette = np.array(picture.getpalette(), np.uint8).reshape(-1, 3)
        return source


def open_png(content: bytes) -> Source:
    if content.rfind(b"IEND") < 0:
        raise truncated()
    width, height, bits, kind = struct.unpack_from(">IIBB", content, 16)
    chunks, start = {}, 8
    while start + 12 <= len(content):
        length, name = struct.unpack_from(">I4s", content, start)
        chunks[name] = slice(start + 8, start + 8 + length)
        start += length + 12

    def in_pillow() -> Image.Image:
        return PngImagePlugin.PngImageFile(io.BytesIO(content))

    if b"acTL" in chunks and (animation := _from_pillow(in_pillow())).depth > 1:
        return animation
    channels = _PNG_CHANNELS[kind] + (b"tRNS" in chunks and kind < 4)
    dtype = np.uint16 if bits == 16 else np.uint8
    source = _Photograph((height, width, channels), dtype, lambda: imagecodecs.png_decode(content))
    if kind == 3 or bits == 1:
        source.indexed = in_pillow
    if b"eXIf" in chunks:
        source.orientation = _orientation(content[chunks[b"eXIf"]])
    source.alpha_is_mask = b"tEXt" in chunks and content[chunks[b"tEXt"]] == MASK_NOTE
    return source


def open_jpeg(content: bytes) -> Source:
    frame, exif, start = None, b"", 2
    while start + 10 <= len(content) and content[start] == 0xFF and content[start + 1] != 0xDA:
        marker, length = struct.unpack_from(">BH", content, start + 1)
        if marker in _JPEG_FRAMES:
            frame = struct.unpack_from(">BHHB", content, start + 4)
        elif marker == 0xE1 and not exif and content.startswith(b"Exif", start + 4):
            exif = content[start + 4 : start + 2 + length]
        start += length + 2
    # libjpeg would make up the rest of a file that lacks its end mark, and leave CMYK as inks.
    if frame and frame[3] in (1, 3) and content.rfind(b"\xff\xd9") > start:
        bits, height, width, channels = frame
        dtype = np.uint16 if bits > 8 else np.uint8
        source = _Photograph(
            (height, width, channels), dtype, lambda: imagecodecs.jpeg8_decode(content)
        )
        source.orientation = _orientation(exif)
    else:
        source = _from_pillow(JpegImagePlugin.JpegImageFile(io.BytesIO(content)))
    source.lossy = True
    return source


def open_netpbm(content: bytes) -> Source:
    """Pillow would rescale values whose stated maximum is not 255, and cut colour to 8 bits."""
    if not (header := _NETPBM.match(content)):
        from PIL.PpmImagePlugin import PpmImageFile

        return _from_pillow(PpmImageFile(io.BytesIO(content)))
    kind, width, height, top = map(int, header.groups())
    shape, dtype = (
        (height, width, 3 if kind % 3 == 0 else 1),
        np.dtype(">u2" if top > 255 else "u1"),
    )
    count, body = height * width * shape[2], content[header.end() :]

    def decode() -> Array:
        if kind < 5:
            values = np.array(re.sub(rb"#.*", b"", body).split(), dtype)
        else:
            values = np.frombuffer(body, dtype, len(body) // dtype.itemsize).copy()
        if len(values) < count:
            raise truncated()
        return values[:count]

    return _Photograph(shape, dtype, decode)


def open_bmp(content: bytes) -> Source:
    header, width, height, _, bits, compression = struct.unpack_from("<IiiHHI", content, 14)
    if (header, bits, compression) == (40, 24, 0) and min(width, height) > 0:
        if (
            len(content)
            < int.from_bytes(content[10:14], "little") + height * -(-3 * width // 4) * 4
        ):
            raise truncated()
        return _Photograph((height, width, 3), np.uint8, lambda: imagecodecs.bmp_decode(content))
    return _from_pillow(BmpImagePlugin.BmpImageFile(io.BytesIO(content)))


def open_gif(content: bytes) -> Source:
    return _from_pillow(GifImagePlugin.GifImageFile(io.BytesIO(content)))


def open_webp(content: bytes) -> Source:
    from PIL.WebPImagePlugin import WebPImageFile

    source = _from_pillow(WebPImageFile(io.BytesIO(content)))
    start = 12
    while start < len(content) and not content.startswith(b"VP8 ", start):
        length = int.from_bytes(content[start + 4 : start + 8], "little")
        start += 8 + length + length % 2
    source.lossy = start < len(content)
    return source


def open_avif(content: bytes) -> Source:
    from PIL.AvifImagePlugin import AvifImageFile

    picture = AvifImageFile(io.BytesIO(content))
    shown = _from_pillow(picture)
    if shown.depth > 1:
        return shown
    values = np.atleast_3d(imagecodecs.avif_decode(content))
    if values.dtype == np.uint8:
        return shown
    source = _Photograph(values.shape, values.dtype, lambda: values)
    source.orientation = shown.orientation
    return source


def _from_pillow(picture: Any) -> _Photograph:
    """Take an opened picture. `Image.open` is avoided for its own, lower limit on size."""
    check_size(picture.width * picture.height)
    frames = getattr(picture, "n_frames", 1)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    mode += "A" * picture.has_transparency_data
    dtype = {"I;16": "u2", "F": "f4"}.get(picture.mode)

    def frame(number: int) -> Array:
        picture.seek(number)
        return np.array(picture if dtype or picture.mode == mode else picture.convert(mode))

    source = _Photograph(
        (picture.height, picture.width, 1 if dtype else len(mode)),
        dtype or "u1",
        lambda: frame(0) if frames == 1 else np.array([*map(frame, range(frames))]),
        frames,
    )
    if picture.mode in ("P", "1"):
        source.indexed = lambda: picture
    source.orientation = _orientation(picture.info.get("exif", b""))
    return source


def _orientation(block: bytes) -> int:
    if block:
        exif = Image.Exif()
        # Viewers ignore metadata that is damaged.
        with suppress(SyntaxError, struct.error):
            exif.load(block)
            return exif.get(_ORIENTATION, 1)
    return 1
