"""Hardens the soft edges of painted strokes, whose blends would each count as a class.

A *shade* is a pixel's difference from the canvas, so that a soft edge is a fraction of its stroke's
shade. A *blend* lies between its two neighbours in a row or a column. A *patch* is a group of
painted pixels that touch or nearly touch. An image without soft patches is left as it is.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from texgeo.images.batches import Array

_NEAR = 5
_FEWEST_BLENDS = 8
_MOST_PAINTS = 255
_ALIKE = 1 / 10
"""Shades that differ by less than this share of their length are one paint."""
_FAINT = 1 / 16
"""Below this share of a patch's strongest shade lies the tail of a brush."""


class _Paint(NamedTuple):
    label: int
    shade: Array
    exact: bool
    """False for a stroke so thin or soft that its strongest pixel may fall short of its paint."""


class _Patch(NamedTuple):
    """The pixels of a patch, each with its index into the patch's distinct values."""

    where: tuple[Array, Array]
    values: Array
    labels: Array
    shades: Array
    counts: Array
    solid: Array
    """The values that fill an area."""
    edge: Array
    """The values that are mostly blends."""

    def share(self, marks: Array) -> Array:
        """Return, for each value, the share of its pixels that are marked."""
        return np.bincount(self.values, marks[self.where]) / self.counts


def harden(labels: Array, shades: Array) -> None:
    """Give each edge pixel of ``labels`` its stroke's label if half covered, and otherwise 0.

    ``shades`` is ``(h, w, channels)``.
    """
    rim, blends = _rim_and_blends(shades)
    if np.count_nonzero(blends) < _FEWEST_BLENDS:
        return
    patches = _soft_patches(labels, shades, rim, blends)
    if patches and rim.mean() > 1 / 2:
        raise ValueError("it looks like a picture; save the strokes without the picture under them")
    by_blend = _grown(blends, 3)
    found = [(patch, _paints(patch, patch.share(by_blend) < 1 / 2)) for patch in patches]
    # Exact paints come first, and then the strongest.
    known = {paint.label: paint for _, paints in found for paint in paints}.values()
    ranked = sorted(known, key=lambda paint: (not paint.exact, -_length(paint.shade)))
    for patch, paints in found:
        paints = [
            paint if paint.exact else next((p for p in ranked if _alike(paint, p)), paint)
            for paint in paints
        ]
        labels[patch.where] = _repaint(patch, paints, blends)


def _soft_patches(labels: Array, shades: Array, rim: Array, blends: Array) -> list[_Patch]:
    painted = labels != 0
    groups, last = ndimage.label(_grown(painted), np.ones((3, 3)))
    count, boxes = last + 1, ndimage.find_objects(groups)
    blended, rimmed = (np.bincount(groups[m & painted], minlength=count) for m in (blends, rim))

    def gather(group: int) -> _Patch:
        box = boxes[group - 1]
        top, left = box[0].start, box[1].start
        rows, columns = np.nonzero((groups[box] == group) & painted[box])
        return _gather(labels, shades, (rows + top, columns + left), rim, blends)

    soft = {}
    for group in np.flatnonzero(blended >= np.maximum(_FEWEST_BLENDS, rimmed / 8)).tolist():
        patch = gather(group)
        # Not soft: one thin band, such as the border of a cell, or a crowd of tiny objects.
        varied = patch.edge.sum() > max(1, patch.solid.sum(), 0.4 * len(patch.edge))
        if varied and patch.counts[patch.edge].sum() >= rimmed[group] / 8:
            soft[group] = patch
    # A dot or a level line has few blends, but the other strokes show what brush was used.
    if blended[list(soft)].sum() > blended.sum() / 2:
        return [soft.get(group) or gather(group) for group in np.flatnonzero(blended).tolist()]
    return list(soft.values())


