"""The grid of cells that the tiles of a scene give."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from texgeo.images.batches import Array
from texgeo.io.samples import Place, Tiling
from texgeo.workflows.predict import Prediction


class Cells:
    """Averages tiles, which arrive row by row, over the cells that they cover.

    A finished row holds, for each cell, the probabilities and then the novelty, or NaN. A last tile
    that was moved back from the edge counts where it would have lain.
    """

    def __init__(self, tiling: Tiling, shape: tuple[int, ...], classes: list[Any]) -> None:
        self._step, self._numbers = tiling.step, {name: n for n, name in enumerate(classes)}
        self.shape = -(-shape[0] // self._step), -(-shape[1] // self._step)
        reach = np.minimum(np.arange(tiling.side, 0, -self._step) / self._step, 1)
        self._weights = np.outer(reach, reach)[..., None]
        # The rows that tiles can still reach: sums of probabilities, novelty and weight.
        self._sums = np.zeros((len(reach), self.shape[1] + len(reach), len(classes) + 2))
        self._row = 0

    def add(self, place: Place, prediction: Prediction) -> list[tuple[int, Array]]:
        """Count one tile, and return the rows above it that are now finished."""
        finished = list(self.finish(-(-place.row // self._step)))
        values = np.zeros(self._sums.shape[2])
        if prediction.probabilities is None:
            values[self._numbers[prediction.label]] = 1
        else:
            values[:-2] = prediction.probabilities
        values[-2:] = np.nan if prediction.novelty is None else prediction.novelty, 1
        column = -(-place.column // self._step)
        self._sums[:, column : column + len(self._weights)] += self._weights * values
        return finished

    def finish(self, end: int | None = None) -> Iterator[tuple[int, Array]]:
        """Yield the number and the values of each row before ``end``."""
        while self._row < (self.shape[0] if end is None else end):
            sums = self._sums[0, : self.shape[1]]
            with np.errstate(invalid="ignore"):
                means = sums[:, :-1] / sums[:, -1:]
            yield self._row, means
            self._sums[:-1], self._sums[-1] = self._sums[1:], 0
            self._row += 1
