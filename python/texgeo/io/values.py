"""From the numbers that a file stores to the values that it declares them to be."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from texgeo.images.batches import Array
from texgeo.io.sources import Source, Window

_EXTREME_FLOAT = np.float32(3.4e38).item()
_SAMPLE_SIDE, _SAMPLES_A_SIDE = 256, 6
_LEAST_OPAQUE = 0.9


def is_nodata(values: Array, nodata: float) -> Array:
    if values.dtype.kind != "f":
        # A float would have every value converted, and wide integers rounded.
        return values == (int(nodata) if float(nodata).is_integer() else nodata)
    if np.isnan(nodata):
        return np.isnan(values)
    # The usual nodata of floats is the type's extreme, often written with too few digits.
    if abs(nodata) >= _EXTREME_FLOAT:
        return abs(values) >= _EXTREME_FLOAT
    return values == values.dtype.type(nodata)


def in_units(stored: Array, scales: Sequence[tuple[float, float]]) -> Array:
    """Apply each band's scale and offset, in a type that keeps all stored values apart."""
    narrow = stored.itemsize <= 2 and all(abs(b) <= 2**18 * abs(a) for a, b in scales)
    scale, offset = np.array(scales, np.float32 if narrow else np.float64).T
    return stored * scale + offset


def to_light(stored: Array, source: Source) -> Array:
    """Turn palette indices, or amounts of ink, into grey or RGB."""
    if source.palette is not None:
        return source.palette.take(stored[..., 0], axis=0, mode="clip")
    white = source.white or 1
    light = white - stored
    if stored.shape[2] == 1:
        return light
    return (light[..., :3] * (light[..., 3:] / white)).astype(stored.dtype)


def unpremultiplied(layers: Array) -> Array:
    """Return the colours of ``(h, w, colours and alpha)`` as they were before alpha scaled them."""
    opaque, alpha = _opaque(layers.dtype), layers[..., -1:]
    colours = layers[..., :-1] * float(opaque) / np.where(alpha == 0, opaque, alpha)
    return (colours if layers.dtype.kind == "f" else colours.clip(0, opaque)).astype(layers.dtype)


def looks_like_alpha(source: Source) -> bool:
    """Tell whether the band that is tagged as alpha is one.

    GDAL and tifffile tag any fourth band so, and that of an aerial image is infrared. A real mask
    is opaque at nearly all of the pixels that it does not hide.
    """
    if (band := source.alpha) is None or not source.alpha_by_default:
        return band is not None
    # GDAL's warper may write the opaque value of 8 bits into a wider band.
    opaque = (_opaque(source.dtype), 255)

    def count(window: Window) -> tuple[int, int]:
        alpha = source.read(window, [band], 0)
        return int(np.count_nonzero(alpha)), max(int((alpha == top).sum()) for top in opaque)

    shown, solid = map(sum, zip(*map(count, _samples(source)), strict=True))
    # The samples may all miss a small footprint in a large mosaic.
    for row in range(0, source.height, _SAMPLE_SIDE):
        if shown:
            break
        rows = slice(row, min(row + _SAMPLE_SIDE, source.height))
        shown, solid = count((rows, slice(0, source.width)))
    return solid >= _LEAST_OPAQUE * shown


def _samples(source: Source) -> Iterator[Window]:
    """Yield windows that cover a small image, or are spread evenly over a large one."""
    spans = []
    for side in (source.height, source.width):
        count = min(-(-side // _SAMPLE_SIDE), _SAMPLES_A_SIDE)
        starts = [side * number // count for number in range(count + 1)]
        spans.append([slice(a, min(a + _SAMPLE_SIDE, b)) for a, b in pairwise(starts)])
    return product(spans[0], spans[1])


def _opaque(dtype: np.dtype) -> int:
    return int(np.iinfo(dtype).max) if dtype.kind in "iu" else 1
