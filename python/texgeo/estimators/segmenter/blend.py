"""How the evidence of cells and of pixels is smoothed and added, for each amount of detail."""

from typing import Annotated, TypedDict

import numpy as np

from texgeo import _core
from texgeo.descriptors.cells import CELL
from texgeo.images.batches import Array
from texgeo.runtime.state import Axes

DETAILS = (0, 0.25, 0.5, 0.75, 1)
"""The amounts that `fit` chooses from. Each table below has a value for each."""
_DEVIATIONS = (4, 3.25, 1.75, 1.75, 1.75)
_COUPLINGS = (10, 8.5, 4, 4, 4)
_CELL_WEIGHTS = (1, 1, 1, 0.7, 0)
_PIXEL_WEIGHTS = (0.6, 0.55, 0.45, 1, 1)


class Blend(TypedDict):
    """The constants that turn scores into probabilities.

    Cells take ``steps`` of ``q ← softmax(cell_gain · scores + coupling · neighbours(q))``, then
    the filter ``finish``. A pixel's logits are ``cell_weight · log(q + cell_floor) + pixel_weight ·
    the network's``, averaged nearby except across steps above ``edge_contrast``, unless that is 0.
    """

    cell_gain: float
    coupling: float
    steps: int
    neighbours: Annotated[Array, Axes("neighbours", kinds="f")]
    finish: Annotated[Array, Axes("finish", kinds="f")]
    cell_weight: float
    cell_floor: float
    pixel_weight: float
    edge_contrast: float


def blend_for(detail: float, pixel_skill: float = 1, confidence: float = 1) -> Blend:
    """Return the constants for a ``detail`` from 0 to 1, with logits times ``confidence``.

    Beside the cells, the network counts by its ``pixel_skill``, from 0 (chance) to 1.
    """
    pixel_weights = (*(weight * pixel_skill**2 for weight in _PIXEL_WEIGHTS[:-1]), 1)

    def at_detail(values: tuple[float, ...]) -> float:
        return float(np.interp(detail, DETAILS, values))

    return Blend(
        cell_gain=5.0,
        coupling=at_detail(_COUPLINGS),
        steps=5,
        neighbours=_gaussian(at_detail(_DEVIATIONS)),
        finish=_gaussian(0.75),
        cell_weight=confidence * at_detail(_CELL_WEIGHTS),
        cell_floor=1e-3,
        pixel_weight=confidence * at_detail(pixel_weights),
        edge_contrast=0.1,
    )


def relax(blend: Blend, scores: Array) -> Array:
    """Return the probabilities of ``(rows, columns, classes)`` cells, given their neighbours."""
    return _core.relax_labels(
        np.float32(blend["cell_gain"]) * scores,
        coupling=blend["coupling"],
        steps=blend["steps"],
        neighbours=blend["neighbours"],
        finish=blend["finish"],
    )


def reach(blend: Blend) -> int:
    """Return how many pixels away a label's evidence may lie."""
    if not blend["cell_weight"]:
        return _core.PIXEL_REACH
    relaxed = blend["steps"] * (len(blend["neighbours"]) // 2) + len(blend["finish"]) // 2
    # One cell more for the interpolation, and one for the average along edges.
    return _core.CELL_REACH + CELL * (relaxed + 1 + (blend["edge_contrast"] > 0))


def _gaussian(deviation: float) -> Array:
    radius = round(2.1 * deviation)
    taps: Array = np.exp(-0.5 * (np.arange(-radius, radius + 1) / deviation) ** 2)
    return np.divide(taps, taps.sum(), dtype=np.float32)
