"""A metric that discounts what varies within a class, and favours what varies between classes."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.images.tasks import side_by_side
from texgeo.learning.algebra import Cholesky, blocks

# A column's weight is (its Fisher ratio + _LEAST_RATIO) ** _RATIO_POWER.
_LEAST_RATIO, _RATIO_POWER = 0.2, 2.5
_PART_FREEDOM = 3  # a part's mean ratio counts as much as this many more classes
_SIZE_POWER = -0.3  # of a part's size, in the weight of its columns
_FLOOR = 0.02  # of a typical variance, which is added to each


class Vectors(Protocol):
    """Gives a matrix for an array of row numbers."""

    def __getitem__(self, rows: Array, /) -> Array: ...


class Selection(NamedTuple):
    """Some columns of a matrix, in rising order. Only the rows that are read are copied."""

    matrix: Array
    columns: Array

    def __getitem__(self, rows: Array, /) -> Array:  # type: ignore[override]
        first, last = self.columns[[0, -1]]
        span = self.matrix[rows, first : last + 1]
        return (
            span if span.shape[1] == len(self.columns) else span.take(self.columns - first, axis=1)
        )


class Steps(NamedTuple):
    """Differences of vectors, which are computed a block of rows at a time."""

    size: int
    block: Callable[[slice], Array]


def group_means(vectors: Vectors, rows: Array, groups: Array) -> Array:
    """Return the mean of ``vectors[rows]`` for each of ``groups``, which count from 0."""
    shares = (1 / np.bincount(groups)[groups]).astype(np.float32)

    def sum_block(part: slice) -> tuple[Array, Array]:
        present, own = np.unique(groups[part], return_inverse=True)
        averaging = sparse.csr_array((shares[part], (own, np.arange(len(own)))))
        return present, averaging @ vectors[rows[part]]

    means = np.zeros((groups.max() + 1, vectors[rows[:0]].shape[1]), np.float32)
    for present, sums in side_by_side(sum_block, blocks(len(rows))):
        means[present] += sums
    return means


def residuals(vectors: Vectors, rows: Array, groups: Array) -> Steps:
    """Return each of ``vectors[rows]`` less the mean of its group."""
    groups = np.unique(groups, return_inverse=True)[1]
    means = group_means(vectors, rows, groups)
    return Steps(len(rows), lambda part: vectors[rows[part]] - means[groups[part]])


def differences(vectors: Vectors, rows: Array, others: Array) -> Steps:
    """Return ``vectors[rows] - vectors[others]``."""
    return Steps(len(rows), lambda part: vectors[rows[part]] - vectors[others[part]])


def mean_scatter(steps: Steps, *, diagonal: bool = False) -> Array:
    """Return the mean of d dᵀ over the steps d, or only its diagonal. No steps give 0."""

    def sum_block(part: slice) -> Array:
        block = steps.block(part)
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        block = block * (capped(lengths) / np.maximum(lengths, 1e-20))[:, None]
        return np.einsum("ij,ij->j", block, block) if diagonal else _core.multiply(block.T, block)

    return sum(side_by_side(sum_block, blocks(steps.size)), np.zeros(1)) / max(steps.size, 1)


def capped(lengths: Array) -> Array:
    """Cap lengths, so that one blank image among textures does not set the metric."""
    positive = lengths[lengths > 0]
    return np.minimum(lengths, 3 * np.median(positive)) if positive.size else lengths


def variance_floors(variances: Array, parts: Array) -> Array:
    """Return what to add to each variance, so that no steady column outweighs the rest."""
    floors = np.empty(len(variances))
    for part in np.unique(parts):
        varying = variances[(parts == part) & (variances > 1e-9)]
        floors[parts == part] = _FLOOR * (np.median(varying) if varying.size else 1) + 1e-6
    return floors


def fisher_weights(within: Array, between: Array, parts: Array, classes: int) -> Array:
    """Weigh columns by the ratio of their variance between classes to that within them.

    Few classes give a noisy ratio, which is then drawn toward the mean of the column's part.
    """
    parts = np.unique(parts, return_inverse=True)[1]
    ratios, sizes = between / within, np.bincount(parts)
    typical = (np.bincount(parts, ratios) / sizes)[parts]
    ratios = ((classes - 1) * ratios + _PART_FREEDOM * typical) / (classes - 1 + _PART_FREEDOM)
    return (ratios + _LEAST_RATIO) ** _RATIO_POWER * sizes[parts] ** _SIZE_POWER


def whitening(within: Array, shrinkage: float, target: Array | None = None) -> Array:
    """Return W for which Wᵀ C W = I, where C is ``within`` shrunk toward a diagonal ``target``.

    By default the target is the matrix's own diagonal.
    """
    if target is None:
        variances = within.diagonal()
        target = variances + variance_floors(variances, np.zeros(len(within))) / shrinkage
    covariance = (1 - shrinkage) * within + np.diag(shrinkage * target)
    inverse = Cholesky(covariance).solve(np.eye(len(covariance), dtype=np.float32), half=True)
    return np.ascontiguousarray(inverse.T, np.float32)
