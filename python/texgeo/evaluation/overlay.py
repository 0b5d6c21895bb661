"""A small picture of labels over their image, gathered as its tiles pass."""

from collections.abc import Mapping, Sequence

import numpy as np

from texgeo.evaluation.thinning import Thinned, stretched
from texgeo.images.batches import Array, Window

_SIDE = 900
_MOST_NAMES = 30
_OPACITY = 0.45


class Overlay:
    """Keeps every n-th pixel of an image, and of its labels."""

    def __init__(self, shape: Sequence[int]) -> None:
        self._shape = shape
        self._pixels, self._labels = Thinned(shape, _SIDE, 3), Thinned(shape, _SIDE, 1, fill=0)

    def add(self, window: Window, pixels: Array, labels: Array) -> None:
        """Take a tile's ``(h, w, 1)`` grey or ``(h, w, 3)`` RGB pixels, and its labels."""
        self._pixels.add(window, pixels)
        self._labels.add(window, labels[..., None])

    def render(self, colours: Mapping[int, Sequence[int]], names: Mapping[int, str]) -> bytes:
        """Return a PNG, given the colour and the name of each class."""
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch

        from texgeo.evaluation.figures import render_figure
        from texgeo.evaluation.plots import add_legend, as_plain

        classes = np.array(sorted(colours))
        table = np.array([colours[label] for label in classes.tolist()]) / 255
        labels = self._labels.values[..., 0]
        known = np.isin(labels, classes)
        picture = np.zeros((*known.shape, 4))
        if known.any():
            image = stretched(self._pixels.values[known], 1)
            tint = table[np.searchsorted(classes, labels[known])]
            picture[known] = np.insert(image + _OPACITY * (tint - image), 3, 1, axis=1)

        height, width = self._shape
        figure = Figure((9, 7.4 * np.clip(height / width, 0.4, 1.2)), layout="compressed")
        ax = figure.add_subplot()
        ax.imshow(picture.clip(0, 1), extent=(0, width, height, 0), interpolation="nearest")
        if len(classes) <= _MOST_NAMES:
            keys = [Patch(facecolor=colour, edgecolor="0.5") for colour in table]
            texts = as_plain(names[label] for label in classes.tolist())
            add_legend(figure, keys, texts, loc="outside right upper", frameon=False)
        return render_figure(figure, dpi=110)
