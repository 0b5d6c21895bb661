"""A small picture of a raster's result, gathered as its windows pass."""

from collections.abc import Sequence

import numpy as np

from texgeo.evaluation.thinning import Thinned, display_range
from texgeo.images.batches import Array, Window
from texgeo.io.atomic import PathLike, atomic_output

_SIDE = 600
MAX_PANELS = 20


class Preview(Thinned):
    """Keeps every n-th pixel of the first `MAX_PANELS` bands."""

    def __init__(self, shape: tuple[int, ...], names: Sequence[str]) -> None:
        self._shape, self._names = shape, names[:MAX_PANELS]
        super().__init__(shape, _SIDE, len(self._names))

    def add(self, window: Window, block: Array) -> None:
        super().add(window, block[..., :MAX_PANELS])

    def save(self, path: PathLike) -> None:
        """Draw a panel a band."""
        from matplotlib.figure import Figure

        from texgeo.evaluation.figures import render_figure

        columns = int(np.ceil(np.sqrt(len(self._names))))
        rows = -(-len(self._names) // columns)
        inches = 6 if columns == 1 else 3.6
        figure = Figure((inches * 1.2 * columns, inches * rows), layout="constrained")
        for band, name in enumerate(self._names):
            ax = figure.add_subplot(rows, columns, band + 1)
            ax.set_title(name, parse_math=False)
            values = np.ma.masked_invalid(self.values[..., band])
            low, high = display_range(values, 2)
            extent = (0, self._shape[1], self._shape[0], 0)
            picture = ax.imshow(
                values, "viridis", vmin=low, vmax=high, extent=extent, interpolation="nearest"
            )
            figure.colorbar(picture, ax=ax, shrink=0.8)
        with atomic_output(path) as draft:
            draft.write_bytes(render_figure(figure, dpi=100))
