"""Measures the regions of one scene, whole or by windows."""

import math
from typing import Any

import numpy as np

from texgeo.greylevel.scene_regions import HELD_PIXELS, find_groups, label_values
from texgeo.images.batches import Array, Batch
from texgeo.images.streams import one_by_one
from texgeo.images.tiler import scan
from texgeo.images.tiles import Layers, Source, Tile
from texgeo.runtime.progress import Progress
from texgeo.workflows.measures import Measure


def measure_regions(
    measure: Measure, bands: list[Source], labels: Source, ranges: list[Any], progress: Progress
) -> tuple[Array, Array]:
    """Return the labels above 0, rising, and their ``(bands, labels, columns)`` values."""
    layers = Layers([*bands, labels])

    def describe(pixels: Batch, numbers: Array) -> tuple[Array, Array]:
        pairs = zip(one_by_one(pixels), ranges, strict=False)
        found, values = zip(*(measure.regions(band, numbers, s) for band, s in pairs), strict=True)
        return found[0], np.stack(values)

    if layers.volume or measure.needs_whole or math.prod(layers.shape) <= HELD_PIXELS:
        whole = layers.read(tuple(slice(0, size) for size in layers.shape))
        return describe(whole, label_values(whole))

    groups = find_groups(labels, layers)
    results = [(np.empty(0, np.uint8), np.empty((len(bands), 0, len(measure.names))))]
    if vast := [group.labels for group in groups if group.pixels > HELD_PIXELS]:
        values = measure.vast_regions(layers, np.concatenate(vast), ranges)
        if values is not None:
            results.append((np.concatenate(vast), values))
            groups = [group for group in groups if group.pixels <= HELD_PIXELS]

    def describe_group(pixels: Batch, tile: Tile) -> tuple[Array, Array]:
        numbers = label_values(pixels)
        return describe(pixels, np.where(np.isin(numbers, members[id(tile)]), numbers, 0))

    parts = [Tile(group.window, group.window) for group in groups]
    members = {id(tile): group.labels for tile, group in zip(parts, groups, strict=True)}
    steps = scan(describe_group, layers, parts)
    results += progress(steps, total=len(parts), description="Describing")
    found = np.concatenate([numbers for numbers, _ in results])
    order = np.argsort(found)
    return found[order], np.concatenate([values for _, values in results], axis=1)[:, order]
