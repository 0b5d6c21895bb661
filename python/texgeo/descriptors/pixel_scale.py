"""How the segmenter reads pixel values, whatever their type and units."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated, Any, NamedTuple, TypedDict

import numpy as np

from texgeo import _core
from texgeo.images.bands import with_roles
from texgeo.images.batches import Array, Batch, Window
from texgeo.runtime.state import Axes

_SAMPLE_SIDE = 64


class PixelScale(TypedDict):
    """What the training images say about pixel values."""

    levels: Annotated[Array, Axes("levels", 2, kinds="f")]
    """Rows of a centre and a spread: for grey values, and then for each band that is described."""
    bands: int
    """The number of colours or spectral bands; 0 for grey."""
    by_count: bool
    """Channels are read as format 1 read them; see `as_trained`."""
    sizes: Annotated[Array, Axes(2, kinds="f")]
    """A small and a large magnitude of the values."""
    white: float
    """The usual largest value of their type."""


class Sample(NamedTuple):
    """Some valid pixels of an image."""

    values: Array
    """``(n, bands)``, without alpha."""
    is_spectral: bool


def sample_pixels(image: Batch, places: tuple[Array | slice, ...] = ()) -> Sample:
    """Return those of the pixels at ``places``, by default all, that are not left out."""
    valid = _core.valid_pixels(image).view(bool)[places]
    values = np.asarray(image.stacks[0][0])[places][valid]
    return Sample(values[:, : image.band_count], image.roles == "spectral")


def sample_windows(shape: Sequence[int]) -> Iterator[Window]:
    """Yield a few small windows that are spread over an image, or cover a small one."""

    def cut(size: int) -> list[slice]:
        if size <= 4 * _SAMPLE_SIDE:
            return [slice(0, size)]
        starts = ((size - _SAMPLE_SIDE) * k // 8 for k in (1, 3, 5, 7))
        return [slice(start, start + _SAMPLE_SIDE) for start in starts]

    return product(cut(shape[0]), cut(shape[1]))


def learn_scale(stroked: Sequence[Sample], surroundings: Array) -> PixelScale:
    """Return the scale of the ``stroked`` pixels, in the type of the first of them.

    It is rounded coarsely to that of the first one's ``surroundings``. One more stroke then rarely
    changes it, and the descriptors that were made with it stay of use.
    """
    widths = {sample.values.shape[1] for sample in stroked}
    is_spectral = any(sample.is_spectral for sample in stroked)
    if len(widths) > 1 and is_spectral:
        raise ValueError(f"the images have {sorted(widths)} bands; give each the same bands")
    white = _white(surroundings)
    samples = [sample.values for sample in stroked if _white(sample.values) == white]
    coloured = len(widths) == 1 and any((values != values[:, :1]).any() for values in samples)
    bands = max(widths) if coloured or is_spectral else 0
    values = np.concatenate([each[:, : bands or 1] for each in samples], dtype=float)
    centres, spreads = _levels(values, bands)
    usual_centres, usual_spreads = _levels(surroundings[:, : bands or 1].astype(float), bands)
    spreads = usual_spreads * 4 ** np.round(np.log2(spreads / usual_spreads) / 2)
    centres = usual_centres + 8 * spreads * np.round((centres - usual_centres) / (8 * spreads))
    return PixelScale(
        levels=np.column_stack([centres, spreads]),
        bands=bands,
        by_count=False,
        sizes=_sizes(values, (0.05, 0.99)),
        white=white,
    )


def as_trained(scale: PixelScale, image: Batch) -> Batch:
    """Return ``image`` with the bands of the training images, or refuse it."""
    if scale["by_count"] and image.roles == "spectral" and image.band_count in (2, 4):
        # Format 1 took the last of 2 or 4 channels for alpha, and so repeated a file's last band.
        pixels = np.asarray(image.stacks[0])
        if image.band_count == 4 and scale["bands"] != 5:
            pixels = with_roles(pixels, "rgba")
        else:
            pixels = np.concatenate([pixels, pixels[..., -1:]], axis=-1)
        image = Batch([pixels], image.masks)
    is_grey_enough = scale["bands"] == 0 and image.roles != "spectral"
    if image.band_count != scale["bands"] and not is_grey_enough:
        raise ValueError(
            f"the image has {image.band_count} band(s), and the segmenter learned from "
            f"{scale['bands'] or 1}; give one image, with the training bands on its last axis"
        )
    return image


def is_same_type(scale: PixelScale, pixels: Any) -> bool:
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
                by_count=scale["by_count"],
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


def _levels(values: Array, bands: int) -> tuple[Array, Array]:
    """Return the centres and spreads of grey and of the bands, unmoved by a few wild values."""
    described = min(bands, _core.MAX_BANDS)
    firsts = [band * bands // described for band in range(described)]
    rows = np.vstack([values.mean(axis=1), values.T[firsts]])
    low, centres, high = np.quantile(rows, (0.02, 0.5, 0.98), axis=1)
    choices = [(high - low) / 4, rows.std(axis=1), np.abs(centres)]
    return centres, np.select([spread > 0 for spread in choices], choices, 1)
