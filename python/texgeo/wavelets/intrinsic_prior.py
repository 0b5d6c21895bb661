"""The classifier of Schutz, Bombrun and Berthoumieu.

Equation numbers refer to their "Intrinsic prior for Bayesian classification of texture images".
"""

import math
from numbers import Real
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.learning.capabilities import Calibrates
from texgeo.learning.class_labels import encode_labels
from texgeo.learning.folds import assign_folds
from texgeo.runtime.arguments import choice, whole_number
from texgeo.runtime.state import Axes
from texgeo.wavelets.calibration import USUAL_EXPONENT, learn_exponent, log_odds
from texgeo.wavelets.clusters import k_means
from texgeo.wavelets.signatures import Packed, group_centroids, pack, without_flat

_AUTO_SHRINKAGE = 2.0
_LEAST_VARIANCE = 1e-12
_VALUES_AT_ONCE = 2**21
_FOLDS, _MOST_HELD_OUT = 5, 1000  # in each fold


class IntrinsicPriorClassifier(Calibrates, ClassifierMixin, BaseEstimator):
    """Classifies signatures under a normal law around each class's centroid.

    Parameters
    ----------
    rule : str
        ``"heteroscedastic"`` minimises Σ d ln σ + J/(2σ²) over subbands (equation 14), and
        ``"homoscedastic"`` minimises Σ J (equation 15).
    shrinkage : float or "auto"
        The weight, in samples, with which each σ² is drawn toward its mean over the classes.
        ``"auto"`` is 2, and 0 is equation 14 exactly. A class with no spread at all, for which the
        equation is undefined, takes the mean.
    n_centroids : int
        The most centroids a class, found by k-means under the divergence. They share the class's σ.
    random_state : int, RandomState or None
        Seeds k-means.

    Attributes
    ----------
    classes_
        The sorted labels.
    centroids_
        Signatures, in the order of the classes.
    centroid_classes_
        For each centroid, its index in ``classes_``.
    variances_
        σ² (equation 8) as the rule uses it, of shape ``(classes, subbands)``.
    exponent_
        How fast `calibrated_proba` falls with a class's gap to the best; None in format 1.

    References
    ----------
    A. Schutz, L. Bombrun and Y. Berthoumieu, "Intrinsic prior for Bayesian classification of
    texture images".

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal((8, 64, 64))
    >>> images = [x + np.roll(x, 1, axis=i % 2) for i, x in enumerate(noise)]  # two grains in turn
    >>> signatures = texgeo.WaveletSIRV().transform(images)
    >>> model = texgeo.IntrinsicPriorClassifier().fit(signatures[:6], ["down", "across"] * 3)
    >>> model.predict(signatures[6:]).tolist()
    ['down', 'across']
    """

    classes_: Annotated[Array, Axes("classes")]
    centroids_: Annotated[Array, Axes("centroids", "subbands", kinds="V")]
    centroid_classes_: Annotated[Array, Axes("centroids", kinds="i")]
    variances_: Annotated[Array, Axes("classes", "subbands", kinds="f")]
    exponent_: float | None

    def __init__(
        self,
        rule: str = "heteroscedastic",
        shrinkage: float | str = "auto",
        n_centroids: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.rule = rule
        self.shrinkage = shrinkage
        self.n_centroids = n_centroids
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate each class's centroids and σ from its signatures, flat images aside.

        Parameters
        ----------
        X : (n, subbands) signatures
            From `WaveletSIRV` or `WaveletGGD`.
        y : (n,) labels

        Returns
        -------
        self
        """
        rule = choice("rule", self.rule, ("heteroscedastic", "homoscedastic"))
        n_centroids = whole_number("n_centroids", self.n_centroids)
        weight: Any = _AUTO_SHRINKAGE if self.shrinkage == "auto" else self.shrinkage
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise ValueError(f"shrinkage is {weight!r}; use 'auto' or a number of 0 or more")
        signatures = pack(X, "X")
        classes, labels = encode_labels(y, len(signatures.values))
        kept = without_flat(signatures, labels)
        signatures, labels = signatures.take(kept), labels[kept]

        groups = labels
        if n_centroids > 1:
            groups = k_means(signatures, labels, n_centroids, check_random_state(self.random_state))
        centroids, divergences = group_centroids(signatures, groups)
        owners = np.empty(len(divergences), np.int64)
        owners[groups] = labels
        totals = np.zeros((len(classes), divergences.shape[1]))
        np.add.at(totals, owners, divergences * np.bincount(groups)[:, None])
        counts = np.bincount(labels)[:, None]
        variances = totals / (signatures.parameters * counts)

        self.classes_ = classes
        self.centroids_ = centroids.records()
        self.centroid_classes_ = owners
        self.variances_ = _shrink(variances, counts, float(weight), rule == "homoscedastic")
        self.exponent_ = USUAL_EXPONENT
        return self

    def calibrate(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """After `fit` on the same data, learn `calibrated_proba` by cross-validation.

        Signatures of one group, such as the tiles of a file, are held out together.
        """
        check_is_fitted(self)
        X = np.asarray(X)
        labels = encode_labels(y, len(X))[1]
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        if groups.shape != labels.shape:
            raise ValueError(f"groups has shape {groups.shape} for {len(X)} samples; give one each")
        folds = assign_folds(labels, groups, _FOLDS)
        odds, classes = [np.empty((0, labels.max() + 1))], [labels[:0]]
        for fold in np.unique(folds[folds >= 0]):
            held = np.flatnonzero(folds == fold)
            held = held[:: math.ceil(len(held) / _MOST_HELD_OUT)]
            odds.append(clone(self).fit(X[folds != fold], labels[folds != fold])._log_odds(X[held]))
            classes.append(labels[held])
        self.exponent_ = learn_exponent(np.concatenate(odds), np.concatenate(classes))
        return self

    def calibrated_proba(self, X: ArrayLike) -> Array:
        """Return ``(n, classes)`` probabilities that say how often the prediction is right.

        They are rough before `calibrate`. A model of format 1 gives its posterior until then.
        """
        check_is_fitted(self)
        if self.exponent_ is None:
            return self.predict_proba(X)
        return softmax(self.exponent_ * self._log_odds(X), axis=-1)

    def predict(self, X: ArrayLike) -> Array:
        """Return the ``(n,)`` classes of ``(n, subbands)`` signatures."""
        scores = self._scores(X)
        return self.classes_[scores.argmax(axis=-1)]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the ``(n, classes)`` posterior under the model, for equally likely classes."""
        return softmax(self._scores(X), axis=-1)

    def log_prior(self, X: ArrayLike) -> Array:
        """Return the ``(n, classes)`` log densities (equation 4) under each class's prior.

        The density is over (scale, shape), or over the covariance's lower triangle and the shape.
        With several centroids, it is that of the class's nearest.
        """
        scores = self._scores(X)
        signatures = pack(X, "X")
        subbands = self.variances_.shape[1]
        volumes = _core.log_fisher_determinants(signatures).reshape(*scores.shape[:-1], 1, subbands)
        return scores + (volumes - signatures.parameters * np.log(2 * np.pi)).sum(axis=-1) / 2

    def _offsets(self) -> Array:
        """Return each class's Σ d ln σ."""
        return pack(self.centroids_, "centroids_").parameters / 2 * np.log(self.variances_).sum(1)

    def _log_odds(self, X: ArrayLike) -> Array:
        return log_odds(self._scores(X), self._offsets())

    def _scores(self, X: ArrayLike) -> Array:
        """Return minus the criterion of equation 14, for each signature and class."""
        check_is_fitted(self)
        signatures, centroids = pack(X, "X"), pack(self.centroids_, "centroids_")
        variances = self.variances_[self.centroid_classes_]
        offsets = self._offsets()[self.centroid_classes_]
        starts = np.searchsorted(self.centroid_classes_, np.arange(len(self.classes_)))

        def score(part: Packed) -> Array:
            scores = _core.weighted_jeffrey(part, centroids, -0.5 / variances)
            scores -= offsets
            if len(starts) < len(offsets):
                scores = np.maximum.reduceat(scores, starts, axis=1)
            return scores

        step = max(1, _VALUES_AT_ONCE // len(offsets))
        firsts = range(0, max(len(signatures.values), 1), step)
        scores = np.concatenate([score(signatures.take(slice(i, i + step))) for i in firsts])
        return scores if np.ndim(X) == 2 else scores[0]


def _shrink(variances: Array, counts: Array, weight: float, equal: bool) -> Array:
    spread = variances > _LEAST_VARIANCE
    if not spread.any():
        return np.ones_like(variances)
    if equal:
        return np.full_like(variances, variances[spread].mean())
    means = np.where(spread, variances, 0).sum(axis=0) / np.maximum(spread.sum(axis=0), 1)
    means[means == 0] = variances[spread].mean()
    return np.where(spread, (counts * variances + weight * means) / (counts + weight), means)
