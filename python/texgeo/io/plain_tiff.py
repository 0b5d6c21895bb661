"""Small TIFFs that declare nothing but their pixels.

A data set may hold 100,000 of them, and tifffile takes ten times as long over the tags of one as
libtiff does over the whole file, with the interpreter locked. Any other TIFF is left to it.
"""

import re
import struct

import imagecodecs

from texgeo.io.sources import DecodedSource, Source

_WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC = 256, 257, 258, 259, 262
_DESCRIPTION, _SAMPLES, _SAMPLE_FORMAT = 270, 277, 339
_DEFAULTS = {254: 0, 266: 1, 274: 1, 284: 1}
"""The kind of page, the order of bits, the orientation and the layout of samples."""
_KNOWN = frozenset(
    {_WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC, _DESCRIPTION, _SAMPLES, _SAMPLE_FORMAT}
    | {*_DEFAULTS, 273, 278, 279, 317}  # strips, and their predictor
    | {269, 271, 272, 282, 283, 296, 297, 305, 306, 315, 34675}  # names, resolution and profile
    | {33550, 33922, 34264, 34735, 34736, 34737}  # the position, which is read apart
)
_LOSSLESS = (1, 5, 8, 32773, 32946)
_TYPES = {(1, 8): "u1", (1, 16): "u2", (2, 16): "i2", (3, 32): "f4"}
_SHAPE_ALONE = re.compile(rb'\{"shape": \[[\d, ]+\]\}\0')
_SHORT = 3


def open_plain_tiff(content: bytes) -> Source | None:
    """Return one page of grey or RGB in strips, or None if there is anything more to the file."""
    try:
        tags = _read_tags(content)
    except struct.error:
        return None
    if not tags or any(tags.get(tag, value) != value for tag, value in _DEFAULTS.items()):
        return None
    shape = (tags.get(_HEIGHT, 0), tags.get(_WIDTH, 0), tags.get(_SAMPLES, 1))
    dtype = _TYPES.get((tags.get(_SAMPLE_FORMAT, 1), tags.get(_BITS, 1)))
    if not (
        dtype
        and 0 < shape[0] * shape[1] < 2**24
        and (tags.get(_PHOTOMETRIC), shape[2]) in ((1, 1), (2, 3))
        and tags.get(_COMPRESSION, 1) in _LOSSLESS
        and (_DESCRIPTION not in tags or _SHAPE_ALONE.match(content, tags[_DESCRIPTION]))
    ):
        return None
    source = DecodedSource(shape, dtype, lambda: imagecodecs.tiff_decode(content))
    source.rgb = (0, 1, 2) if shape[2] == 3 else None
    return source


def _read_tags(content: bytes) -> dict[int, int] | None:
    """Return the first number of each tag of a classic TIFF of one page, or where its text is."""
    if not content.startswith(b"II*\0"):
        return None
    (start,) = struct.unpack_from("<I", content, 4)
    (count,) = struct.unpack_from("<H", content, start)
    end = start + 2 + 12 * count
    if struct.unpack_from("<I", content, end) != (0,):
        return None
    tags = {}
    for tag, kind, length, value in struct.iter_unpack("<HHII", content[start + 2 : end]):
        if tag not in _KNOWN:
            return None
        if kind == _SHORT:
            value = struct.unpack_from("<H", content, value)[0] if length > 2 else value & 0xFFFF
        tags[tag] = value
    return tags
