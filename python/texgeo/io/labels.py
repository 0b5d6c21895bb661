"""Reads a label image: strokes or regions, as numbers or as paint."""

from pathlib import Path

import numpy as np

from texgeo.greylevel.maps import as_labels
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike
from texgeo.io.colours import BLACK, NEARLY_OPAQUE, to_labels
from texgeo.io.decoders import decode, decode_indices, naming
from texgeo.io.fringes import harden

_MAX_COLOURS = 65_535


def read_labels(path: PathLike) -> Array:
    """Return the ``(h, w)`` integers of a label image; the canvas and nodata pixels are 0.

    Grey values and palette indices are the labels. Any other colour gives ``0x1RRGGBB``, in every
    file. The soft edges of painted strokes are made hard.
    """
    suffix = Path(path).suffix.lower()
    with naming(path):
        if suffix in (".jpg", ".jpeg", ".jfif"):
            raise ValueError("JPEG blurs labels; save the label image as PNG or TIFF")
        indices = decode_indices(path)
        pixels, alpha = decode(path, light=indices is not None)
        pixels = as_labels(np.atleast_3d(_unmasked(pixels)), "the image")
        colours, opacity = (pixels[..., :-1], pixels[..., -1]) if alpha else (pixels, None)
        if opacity is not None and (opacity == np.iinfo(opacity.dtype).max).all():
            opacity = None
        labels = _number(colours, opacity) if indices is None else indices
        if suffix != ".npy" and pixels.dtype in (np.uint8, np.uint16):
            harden(labels, _shades(colours, opacity, labels))
        return labels


def _unmasked(pixels: Array) -> Array:
    """Set nodata pixels to 0. In a colour, the nodata value of one channel alone is a value."""
    if not np.ma.is_masked(pixels):
        return np.asarray(pixels)
    missing = np.atleast_3d(np.ma.getmaskarray(pixels)).all(axis=-1, keepdims=True)
    return np.where(missing, 0, np.atleast_3d(np.asarray(pixels)))


def _number(colours: Array, opacity: Array | None) -> Array:
    """Return the label of each pixel, having told the canvas from the paint."""
    clear = np.zeros(colours.shape[:2], bool) if opacity is None else opacity == 0
    canvas = clear
    if all(((band == colours[..., 0]) | clear).all() for band in colours.transpose(2, 0, 1)[1:]):
        labels = colours[..., 0].copy()
    elif colours.shape[2] == 3 and 0 <= colours.min() <= (top := colours.max()) < 2**16:
        labels = to_labels((colours >> 8 if top > 255 else colours).astype(np.uint8, copy=False))
        if (count := len(np.unique(labels[labels > BLACK]))) > _MAX_COLOURS:
            raise ValueError(
                f"{count:,} colours are too many for labels (at most {_MAX_COLOURS:,}); "
                "save the strokes without the picture under them"
            )
        white = labels == 255
        if opacity is None and (labels.all() or white.mean() > 1 / 2):
            canvas = white
    else:
        raise ValueError("its bands are not colours; save the labels as one band, or as RGB")
    # Black is paint on a canvas of another kind, and where `write_image` has marked it so.
    black = (labels == 0) & ~canvas
    if canvas.mean() <= 1 / 2:
        black &= opacity == NEARLY_OPAQUE
    if black.any():
        labels = np.where(black, np.uint32(BLACK), labels)
    labels[canvas] = 0
    return labels


def _shades(colours: Array, opacity: Array | None, labels: Array) -> Array:
    """Return how far each pixel is from the canvas, in each channel."""
    if opacity is not None:
        shades = np.dstack([colours, opacity])
        opaque = np.iinfo(opacity.dtype).max
        shades[opacity == 0] = 0
        partly = (opacity != 0) & (opacity != opaque)
        shades[partly, :-1] = np.rint(colours[partly] * (opacity[partly, None] / opaque))
        return shades
    first = np.unravel_index(labels.argmin(), labels.shape)
    if labels[first] != 0 or not (canvas := colours[first]).any():
        return colours
    return np.maximum(colours, canvas) - np.minimum(colours, canvas)
