"""A linear ν-SVM under the tangent metric, solved by libsvm and kept as plain arrays."""

from itertools import combinations
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array
from sklearn.svm import NuSVC

from texgeo.images.batches import Array
from texgeo.tangent_kernel.large_svm import solve_by_groups, trial_fit
from texgeo.tangent_kernel.metric import TangentMetric

Model: TypeAlias = tuple[Array, Array | None, Array]
"""Components, their mixing into pairs of classes (or ``None``), and intercepts."""

_MOST_TOGETHER = 4000
# libsvm's tolerance is absolute, so the vectors are scaled to this mean squared length.
_ENERGY = 100.0
# Sets equal vectors apart, which would otherwise leave no margin to divide by.
_RIDGE = 1e-6 * _ENERGY


def largest_nu(labels: Array) -> float:
    """Return the largest ν that is feasible for every pair of classes."""
    sizes = np.bincount(labels)
    return float(2 * sizes.min() / (sizes.min() + sizes.max()))


def vote(vectors: Array, model: Model, classes: int) -> Array:
    """Return a score for each class, or for two classes the margin of the second."""
    components, mixing, intercepts = model
    margins = vectors.reshape(len(vectors), -1) @ components.T
    margins = (margins if mixing is None else margins @ mixing.T) + intercepts
    if classes == 2:
        return -margins[:, 0]
    table = np.zeros((len(vectors), classes, classes))
    first, second = np.triu_indices(classes, 1)
    table[:, first, second], table[:, second, first] = margins, -margins
    total = table.sum(2)
    return (table > 0).sum(2) + total / (3 * (np.abs(total) + 1))


class TangentSvm:
    """One training set, ready to be solved for any ν. Labels count from 0."""

    def __init__(self, vectors: Array, tangents: Array, labels: Array, gamma: float) -> None:
        self._labels = labels
        self._metric = TangentMetric(tangents.reshape(-1, vectors.shape[1]), gamma)
        self._centre = vectors.mean(0)
        self._points = vectors - self._centre

    def solve(self, nu: float) -> Model:
        """Return the decisions between pairs of classes."""
        nu = min(nu, largest_nu(self._labels) * (1 - 1e-9))  # at the bound the margin is undefined
        count, cells = self._points.shape
        solve = self._solve_together if count <= max(cells, _MOST_TOGETHER) else self._solve_apart
        components, mixing, intercepts = solve(nu)
        shift = components @ self._centre
        return components, mixing, intercepts - (shift if mixing is None else mixing @ shift)

    def count_errors(self, nus: list[float], vectors: Array, labels: Array) -> list[int]:
        """Return for each ν, which is under the bound, how many of the vectors it gets wrong."""
        kernel, _ = self._kernel(np.concatenate([self._points, vectors - self._centre]))
        own, inputs = np.split(kernel, [len(self._points)])
        fits = (trial_fit(own, self._labels, nu) for nu in nus)
        return [int((svm.predict(inputs) != labels).sum()) for svm in fits]

    def _kernel(self, points: Array) -> tuple[Array, float]:
        """Return the scaled kernel of ``points`` with the training points, which come first."""
        count = len(self._points)
        kernel = self._metric.kernel(points, count)
        scale = _ENERGY * count / (max(kernel.trace(), 0) or 1)
        kernel *= scale
        kernel[np.diag_indices(count)] += _RIDGE
        return kernel, scale

    def _solve_together(self, nu: float) -> Model:
        kernel, scale = self._kernel(self._points)
        svm = NuSVC(nu=nu, kernel="precomputed", max_iter=10**7).fit(kernel, self._labels)
        classes = len(svm.classes_)
        sign = -1 if classes == 2 else 1  # scikit-learn flips libsvm's sign for two classes
        ends = np.cumsum([0, *svm.n_support_])
        columns, weights = [], []
        for a, b in combinations(range(classes), 2):
            columns.append(np.r_[ends[a] : ends[a + 1], ends[b] : ends[b + 1]])
            weights += [svm.dual_coef_[b - 1, ends[a] : ends[a + 1]]]
            weights += [svm.dual_coef_[a, ends[b] : ends[b + 1]]]
        starts = np.cumsum([0, *map(len, columns)])
        dual = csr_array((sign * np.concatenate(weights), np.concatenate(columns), starts))
        support = self._points[svm.support_]
        pairs, (count, cells) = len(columns), support.shape
        if count * (pairs + cells) < pairs * cells:
            return scale * self._metric.apply(support), dual.toarray(), sign * svm.intercept_
        return scale * self._metric.apply(dual @ support), None, sign * svm.intercept_

    def _solve_apart(self, nu: float) -> Model:
        members = [np.flatnonzero(self._labels == c) for c in range(self._labels.max() + 1)]
        points = self._metric.whiten(self._points)
        scale = np.sqrt(_ENERGY * len(points)) / (np.linalg.norm(points) or 1)
        planes = []
        for a, b in combinations(members, 2):
            signs = np.repeat([1, -1], [len(a), len(b)])
            planes.append(solve_by_groups(scale * points[np.r_[a, b]], signs, nu, _RIDGE))
        directions, intercepts = map(np.array, zip(*planes, strict=True))
        return scale * self._metric.transpose_whiten(directions), None, intercepts
