"""Groups vectors: Ward's tree on a sample starts k-means on all of them."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import euclidean_distances
from threadpoolctl import threadpool_limits

from texgeo.images.batches import Array

MAX_CLUSTERS = 1000
_SAMPLE = 2000
_DIMENSIONS = 64
_BLOCK = 4096
_MOST_BY_DEFAULT = 50


def cluster(vectors: Array, count: int | None, seed: int) -> tuple[Array, Array]:
    """Return each vector's cluster, from 0 for the largest, and its distance from that centre.

    Without ``count``, the tree is cut where the sample's mean silhouette is greatest.
    """
    if len(vectors) < (count or 1):
        raise ValueError(f"{len(vectors)} images cannot make {count} clusters; ask for fewer")
    chosen = np.sort(np.random.default_rng(seed).permutation(len(vectors))[:_SAMPLE])
    distinct = len({vectors[row].tobytes() for row in chosen})
    if distinct == 1:
        return np.zeros(len(vectors), np.int64), np.zeros(len(vectors))
    # scikit-learn adds partial sums in the order in which its threads finish.
    with threadpool_limits(1):
        points = _principal_components(vectors, chosen, seed)
        sample = points[chosen]
        counts = range(2, min(_MOST_BY_DEFAULT, distinct) + 1)
        parts = _cut_wards_tree(sample, [min(count, distinct)] if count else counts)
        centres = np.array([sample[parts == part].mean(axis=0) for part in np.unique(parts)])
        means = KMeans(len(centres), init=centres, n_init=1, max_iter=30).fit(points)
    by_size = np.argsort(-np.bincount(means.labels_), kind="stable")
    distances = np.linalg.norm(points - means.cluster_centers_[means.labels_], axis=1)
    return np.argsort(by_size)[means.labels_], distances


def _principal_components(vectors: Array, chosen: Array, seed: int) -> Array:
    sample = vectors[chosen].astype(np.float32)
    size = min(_DIMENSIONS, *sample.shape)
    axes = PCA(size, svd_solver="randomized", iterated_power=2, random_state=seed).fit(sample)
    blocks = (vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK))
    return np.concatenate([axes.transform(block.astype(np.float32)) for block in blocks])


def _cut_wards_tree(sample: Array, counts: Sequence[int]) -> Array:
    """Return the cut, into one of these rising numbers of parts, with the greatest silhouette."""
    distances = euclidean_distances(sample.astype(np.float64))
    tree = hierarchy.ward(squareform(distances, checks=False))
    cuts = [hierarchy.fcluster(tree, count, "maxclust") - 1 for count in counts]
    return cuts[mean_silhouettes(distances, cuts).argmax()] if len(cuts) > 1 else cuts[0]


def mean_silhouettes(distances: Array, cuts: list[Array]) -> Array:
    """Score nested cuts, the finest last, in one pass over the distances and not in one each.

    A point's silhouette is (b − a) / max(a, b), where a is its mean distance to the rest of its
    part, and b that to the nearest other part. It is 0 for a point that is alone.
    """
    finest = np.eye(cuts[-1].max() + 1)[cuts[-1]]
    to_finest, scores = distances @ finest, []
    for parts in cuts:
        sizes, own = np.bincount(parts), (np.arange(len(parts)), parts)
        sums = to_finest @ np.eye(len(sizes))[parts[finest.argmax(axis=0)]]
        within = sums[own] / np.maximum(sizes[parts] - 1, 1)
        sums[own] = np.inf
        between = (sums / sizes).min(axis=1)
        with np.errstate(invalid="ignore"):
            silhouettes = np.nan_to_num((between - within) / np.maximum(within, between))
        scores.append(np.mean(silhouettes * (sizes[parts] > 1)))
    return np.array(scores)
