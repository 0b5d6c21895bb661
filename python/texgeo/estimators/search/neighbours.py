"""The nearest neighbours of some queries, in a collection that passes by in blocks."""

from collections.abc import Iterable

import numpy as np
from sklearn.neighbors import NearestNeighbors

from texgeo.images.batches import Array

_QUERIES_AT_ONCE = 4096
_DECIMALS = 6  # Finer differences are rounding errors, which would shuffle copies of an image.


def nearest(queries: Array, blocks: Iterable[Array], count: int) -> tuple[Array, Array]:
    """Return the Euclidean distances and the positions of each query's neighbours, nearest first.

    Both are ``(queries, count)``, or narrower if the collection has fewer than ``count`` vectors.
    """
    distances, positions = np.empty((len(queries), 0)), np.empty((len(queries), 0), np.int64)
    start = 0
    for block in blocks:
        index = NearestNeighbors(n_neighbors=min(count, len(block)), algorithm="brute").fit(block)
        found = [
            index.kneighbors(queries[first : first + _QUERIES_AT_ONCE])
            for first in range(0, len(queries), _QUERIES_AT_ONCE)
        ]
        new_distances, new_positions = map(np.concatenate, zip(*found, strict=True))
        distances = np.hstack([distances, new_distances.round(_DECIMALS)])
        positions = np.hstack([positions, start + new_positions])
        best = np.lexsort((positions, distances))[:, :count]
        distances = np.take_along_axis(distances, best, axis=1)
        positions = np.take_along_axis(positions, best, axis=1)
        start += len(block)
    return distances, positions
