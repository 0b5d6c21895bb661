"""Turns figures and images into PNG, with no display."""

import io
import warnings

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from texgeo.evaluation.thinning import stretched
from texgeo.images.batches import Array, as_image


def render_figure(figure: Figure, dpi: int = 130) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables hold it as text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def thumbnail(pixels: Array, side: int = 128) -> Image.Image:
    """Shrink an image of any type to at most ``side`` pixels, stretching all but 8-bit values."""
    step = max(1, max(pixels.shape[:2]) // (4 * side))
    pixels = pixels[::step, ::step]
    is_8_bit = pixels.dtype == np.uint8
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if as_image(pixels).is_rgb else pixels.mean(axis=2)
    if not is_8_bit:
        pixels = 255 * stretched(np.ma.masked_invalid(pixels.astype(float)), 0.5)
    picture = Image.fromarray(np.asarray(np.ma.filled(pixels, 0), np.uint8))
    picture.thumbnail((side, side))
    return picture


def as_png(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