def _rim_and_blends(shades: Array) -> tuple[Array, Array]:
    """Mark the pixels that differ from a neighbour, and those that lie between two."""
    rim, blends = np.zeros((2, *shades.shape[:2]), bool)
    for turn in (np.asarray, lambda array: array.swapaxes(0, 1)):
        pixels = turn(shades)
        steps = np.zeros_like(turn(rim)[1:])
        for channel in np.moveaxis(pixels, -1, 0):
            steps |= channel[1:] != channel[:-1]
        turn(rim)[1:] |= steps
        turn(rim)[:-1] |= steps
        rows, columns = np.nonzero(steps[1:] & steps[:-1])
        before, here, after = (pixels[rows + i, columns].astype(np.int32) for i in range(3))
        direct = abs(after - before).sum(axis=1)
        detour = (abs(here - before) + abs(after - here)).sum(axis=1) - direct
        turn(blends)[rows + 1, columns] |= detour <= direct * _FAINT
    return rim, blends


def _gather(
    labels: Array, shades: Array, where: tuple[Array, Array], rim: Array, blends: Array
) -> _Patch:
    own_labels, own_shades = labels[where], shades[where]
    # The last channel is alpha, if there is one, which the label does not tell.
    keys = own_labels.astype(np.int64) << 16 | own_shades[:, -1]
    _, first, values, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    solid = np.bincount(values, ~rim[where]) >= counts / 4
    edge = np.bincount(values, blends[where]) > counts / 2
    return _Patch(
        where, values, own_labels[first], own_shades[first].astype(float), counts, solid, edge
    )


def _paints(patch: _Patch, hard: Array) -> list[_Paint]:
    """Find a patch's paints: those of areas and hard lines, and then of what they leave over."""
    lengths = _length(patch.shades)
    clear = lengths >= _FAINT * lengths.max()
    exact = np.flatnonzero(clear & (patch.solid | (hard & (patch.counts >= _FEWEST_BLENDS))))
    has_alpha = patch.shades.shape[1] in (2, 4)
    paints: list[_Paint] = []
    for value in exact[np.argsort(-patch.counts[exact])][:_MOST_PAINTS]:
        paint = _Paint(patch.labels[value], patch.shades[value], exact=True)
        # Without alpha, the middle of a wide soft stroke holds many nearly equal values.
        if has_alpha or not any(_alike(paint, other) for other in paints):
            paints.append(paint)
    left = clear.copy()
    for paint in paints:
        left &= ~_fades_of(paint.shade, patch.shades)
    for _ in range(_MOST_PAINTS):
        if not (peaks := left & (~patch.edge if paints else True)).any():
            break
        peak = np.argmax(lengths * peaks)
        fades = _fades_of(patch.shades[peak], patch.shades)
        if not paints or patch.counts[fades & left].sum() >= max(_FEWEST_BLENDS, fades.size / 4):
            paints.append(_Paint(patch.labels[peak], patch.shades[peak], exact=False))
        left &= ~fades
    return paints


def _repaint(patch: _Patch, paints: list[_Paint], blends: Array) -> Array:
    """Return, for each pixel, the label of the nearest shade among the paints and the canvas."""
    labels = np.zeros(len(patch.values), patch.labels.dtype)
    least = _length(patch.shades)[patch.values]
    rows, columns = (axis - axis.min() for axis in patch.where)
    for paint in paints:
        distances = _length(patch.shades - paint.shade)[patch.values]
        nearer = distances <= least
        if paint.exact and len(paints) > 1:  # The edge of a light grey passes a darker one.
            body = np.zeros((rows.max() + 1, columns.max() + 1), bool)
            body[rows, columns] = (distances == 0) & ~blends[patch.where]
            nearer &= _grown(body)[rows, columns]
        labels[nearer], least[nearer] = paint.label, distances[nearer]
    return labels


def _fades_of(shade: Array, shades: Array) -> Array:
    """Mark the ``shades`` that are ``shade`` thinly applied, or overshot by resampling."""
    cover = np.minimum(shades @ shade / max(shade @ shade, 1), 1 + 2 * _ALIKE)
    return _length(shades - cover[:, None] * shade) <= _ALIKE * _length(shade)


def _alike(paint: _Paint, other: _Paint) -> bool:
    return bool(_length(paint.shade - other.shade) <= _ALIKE * _length(other.shade))


def _length(shades: Array) -> Array:
    return np.linalg.norm(shades, axis=-1)


def _grown(marks: Array, side: int = _NEAR) -> Array:
    """Dilate by a square. Shifted slices are many times faster than SciPy's filters."""
    grown = marks.copy()
    for _ in range(side // 2):
        for view in (grown, grown.T):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return grown
