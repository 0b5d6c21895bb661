"""A small picture of labels over their image, gathered as its tiles pass."""

from collections.abc import Mapping, Sequence

import numpy as np

from texgeo.images.batches import Array, Window

_SIDE = 900
_MOST_NAMES = 30
_OPACITY = 0.45


class Overlay:
    """Keeps every n-th pixel of an image, and of its labels."""

    def __init__(self, shape: Sequence[int]) -> None:
        self._shape, self._step = shape, -(-max(shape) // _SIDE)
        small = [-(-side // self._step) for side in shape]
        self._pixels = np.full((*small, 3), np.nan)
        self._labels = np.zeros(small, np.int64)

    def add(self, window: Window, pixels: Array, labels: Array) -> None:
        """Take a tile's ``(h, w, 1)`` grey or ``(h, w, 3)`` RGB pixels, and its labels."""
        step = self._step
        target = tuple(slice(-(-part.start // step), -(-part.stop // step)) for part in window)
        kept = tuple(slice(-part.start % step, None, step) for part in window)
        self._pixels[target], self._labels[target] = pixels[kept], labels[kept]

    def render(self, colours: Mapping[int, Sequence[int]], names: Mapping[int, str]) -> bytes:
        """Return a PNG, given the colour and the name of each class."""
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch

        from texgeo.evaluation.figures import render_figure
        from texgeo.evaluation.plots import as_plain

        classes = np.array(sorted(colours))
        table = np.array([colours[label] for label in classes.tolist()]) / 255
        known = np.isin(self._labels, classes)
        picture = np.zeros((*known.shape, 4))
        if known.any():
            low, high = np.percentile(self._pixels[known], [1, 99])
            image = np.clip((self._pixels[known] - low) / (high - low or 1), 0, 1)
            tint = table[np.searchsorted(classes, self._labels[known])]
            picture[known] = np.insert(image + _OPACITY * (tint - image), 3, 1, axis=1)

        height, width = self._shape
        figure = Figure((9, 7.4 * np.clip(height / width, 0.4, 1.2)), layout="compressed")
        ax = figure.add_subplot()
        ax.imshow(picture.clip(0, 1), extent=(0, width, height, 0), interpolation="nearest")
        if len(classes) <= _MOST_NAMES:
            keys = [Patch(facecolor=colour, edgecolor="0.5") for colour in table]
            texts = as_plain(names[label] for label in classes.tolist())
            legend = figure.legend(keys, texts, loc="outside right upper", frameon=False)
            for text in legend.get_texts():
                text.set_parse_math(False)
        return render_figure(figure, dpi=110)
