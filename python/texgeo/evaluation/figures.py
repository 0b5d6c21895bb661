"""Turns figures and images into PNG, with no display."""

import io
import warnings

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from texgeo.images.batches import Array


def render_figure(figure: Figure, dpi: int = 130) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables hold it as text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def render_thumbnail(pixels: Array, side: int = 128) -> bytes:
    """Shrink an image of any type to at most ``side`` pixels, stretching all but 8-bit values."""
    step = max(1, max(pixels.shape[:2]) // (4 * side))
    pixels = np.ma.atleast_3d(pixels[::step, ::step])
    pixels = pixels[..., :3] if pixels.shape[2] in (3, 4) else pixels[..., 0]
    if pixels.dtype != np.uint8:
        values = np.ma.masked_invalid(pixels.astype(float))
        pixels = (values - values.min()) * 255 / (np.ma.ptp(values) or 1)
    picture = Image.fromarray(np.ma.filled(pixels, 0).astype(np.uint8))
    picture.thumbnail((side, side))
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()
