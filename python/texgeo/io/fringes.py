"""Hardens the soft edges of painted strokes, whose blends would each count as a class.

A *shade* is a pixel's difference from the canvas, so that a fringe is a fraction of its stroke's
shade. A *blend* lies between its two neighbours in a row or a column. A *blot* is a group of
painted pixels that touch or nearly touch. An image without soft blots is left as it is.
"""

from typing import NamedTuple

import cv2
import numpy as np

from texgeo.images.batches import Array

_NEAR = np.ones((5, 5), np.uint8)
_FEWEST_BLENDS = 8
_MOST_PAINTS = 255
_ALIKE = 1 / 10
"""Shades that differ by less than this share of their length are one paint."""
_FAINT = 1 / 16
"""Below this share of a blot's strongest shade lies the tail of a brush."""


class _Paint(NamedTuple):
    label: int
    shade: Array
    exact: bool
    """False for a stroke so thin or soft that its strongest pixel may fall short of its paint."""


class _Blot(NamedTuple):
    """The pixels of a blot, each with its index into the blot's distinct values."""

    where: tuple[Array, Array]
    values: Array
    labels: Array
    shades: Array
    counts: Array
    solid: Array
    """The values that fill an area."""
    fringe: Array
    """The values that are mostly blends."""

    def share(self, marks: Array) -> Array:
        """Return, for each value, the share of its pixels that are marked."""
        return np.bincount(self.values, marks[self.where]) / self.counts


def harden(labels: Array, shades: Array) -> None:
    """Give each fringe pixel of ``labels`` its stroke's label if half covered, and otherwise 0.

    ``shades`` is ``(h, w, channels)``.
    """
    rim, blends = _rim_and_blends(shades)
    if np.count_nonzero(blends) < _FEWEST_BLENDS:
        return
    blots = _soft_blots(labels, shades, rim, blends)
    if blots and rim.mean() > 1 / 2:
        raise ValueError("it looks like a picture; save the strokes without the picture under them")
    by_blend = _grown(blends, _NEAR[:3, :3])
    found = [(blot, _paints(blot, blot.share(by_blend) < 1 / 2)) for blot in blots]
    # Exact paints come first, and then the strongest.
    known = {paint.label: paint for _, paints in found for paint in paints}.values()
    ranked = sorted(known, key=lambda paint: (not paint.exact, -_length(paint.shade)))
    for blot, paints in found:
        paints = [
            paint if paint.exact else next((p for p in ranked if _alike(paint, p)), paint)
            for paint in paints
        ]
        labels[blot.where] = _repaint(blot, paints, blends)


def _soft_blots(labels: Array, shades: Array, rim: Array, blends: Array) -> list[_Blot]:
    painted = labels != 0
    count, groups, boxes, _ = cv2.connectedComponentsWithStats(_grown(painted).view(np.uint8))
    blended, rimmed = (np.bincount(groups[m & painted], minlength=count) for m in (blends, rim))

    def gather(group: int) -> _Blot:
        left, top, width, height = boxes[group, :4]
        box = np.s_[top : top + height, left : left + width]
        rows, columns = np.nonzero((groups[box] == group) & painted[box])
        return _gather(labels, shades, (rows + top, columns + left), rim, blends)

    soft = {}
    for group in np.flatnonzero(blended >= np.maximum(_FEWEST_BLENDS, rimmed / 8)).tolist():
        blot = gather(group)
        # Not soft: one thin band, such as the border of a cell, or a crowd of tiny objects.
        varied = blot.fringe.sum() > max(1, blot.solid.sum(), 0.4 * len(blot.fringe))
        if varied and blot.counts[blot.fringe].sum() >= rimmed[group] / 8:
            soft[group] = blot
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
) -> _Blot:
    own_labels, own_shades = labels[where], shades[where]
    # The last channel is alpha, if there is one, which the label does not tell.
    keys = own_labels.astype(np.int64) << 16 | own_shades[:, -1]
    _, first, values, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    solid = np.bincount(values, ~rim[where]) >= counts / 4
    fringe = np.bincount(values, blends[where]) > counts / 2
    return _Blot(
        where, values, own_labels[first], own_shades[first].astype(float), counts, solid, fringe
    )


def _paints(blot: _Blot, hard: Array) -> list[_Paint]:
    """Find a blot's paints: those of areas and hard lines, and then of what they leave over."""
    lengths = _length(blot.shades)
    clear = lengths >= _FAINT * lengths.max()
    exact = np.flatnonzero(clear & (blot.solid | (hard & (blot.counts >= _FEWEST_BLENDS))))
    has_alpha = blot.shades.shape[1] in (2, 4)
    paints: list[_Paint] = []
    for value in exact[np.argsort(-blot.counts[exact])][:_MOST_PAINTS]:
        paint = _Paint(blot.labels[value], blot.shades[value], exact=True)
        # On a canvas, the crest of a wide brush is a flight of nearly equal terraces.
        if has_alpha or not any(_alike(paint, other) for other in paints):
            paints.append(paint)
    left = clear.copy()
    for paint in paints:
        left &= ~_fades_of(paint.shade, blot.shades)
    for _ in range(_MOST_PAINTS):
        if not (peaks := left & (~blot.fringe if paints else True)).any():
            break
        peak = np.argmax(lengths * peaks)
        fades = _fades_of(blot.shades[peak], blot.shades)
        if not paints or blot.counts[fades & left].sum() >= max(_FEWEST_BLENDS, fades.size / 4):
            paints.append(_Paint(blot.labels[peak], blot.shades[peak], exact=False))
        left &= ~fades
    return paints


def _repaint(blot: _Blot, paints: list[_Paint], blends: Array) -> Array:
    """Return, for each pixel, the label of the nearest shade among the paints and the canvas."""
    labels = np.zeros(len(blot.values), blot.labels.dtype)
    least = _length(blot.shades)[blot.values]
    rows, columns = (axis - axis.min() for axis in blot.where)
    for paint in paints:
        distances = _length(blot.shades - paint.shade)[blot.values]
        nearer = distances <= least
        if paint.exact and len(paints) > 1:  # The fringe of a light grey passes a darker one.
            body = np.zeros((rows.max() + 1, columns.max() + 1), bool)
            body[rows, columns] = (distances == 0) & ~blends[blot.where]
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


def _grown(marks: Array, reach: Array = _NEAR) -> Array:
    return cv2.dilate(marks.view(np.uint8), reach).view(bool)
