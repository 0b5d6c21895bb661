"""The defects in a map, as boxes."""

from collections.abc import Iterable
from typing import NamedTuple

from scipy import ndimage

from texgeo.images.batches import Array

# The pieces of one scratch are seldom farther apart.
_JOINED_GAP = 8


class Defect(NamedTuple):
    """A defect, which lies in ``image[top:bottom, left:right]``."""

    top: int
    left: int
    bottom: int
    right: int
    pixels: int
    """How many pixels pass the threshold."""
    score: float
    """The greatest value of the map, over the threshold."""


def find_regions(anomalies: Array, threshold: float, top: int = 0, left: int = 0) -> list[Defect]:
    """Return each connected region above ``threshold``, for a map whose corner is given."""
    labels, _ = ndimage.label(anomalies > threshold)
    regions = []
    for label, (rows, cols) in enumerate(ndimage.find_objects(labels), start=1):
        values = anomalies[rows, cols][labels[rows, cols] == label]
        box = top + rows.start, left + cols.start, top + rows.stop, left + cols.stop
        regions.append(Defect(*box, len(values), float(values.max()) / threshold))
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
