"""Draws cells from the features of good images."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from texgeo.estimators.defects.cell_models import ZONES, CellSample, Feature
from texgeo.images.batches import Array, Batch, Window
from texgeo.images.tiles import in_cells

Samples: TypeAlias = dict[Feature, CellSample]


def sample_cells(
    features: Mapping[Feature, tuple[int, Array, Array]],
    window: Window,
    fold: int,
    quota: int,
    seed: Any,
) -> Samples:
    """Return up to ``quota`` valid cells of each feature, from a ``window`` of pixels."""
    random, found = np.random.default_rng(seed), {}
    for name, (side, all_vectors, all_zones) in features.items():
        cells = in_cells(window, side)
        vectors, zones = all_vectors[:, *cells], all_zones[cells]
        valid = np.flatnonzero(zones < ZONES)
        chosen = random.choice(valid, min(quota, len(valid)), replace=False)
        rows, cols = np.unravel_index(chosen, zones.shape)
        found[name] = CellSample(
            vectors[:, rows, cols].T, zones[rows, cols], np.full(len(chosen), fold)
        )
    return found


def join_samples(samples: Iterable[Samples]) -> Samples:
    parts: dict[Feature, list[CellSample]] = {}
    for sample in samples:
        for name, cells in sample.items():
            parts.setdefault(name, []).append(cells)
    return {
        name: CellSample(*map(np.concatenate, zip(*cells, strict=True)))
        for name, cells in parts.items()
    }


def with_gaps(image: Batch, seed: int) -> Batch:
    """Mask a disc, a square, and a tenth of the pixels in another square."""
    random, shape = np.random.default_rng(seed), image.shape
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    places = random.uniform(0.2, 0.8, (3, 2)) * shape
    disc, square, speckled = ((abs(rows - row), abs(cols - col)) for row, col in places)
    radius = min(shape) / 8
    valid = (np.hypot(*disc) >= radius) & (np.maximum(*square) >= radius)
    valid &= (np.maximum(*speckled) >= radius) | (random.random(shape) >= 0.1)
    return Batch(image.stacks, [valid if image.masks[0] is None else valid & image.masks[0]])
