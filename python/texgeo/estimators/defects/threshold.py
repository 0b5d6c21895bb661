"""The value that the map of a good image passes at a stated rate, for any size of image."""

from collections.abc import Sequence
from math import ceil
from typing import Annotated, NamedTuple

import numpy as np

from texgeo.images.batches import Array
from texgeo.runtime.state import Axes

BLOCK_SIDE = 16
# A map below this shows nothing that good cells do not reach.
_LEAST_THRESHOLD = 1.0
# Noise-free images all have one peak, which rounding must not carry over the threshold.
_ROUNDING = 1e-4
_LEAST_BLOCKS, _LEAST_BLOCKS_FOR_GROWTH = 4, 8
_TAIL = 20


class Peaks(NamedTuple):
    """The greatest value of a map in each square block, and the block's valid pixels."""

    values: Array
    pixels: Array

    @classmethod
    def of(cls, anomalies: Array) -> "Peaks":
        """Return the peaks in blocks of `BLOCK_SIDE`."""
        return cls(anomalies, ~np.isnan(anomalies)).pooled(BLOCK_SIDE)

    def pooled(self, factor: int) -> "Peaks":
        padding = [(0, -size % factor) for size in self.values.shape]
        values, pixels = (np.pad(part, padding) for part in self)
        for _ in range(2):  # the rows, then the columns
            values = np.fmax.reduce(values.reshape(-1, factor, values.shape[1]), axis=1).T
            pixels = pixels.reshape(-1, factor, pixels.shape[1]).sum(axis=1).T
        return Peaks(values, pixels)


class Thresholds(NamedTuple):
    """Thresholds for some sizes of image, and their growth beyond those."""

    pixels: Annotated[Array, Axes("sizes", kinds="f")]
    values: Annotated[Array, Axes("sizes", kinds="f")]
    growth: float
    """Past the last size, the threshold gains this share for each factor e in pixels."""

    def at(self, pixels: int) -> float:
        size, sizes = np.log(pixels), np.log(self.pixels)
        beyond = self.growth * max(size - sizes[-1], 0)
        return float(np.interp(size, sizes, self.values) * (1 + beyond))


def learn_thresholds(images: Sequence[Peaks], false_alarms: float) -> Thresholds:
    """Take ever larger blocks of the held-out maps as images, up to the whole images.

    With few images, the largest blocks that are numerous enough are the last.
    """
    sizes: list[float] = []
    values: list[float] = []
    count, growth = 0, 0.0
    while True:
        pixels = np.concatenate([image.pixels[image.pixels > 0] for image in images])
        if sizes and (len(pixels) < _LEAST_BLOCKS or count == len(images)):
            break
        if len(pixels) != count:
            peaks = np.concatenate([image.values[image.pixels > 0] for image in images])
            bound, scale = _upper_bound(np.log(np.maximum(peaks, 0.1), dtype=float), false_alarms)
            if len(pixels) >= _LEAST_BLOCKS_FOR_GROWTH:
                growth = scale
            sizes.append(pixels.mean())
            values.append(max(np.exp(bound + _ROUNDING), _LEAST_THRESHOLD))
            count = len(pixels)
        images = [image.pooled(2) for image in images]
    return Thresholds(np.array(sizes), np.maximum.accumulate(values), growth)


def _upper_bound(values: Array, rate: float) -> tuple[float, float]:
    """Return what one more value passes at ``rate`` if the tail is exponential, and its scale.

    Of n values let k pass the next, u, by S in all. Another passes u with probability
    (k + 1) / (n + 1), and then passes u + t S with probability (1 + t)^-k. This allows for the
    error of the estimated scale, so it holds for few values too.
    """
    n = len(values)
    k = min(max(min(n // 2, _TAIL), ceil(2 * rate * n)), n - 1)
    ordered = np.sort(values)
    start = ordered[-k - 1]
    excess = float(np.sum(ordered[-k:] - start))
    return start + excess * (((k + 1) / (n + 1) / rate) ** (1 / k) - 1), excess / k
