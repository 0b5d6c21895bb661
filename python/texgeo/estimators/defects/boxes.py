"""The defects in a map, as boxes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from texgeo.images.batches import Array

# The pieces of one scratch are seldom farther apart.
_JOINED_GAP = 8
PEAK_REACH = 48
_SHARE_OF_PEAK = 0.5


class Defect(NamedTuple):
    """A defect, which lies in ``image[top:bottom, left:right]``."""

    top: int
    left: int
    bottom: int
    right: int
    pixels: int
    """How many of its pixels are defective."""
    score: float
    """The greatest value of the map, over the threshold."""


def defective_pixels(scores: Array) -> Array:
    """Return where a map over its threshold passes 1, and half its peak within `PEAK_REACH`.

    A strong defect passes the threshold far around itself, since the wide filters reach it.
    """
    defective = scores > 1
    rows, cols = (np.flatnonzero(defective.any(axis=axis)) for axis in (1, 0))
    if len(rows):
        box = slice(rows[0], rows[-1] + 1), slice(cols[0], cols[-1] + 1)
        peaks = ndimage.maximum_filter(np.fmax(scores[box], 0), 2 * PEAK_REACH + 1, mode="nearest")
        defective[box] &= scores[box] >= _SHARE_OF_PEAK * peaks
    return defective


def find_regions(scores: Array, defective: Array, top: int, left: int) -> list[Defect]:
    """Return each connected region of ``defective`` pixels, for a map whose corner is given."""
    labels, _ = ndimage.label(defective)
    regions = []
    for label, (rows, cols) in enumerate(ndimage.find_objects(labels), start=1):
        values = scores[rows, cols][labels[rows, cols] == label]
        box = top + rows.start, left + cols.start, top + rows.stop, left + cols.stop
        regions.append(Defect(*box, len(values), float(values.max())))
    return regions


def join_regions(regions: Iterable[Defect]) -> list[Defect]:
    """Join boxes until none is near another, and put the strongest first.

    The result is the same for any order, and for regions that the edges of tiles have cut.
    """
    boxes = list(regions)
    while len(joined := _sweep(boxes)) < len(boxes):
        boxes = joined
    return sorted(boxes, key=lambda box: (-box.score, box))


def _sweep(boxes: list[Defect]) -> list[Defect]:
    """Go down the image, and compare each box only with those that reach its top."""
    done: list[Defect] = []
    reaching: list[Defect] = []
    for box in sorted(boxes):
        top, apart = box.top, []
        for other in reaching:
            if other.bottom + _JOINED_GAP < top:
                done.append(other)
            elif max(box.left, other.left) - min(box.right, other.right) > _JOINED_GAP:
                apart.append(other)
            else:
                box = _union(box, other)
        reaching = [*apart, box]
    return done + reaching


def _union(a: Defect, b: Defect) -> Defect:
    corners = *map(min, a[:2], b[:2]), *map(max, a[2:4], b[2:4])
    return Defect._make([*corners, a.pixels + b.pixels, max(a.score, b.score)])
