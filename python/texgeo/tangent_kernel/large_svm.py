"""A linear ν-SVM for two large classes.

libsvm's time grows with the square of the points. But a group of points on one side of the margin
has the same loss as its weighted mean. So it is enough to solve for the means of groups, and to
split those that straddle the margin until the two losses agree.
"""

import warnings

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import NuSVC

from texgeo.images.batches import Array

_FIRST_GROUPS = 128
_KEPT_GROUPS = 1500
_MOST_ROUNDS = 100
_TOLERANCE = 1e-4


def _ridged_kernel(points: Array, ridge: Array) -> Array:
    """Return the linear kernel, as if each point had one more coordinate of its own."""
    kernel = points @ points.T
    kernel.flat[:: len(points) + 1] += ridge
    return kernel


def trial_fit(kernel: Array, labels: Array, nu: float, weights: Array | None = None) -> NuSVC:
    """Fit with a bound on the effort, which a ν that leaves no margin would otherwise waste."""
    svm = NuSVC(nu=nu, kernel="precomputed", max_iter=20_000 + 50 * len(kernel))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svm.fit(kernel, labels, weights)


def solve_by_groups(points: Array, signs: Array, nu: float, ridge: float) -> tuple[Array, float]:
    """Return the direction and the intercept that separate signs 1 and −1.

    Classes that overlap by more than ν allows have no margin, and ν is then raised until they do.
    """
    count = len(points)
    highest = max(nu, 0.99 * (1 - abs(signs.mean())))
    ranks = np.argsort(np.argsort(points @ ((signs - signs.mean()) @ points)))
    keys = 2 * (ranks * _FIRST_GROUPS // count) + (signs > 0)
    for _ in range(_MOST_ROUNDS):
        _, firsts, groups, sizes = np.unique(keys, True, True, True)
        averaging = csr_array((1 / sizes[groups], (groups, np.arange(count))))
        means = averaging @ points
        svm = trial_fit(_ridged_kernel(means, ridge / sizes), signs[firsts], nu, sizes)
        dual, intercept = svm.dual_coef_[0], svm.intercept_[0]
        direction = dual @ means[svm.support_]
        if ridge * (dual**2 / sizes[svm.support_]).sum() > 0.01 * direction @ direction:
            if nu == highest:
                return direction, intercept
            nu = min(1.5 * nu, (1 + nu) / 2, highest)
            continue
        shortfalls = 1 - signs * (points @ direction + intercept)
        mean_shortfalls = averaging @ shortfalls
        if shortfalls.clip(0).sum() - sizes @ mean_shortfalls.clip(0) <= _TOLERANCE * nu * count:
            return direction, intercept
        keys = 2 * _merge_far(mean_shortfalls, signs[firsts])[groups] + (shortfalls > 0)
    warnings.warn("the ν-SVM did not converge; raise nu", ConvergenceWarning, stacklevel=2)
    return direction, intercept


def _merge_far(shortfalls: Array, signs: Array) -> Array:
    """Give the groups far from the margin one number for each class and side."""
    distances = np.abs(shortfalls)
    near = distances <= max(np.sort(distances)[:_KEPT_GROUPS][-1], 0.01)
    return np.where(near, 4 + np.arange(len(signs)), 2 * (signs > 0) + (shortfalls > 0))
