"""A small picture of a raster's result, gathered as its windows pass."""

from collections.abc import Sequence

import numpy as np

from texgeo.images.batches import Array, Window
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.io.colours import are_colours, label_names, to_picture

_SIDE = 600


class Preview:
    """Keeps every n-th pixel of each named band."""

    def __init__(self, shape: tuple[int, ...], names: Sequence[str]) -> None:
        self._shape, self._names = shape, names
        self.step = -(-max(shape[:2]) // _SIDE)
        height, width = (-(-side // self.step) for side in shape[:2])
        self.values = np.full((height, width, len(names)), np.nan)

    def add(self, window: Window, block: Array) -> None:
        step = self.step
        target = tuple(slice(-(-part.start // step), -(-part.stop // step)) for part in window)
        self.values[target] = block[
            -window[0].start % step :: step, -window[1].start % step :: step
        ]

    def save(self, path: PathLike, classes: Array | None = None) -> None:
        """Draw a panel a band; with ``classes``, in a colour for each: its own, if it has one."""
        from matplotlib import colormaps
        from matplotlib.colors import ListedColormap
        from matplotlib.figure import Figure

        from texgeo.evaluation.figures import render_figure

        columns = int(np.ceil(np.sqrt(len(self._names))))
        rows = -(-len(self._names) // columns)
        inches = 6 if columns == 1 else 3.6
        figure = Figure((inches * 1.2 * columns, inches * rows), layout="constrained")
        for band, name in enumerate(self._names):
            ax = figure.add_subplot(rows, columns, band + 1)
            ax.set_title(name)
            values = np.ma.masked_invalid(self.values[..., band])
            if classes is None:
                low, high = (
                    np.percentile(values.compressed(), [2, 98]) if values.count() else (0, 1)
                )
                colours = colormaps["viridis"]
            else:
                values = np.ma.masked_where(values == 0, np.searchsorted(classes, values))
                low, high = -0.5, len(classes) - 0.5
                colours = colormaps["turbo"].resampled(len(classes) + 2)
                colours = ListedColormap(
                    to_picture(classes) / 255
                    if are_colours(classes)
                    else colours(range(1, len(classes) + 1))
                )
            extent = (0, self._shape[1], self._shape[0], 0)
            picture = ax.imshow(
                values, colours, vmin=low, vmax=high, extent=extent, interpolation="nearest"
            )
            bar = figure.colorbar(picture, ax=ax, shrink=0.8)
            if classes is not None and len(classes) <= 30:
                bar.set_ticks(range(len(classes)), labels=list(map(str, label_names(classes))))
        with atomic_output(path) as draft:
            draft.write_bytes(render_figure(figure, dpi=100))
