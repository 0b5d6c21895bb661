"""A picture of what a classifier found in a scene, gathered as its tiles pass."""

import colorsys
from collections.abc import Sequence
from typing import Any

import numpy as np

from texgeo.evaluation.thinning import Thinned, stretched
from texgeo.images.batches import Array, as_image

_SIDE = 600
_MOST_HEAT_MAPS, _MOST_NAMES = 12, 20
_SKIPPED = "0.85"
# The first colours differ in lightness too, for those who confuse red and green.
_FIRST_COLOURS = ((0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (240, 228, 66))
_GOLDEN_TURN = 0.381966


def class_colours(count: int) -> dict[int, tuple[int, ...]]:
    """Return an RGB colour for each class from 1, in hues that stay apart however many follow."""
    colours: list[tuple[int, ...]] = [*_FIRST_COLOURS[:count]]
    for later in range(count - len(colours)):
        saturation, value = ((0.85, 0.7), (0.45, 0.95), (0.7, 0.45))[later % 3]
        rgb = colorsys.hsv_to_rgb(later * _GOLDEN_TURN % 1, saturation, value)
        colours.append(tuple(round(255 * part) for part in rgb))
    return dict(enumerate(colours, 1))


class HeatMap:
    """Keeps every n-th pixel of the labelled tiles, and every n-th cell of their scores."""

    def __init__(self, shape: tuple[int, ...], cell: int, classes: Sequence[str]) -> None:
        self._shape, self._cell, self._classes = shape, cell, classes
        image = Thinned(shape, _SIDE, 3)
        self._stride, self._pixels = image.step, image.values
        self._cell_stride = -(-self._stride // cell)
        self._rows: list[Array] = []

    def shrink(self, tile: Array) -> Array:
        """Return a few pixels of a tile, as RGB or grey, for `add_pixels`. Any thread may call."""
        few = np.ma.filled(tile[:: self._stride, :: self._stride].astype(np.float32), np.nan)
        if few.ndim == 2:
            return few[..., None]
        return few[..., :3] if as_image(tile).is_rgb else few.mean(axis=2, keepdims=True)

    def add_pixels(self, row: int, column: int, pixels: Array) -> None:
        top, left = row // self._stride, column // self._stride
        self._pixels[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels

    def add_cells(self, row: int, values: Array) -> None:
        """Take the next row of cells, each with its probabilities and then its novelty."""
        if row % self._cell_stride == 0:
            self._rows.append(values[:: self._cell_stride].astype(np.float32))

    def render(self) -> bytes:
        """Return a PNG of the image, its classes, its novelty and its commonest classes' shares."""
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch

        from texgeo.evaluation.figures import render_figure
        from texgeo.evaluation.plots import add_legend, as_plain

        cells = np.array(self._rows)
        shares, novelty = cells[..., :-1], cells[..., -1]
        labelled, best = ~np.isnan(shares[..., 0]), shares.argmax(axis=-1)
        commonest = np.argsort(-np.nansum(shares, axis=(0, 1)), kind="stable")
        names = as_plain(self._classes)
        heat = [(names[k], shares[..., k]) for k in sorted(commonest[:_MOST_HEAT_MAPS])]
        if not np.isnan(novelty).all():
            heat.insert(0, ("novelty", novelty))

        aspect = float(np.clip(self._shape[0] / self._shape[1], 0.05, 2))
        panels = 2 + len(heat)
        columns = 2 if aspect < 0.4 or panels == 4 else 3
        rows = -(-panels // columns)
        width = 12 / columns / max(aspect, 1)
        size = (columns * width + 1, rows * (0.9 * width * aspect + 0.55) + 0.8)
        figure = Figure(size, layout="compressed")
        axes = [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]

        self._draw(axes[0], "image", self._stretched(), self._stride)
        colours = np.array([*class_colours(len(names)).values()]) / 255
        cell = self._cell * self._cell_stride
        self._draw(axes[1], "classes", np.dstack([colours[best], labelled]), cell)
        for ax, (title, values) in zip(axes[2:], heat, strict=True):
            picture = self._draw(ax, title, values, cell, cmap="magma", vmin=0, vmax=1)
        figure.colorbar(picture, ax=axes, shrink=0.5, label="probability of a class; novelty")
        shown = sorted(commonest[:_MOST_NAMES])
        keys = [*(Patch(color=colours[k]) for k in shown), Patch(color=_SKIPPED)]
        labels = [*(names[k] for k in shown), "(skipped)"]
        add_legend(figure, keys, labels, loc="outside lower center", ncols=6, frameon=False)
        return render_figure(figure, dpi=100)

    def _draw(self, ax: Any, title: str, values: Array, cell: int, **style: Any) -> Any:
        extent = (0, cell * values.shape[1], cell * values.shape[0], 0)
        picture = ax.imshow(values, extent=extent, interpolation="nearest", **style)
        ax.set(xlim=(0, self._shape[1]), ylim=(self._shape[0], 0), facecolor=_SKIPPED)
        ax.set_title(title, parse_math=False)
        ax.tick_params(labelsize=7)
        return picture

    def _stretched(self) -> Array:
        """Return the image as RGBA, clear where no tile was labelled."""
        known = np.isfinite(self._pixels).all(axis=2)
        return np.dstack([np.nan_to_num(stretched(self._pixels, 1)), known])
