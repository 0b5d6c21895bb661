"""The value that the map of a good image passes at a stated rate, for any size of image."""

from collections.abc import Sequence
from math import ceil, log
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

# The prior, fitted to the peaks of good cloth, wood and metal under detectors from few images.
_PEAK_IF_FEW, _PEAK_IF_SMALL = 13.0, 42.0
_PRIOR_RATE, _PRIOR_TAIL = 0.05, 0.35
_ENOUGH_IMAGES = 8
# An image of the first size shows all that the features span. One of the second counts as several.
_FULL_VIEW, _WIDE_VIEW = 256**2, 1024**2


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


class Prior(NamedTuple):
    """A least threshold, for the variety that few or small good images cannot show.

    Parts of one image share its focus, noise and material, so holding one out says nothing of
    the next image. Small images also lack the coarse structure of larger ones.
    """

    images: int
    pixels: int
    false_alarms: float

    def at(self, pixels: int) -> float:
        """Return the bound, which is 0 once the good images amount to enough of this size."""
        by_number = max(self.images, self.pixels / _WIDE_VIEW)
        by_area = self.pixels / min(pixels, _FULL_VIEW)
        if_few = _PEAK_IF_FEW * log(_ENOUGH_IMAGES / by_number)
        if_small = _PEAK_IF_SMALL * (by_area**-0.5 - _ENOUGH_IMAGES**-0.5)
        return float(max(if_few, if_small, 0) * (_PRIOR_RATE / self.false_alarms) ** _PRIOR_TAIL)


class Thresholds(NamedTuple):
    """Thresholds for some sizes of image, and their growth beyond those."""

    pixels: Annotated[Array, Axes("sizes", kinds="f")]
    values: Annotated[Array, Axes("sizes", kinds="f")]
    growth: float
    """Past the last size, the threshold gains this share for each factor e in pixels."""
    prior: Prior

    def at(self, pixels: int) -> float:
        size, sizes = np.log(pixels), np.log(self.pixels)
        beyond = self.growth * max(size - sizes[-1], 0)
        learned = float(np.interp(size, sizes, self.values) * (1 + beyond))
        return max(learned, self.prior.at(pixels))


def learn_thresholds(images: Sequence[Peaks], false_alarms: float) -> Thresholds:
    """Take ever larger blocks of the held-out maps as images, up to the whole images.

    With few images, the largest blocks that are numerous enough are the last.
    """
    good_pixels = sum(int(image.pixels.sum()) for image in images)
    prior = Prior(len(images), good_pixels, float(false_alarms))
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
    return Thresholds(np.array(sizes), np.maximum.accumulate(values), growth, prior)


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
