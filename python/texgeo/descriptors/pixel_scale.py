"""How the segmenter reads pixel values, whatever their type and units."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array, Batch


class PixelScale(TypedDict):
    """What the training images say about pixel values."""

    levels: Array
    """Rows of a centre and a spread: for grey values, and then for each band that is described."""
    bands: int
    """The number of colours or spectral bands; 0 for grey."""
    sizes: Array
    """A small and a large magnitude of the values."""
    white: float
    """The usual largest value of their type."""


def count_bands(channels: int) -> int:
    """Return how many channels hold colours; an alpha channel does not."""
    return channels if channels > 4 else 3 if channels > 2 else 0


def valid_values(image: Batch, chosen: Array | bool = True) -> Array:
    """Return the ``chosen`` pixels that are not left out, as ``(n, bands)``, without alpha."""
    pixels = image.stacks[0][0]
    values = pixels[_core.valid_pixels(image).view(bool) & chosen]
    return values[:, : count_bands(values.shape[1]) or 1]


def learn_scale(samples: Sequence[Array]) -> PixelScale:
    """Return the scale of the `valid_values` of the training images, in the first one's type."""
    widths = {sample.shape[1] for sample in samples}
    if len(widths) > 1 and max(widths) > 4:
        raise ValueError(f"the images have {sorted(widths)} bands; give each the same bands")
    white = _white(samples[0])
    samples = [sample for sample in samples if _white(sample) == white]
    coloured = len(widths) == 1 and any((sample != sample[:, :1]).any() for sample in samples)
    bands = max(widths) if coloured or max(widths) > 4 else 0
    values = np.concatenate([s if bands else s[:, :1] for s in samples], dtype=float)
    described = min(bands, _core.MAX_BANDS)
    columns = [values.mean(axis=1), *(values[:, b * bands // described] for b in range(described))]
    return PixelScale(
        levels=np.array(list(map(_level, columns))),
        bands=bands,
        sizes=_sizes(values, (0.05, 0.99)),
        white=white,
    )


def check_bands(scale: PixelScale, channels: int) -> None:
    given = count_bands(channels)
    if given != scale["bands"] and (scale["bands"] or given > 4):
        raise ValueError(
            f"the image has {given or 1} band(s), and the segmenter learned from "
            f"{scale['bands'] or 1}; give one image, with the training bands on its last axis"
        )


def is_same_type(scale: PixelScale, pixels: Array) -> bool:
    return _white(pixels) == scale["white"]


def match_scale(scale: PixelScale, values: Array) -> PixelScale:
    """Return the scale for an image of which ``values`` is a sample.

    A change of type either keeps the values, or stretches them to the new type's range. The two
    differ by 255 or more, so the size of the values tells which was done.
    """
    median, large = _sizes(values, (0.5, 0.99))
    if large == 0 or scale["sizes"][1] == 0:
        return scale
    white = _white(values)
    # In the training type, only a gross difference is taken for other units.
    slack = 16 if is_same_type(scale, values) else 3
    stretches = (1, white / scale["white"])
    for stretch in sorted(stretches, key=lambda s: abs(np.log(large / s / scale["sizes"][1]))):
        low, high = stretch * scale["sizes"]
        if median <= slack * high and large >= low / slack:
            return PixelScale(
                levels=stretch * scale["levels"],
                bands=scale["bands"],
                sizes=stretch * scale["sizes"],
                white=white,
            )
    raise ValueError(
        f"the image's values reach about {large:.3g}, and the training images' reached "
        f"{scale['sizes'][1]:.3g}; bring them to the same units"
    )


def _white(pixels: Array) -> float:
    return float(np.iinfo(pixels.dtype).max) if pixels.dtype.kind in "iu" else 1.0


def _sizes(values: Array, shares: tuple[float, float]) -> Array:
    sizes = np.abs(values[values != 0].astype(float))
    return np.quantile(sizes, shares, method="lower") if len(sizes) else np.zeros(2)


def _level(values: Array) -> tuple[float, float]:
    """Return a centre and a spread that a few wild values do not move."""
    low, centre, high = np.quantile(values, (0.02, 0.5, 0.98))
    return centre, (high - low) / 4 or values.std() or abs(centre) or 1
