"""Groups vectors: Ward's tree on a sample starts k-means on all of them."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import euclidean_distances, silhouette_score
from threadpoolctl import threadpool_limits

from texgeo.images.batches import Array

MAX_CLUSTERS = 1000
_SAMPLE = 2000
_DIMENSIONS = 64
_BLOCK = 4096
# The numbers of clusters that are tried when none is given.
_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 25, 30, 35, 40, 50)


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
        parts = _cut_wards_tree(sample, {min(k, distinct) for k in ([count] if count else _COUNTS)})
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


def _cut_wards_tree(sample: Array, counts: set[int]) -> Array:
    """Return the cut, into one of these numbers of parts, with the greatest mean silhouette."""
    distances = euclidean_distances(sample.astype(np.float64))
    tree = hierarchy.ward(squareform(distances, checks=False))
    cuts = [hierarchy.fcluster(tree, count, "maxclust") for count in sorted(counts)]

    def silhouette(parts: Array) -> float:
        defined = 1 < parts.max() < len(sample)
        return silhouette_score(distances, parts, metric="precomputed") if defined else -1

    return max(cuts, key=silhouette) if len(cuts) > 1 else cuts[0]
