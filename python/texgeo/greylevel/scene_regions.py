"""Finds and groups the regions of a label image that is read by windows."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from texgeo.greylevel.matrices import cooccurrence
from texgeo.greylevel.ranges import Range
from texgeo.images.batches import Array, Batch, Window
from texgeo.images.streams import one_by_one
from texgeo.images.tiler import plan, scan
from texgeo.images.tiles import Source, Tile, within

_SIDE = 1024
HELD_PIXELS = 2**24
"""The most pixels that are read at once for regions that could be read apart."""


class Group(NamedTuple):
    """Regions that are read together, and a window that holds all of them."""

    window: Window
    labels: Array

    @property
    def pixels(self) -> int:
        return math.prod(part.stop - part.start for part in self.window)


def label_values(batch: Batch) -> Array:
    """Return the integers of the last layer of a window."""
    return batch.stacks[-1][0, ..., 0]


def find_groups(labels: Source, layers: Source) -> list[Group]:
    """Return the regions above 0, grouped by the tiles of ``layers`` that they begin and end in.

    Only a group of one region has more than `HELD_PIXELS`.
    """
    found, boxes = _bounds(
        *map(np.concatenate, zip(*scan(_boxes, labels, plan(labels, _SIDE)), strict=True))
    )
    if not len(found):
        return []
    sides = [part.stop for part in plan(layers, _SIDE)[0].window]
    top, left, bottom, right = (boxes // [*sides, *sides]).T
    order = np.lexsort((right, left, bottom, top))
    cells = np.stack([top, left, bottom, right], axis=1)[order]
    members = np.split(order, np.flatnonzero(np.diff(cells, axis=0).any(axis=1)) + 1)
    groups = [group for some in members for group in _divided(found[some], boxes[some])]
    return _on_shared_rows(groups, sides[0]) if layers.is_striped else groups


def count_pairs(
    layers: Source, labels: Array, offsets: Array, levels: int, ranges: list[Range | None]
) -> Array:
    """Return ``(bands, labels, offsets, levels, levels)`` symmetric counts, a tile at a time.

    ``layers`` are the bands, each with its range, and then the label image.
    """
    counts = np.zeros((len(ranges), len(labels), len(offsets), levels, levels), np.uint64)
    count = partial(_count_tile, labels, offsets, levels, ranges)
    for found in scan(count, layers, plan(layers, _SIDE, int(np.abs(offsets).max()))):
        for place, matrix in found.items():
            counts[place] += matrix
    return counts


def _boxes(batch: Batch, tile: Tile) -> tuple[Array, Array]:
    """Return the `_bounds` of a tile's regions, from the runs of equal labels along its rows."""
    values = label_values(batch)
    starts = np.ones(values.shape, bool)
    np.not_equal(values[:, 1:], values[:, :-1], out=starts[:, 1:])
    first = np.flatnonzero(starts)
    rows, columns = np.divmod(first, values.shape[1])
    lengths, labels = np.diff(first, append=values.size), values[rows, columns]
    corner = [part.start for part in tile.window]
    runs = np.stack([rows, columns, rows, columns + lengths - 1], axis=1) + corner * 2
    return _bounds(labels[labels > 0], runs[labels > 0])


def _bounds(labels: Array, boxes: Array) -> tuple[Array, Array]:
    """Return each label once, with the first and last row and column of all its ``boxes``."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    firsts = np.minimum.reduceat(boxes[order, :2], starts)
    return found, np.hstack([firsts, np.maximum.reduceat(boxes[order, 2:], starts)])


def _divided(labels: Array, boxes: Array) -> Iterator[Group]:
    firsts, lasts = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
    group = Group(tuple(slice(a, b + 1) for a, b in zip(firsts, lasts, strict=True)), labels)
    if group.pixels <= HELD_PIXELS or len(labels) == 1:
        yield group
        return
    axis = np.ptp(boxes[:, :2], axis=0).argmax()
    for half in np.array_split(np.argsort(boxes[:, axis]), 2):
        yield from _divided(labels[half], boxes[half])


def _on_shared_rows(groups: list[Group], step: int) -> list[Group]:
    """Give the groups that span one or two rows of tiles the same rows, and so one read."""

    def key(group: Group) -> tuple[int, int]:
        return group.window[0].start // step, (group.window[0].stop - 1) // step

    rows: dict[tuple[int, int], slice] = {}
    for group in groups:
        own = group.window[0]
        known = rows.get(key(group), own)
        rows[key(group)] = slice(min(own.start, known.start), max(own.stop, known.stop))
    shared = (Group((rows[key(group)], group.window[1]), group.labels) for group in groups)
    return [
        wider if key(group)[1] - key(group)[0] < 2 and wider.pixels <= HELD_PIXELS else group
        for group, wider in zip(groups, shared, strict=True)
    ]


def _count_tile(
    labels: Array, offsets: Array, levels: int, ranges: list[Range | None], batch: Batch, tile: Tile
) -> dict[tuple[int, int, int], Array]:
    """Count the pairs whose first pixel is in the tile's window."""
    counts = {}
    present = np.flatnonzero(np.isin(labels, label_values(batch)[tile.inner]))
    for k, offset in enumerate(offsets.tolist()):
        reach = tuple(
            slice(max(own.start + min(step, 0), outer.start), own.stop + max(step, 0))
            for own, outer, step in zip(tile.window, tile.outer, offset, strict=True)
        )
        pixels = batch.crop(within(reach, tile.outer))
        for region in present.tolist():
            inside = label_values(pixels) == labels[region]
            for number, (band, span) in enumerate(zip(one_by_one(pixels), ranges, strict=False)):
                valid = inside if band.masks[0] is None else inside & band.masks[0]
                counts[number, region, k] = cooccurrence(
                    Batch(band.stacks, [valid]),
                    [offset],
                    levels=levels,
                    value_range=span,
                    symmetric=True,
                )[0, 0]
    return counts
