"""Keeps every n-th pixel of a large image as its windows pass, and finds a range to show it in."""

from collections.abc import Sequence

import numpy as np

from texgeo.images.batches import Array, Window
from texgeo.images.tiles import cell_counts


class Thinned:
    """``values`` holds every ``step``-th pixel, and has at most ``side`` rows and columns."""

    def __init__(self, shape: Sequence[int], side: int, depth: int, fill: float = np.nan) -> None:
        [self.step] = cell_counts([max(shape[:2])], side)
        self.values = np.full((*cell_counts(shape[:2], self.step), depth), fill)

    def add(self, window: Window, block: Array) -> None:
        """Take the ``(h, w, depth)`` values of ``window``."""
        step = self.step
        target = tuple(slice(*cell_counts([part.start, part.stop], step)) for part in window)
        kept = tuple(slice(-part.start % step, None, step) for part in window)
        self.values[target] = block[kept]


def display_range(values: Array, percent: float) -> tuple[float, float]:
    """Return the range of the finite values, without ``percent`` of them at each end."""
    known = np.ma.masked_invalid(values).compressed()
    low, high = np.percentile(known, [percent, 100 - percent]) if known.size else (0, 1)
    return low, high


def stretched(values: Array, percent: float) -> Array:
    """Return ``values`` from 0 to 1 over their `display_range`."""
    low, high = display_range(values, percent)
    return ((values - low) / (high - low or 1)).clip(0, 1)
