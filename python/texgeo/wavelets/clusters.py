"""K-means of signatures under the Jeffrey divergence."""

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.wavelets.signatures import Packed, group_centroids

_MOST_ROUNDS = 30


def k_means(signatures: Packed, labels: Array, k: int, random: np.random.RandomState) -> Array:
    """Cut each class into at most ``k`` groups, and number the groups in the classes' order."""
    groups = np.empty_like(labels)
    count = 0
    for label in range(labels.max() + 1):
        members = np.flatnonzero(labels == label)
        own = _cluster(signatures.take(members), k, random)
        groups[members] = count + own
        count += own.max() + 1
    return groups


def _cluster(signatures: Packed, k: int, random: np.random.RandomState) -> Array:
    def divergences(centres: Packed) -> Array:
        return _core.jeffrey(signatures, centres, False)[..., 0]

    # Greedy k-means++: of a few seeds drawn in proportion to divergence, keep the best.
    size = len(signatures.values)
    groups = np.zeros(size, np.int64)
    nearest = divergences(signatures.take([random.randint(size)]))[:, 0]
    for group in range(1, min(k, size)):
        if nearest.max() < 1e-9:
            break
        seeds = np.searchsorted(nearest.cumsum(), random.random_sample(4) * nearest.sum())
        tried = np.minimum(divergences(signatures.take(seeds.clip(max=size - 1))), nearest[:, None])
        best = tried[:, tried.sum(axis=0).argmin()]
        groups[best < nearest] = group
        nearest = best

    for _ in range(_MOST_ROUNDS):
        groups = np.unique(groups, return_inverse=True)[1]
        moved = divergences(group_centroids(signatures, groups)[0]).argmin(axis=1)
        if np.array_equal(moved, groups):
            return groups
        groups = moved
    return np.unique(groups, return_inverse=True)[1]
