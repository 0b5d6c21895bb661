"""A picture of an image under its anomaly map, gathered as the tiles pass."""

import math

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from texgeo.estimators.defects.inspection import Inspection
from texgeo.evaluation.figures import thumbnail
from texgeo.images.bands import with_roles
from texgeo.images.batches import Array, Window
from texgeo.images.streams import as_masked_array
from texgeo.images.tiler import plan, scan
from texgeo.images.tiles import Source, cell_counts, in_cells
from texgeo.io.rasters import Raster

# Red, green, blue and opacity, at these multiples of the threshold.
_SCORES = (0.6, 1, 2)
_COLOURS = ((255, 230, 0, 0), (255, 150, 0, 110), (230, 0, 0, 150))
_BOX_COLOUR, _BOX_MARGIN = (0, 220, 255), 3
_OUTLINE_COLOUR = (0, 255, 80)
_READ_SIDE = 2048
_MOST_PIXELS = 2**23


class Overlay:
    """An image of more than ``most_pixels`` is shrunk; the map keeps its peaks."""

    def __init__(self, raster: Raster, most_pixels: int | None = None) -> None:
        most_pixels = most_pixels or _MOST_PIXELS
        self._raster = raster
        self._step = math.ceil(math.sqrt(math.prod(raster.shape[:2]) / most_pixels))
        self._peaks = np.zeros(cell_counts(raster.shape[:2], self._step), np.float32)

    def add(self, window: Window, anomalies: Array) -> None:
        step = self._step
        for axis, span in enumerate(window if step > 1 else ()):
            starts = np.arange(-(span.start % step), span.stop - span.start, step).clip(0)
            anomalies = np.fmax.reduceat(anomalies, starts, axis)
        peaks = self._peaks[in_cells(window, step)]
        np.fmax(peaks, anomalies, out=peaks)

    def picture(self) -> Image.Image:
        """Return the image alone, as RGB."""
        source, step = Source(self._raster), self._step
        parts = plan(source, _READ_SIDE, alignment=step)
        blocks = scan(lambda a, _: as_masked_array(a)[::step, ::step].copy(), source, parts)
        shrunk = np.ma.zeros((*self._peaks.shape, *self._raster.shape[2:]), self._raster.dtype)
        for part, block in zip(parts, blocks, strict=True):
            target = in_cells(part.window, step)
            shrunk[target] = block.reshape(shrunk[target].shape)
        return thumbnail(with_roles(shrunk, self._raster.roles), max(shrunk.shape[:2])).convert(
            "RGB"
        )

    def draw(self, picture: Image.Image, inspection: Inspection) -> Image.Image:
        """Return ``picture`` in grey, with the map in yellow to red and a box on each defect."""
        steps = np.linspace(0, _SCORES[-1], 256)
        palette = np.transpose([np.interp(steps, _SCORES, each) for each in np.transpose(_COLOURS)])
        levels = np.minimum(self._peaks * (255 / _SCORES[-1] / inspection.threshold), 255)
        heat = Image.fromarray(palette.astype(np.uint8)[levels.astype(np.uint8)])
        drawn = Image.composite(heat.convert("RGB"), picture.convert("L").convert("RGB"), heat)
        pen, margin = ImageDraw.Draw(drawn), _BOX_MARGIN
        for defect in inspection.defects:
            top, left, bottom, right = (edge // self._step for edge in defect[:4])
            box = left - margin, top - margin, right + margin - 1, bottom + margin - 1
            pen.rectangle(box, outline=_BOX_COLOUR, width=1 + min(drawn.size) // 600)
        return drawn

    def outline(self, picture: Image.Image) -> Image.Image:
        """Return ``picture`` with a line a little outside the pixels that were added as true."""
        inside = ndimage.binary_dilation(self._peaks > 0, iterations=_BOX_MARGIN)
        line = Image.fromarray(ndimage.binary_dilation(inside) & ~inside)
        return Image.composite(Image.new("RGB", picture.size, _OUTLINE_COLOUR), picture, line)
