"""The ν-SVM of Verzakov, Paclík and Duin, "The Tangent Kernel Approach to Illumination-Robust
Texture Classification"."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_non_negative, validate_data

from texgeo.greylevel.histograms import gain_tangent
from texgeo.images.batches import Array
from texgeo.runtime.state import Axes
from texgeo.tangent_kernel.gain import HistogramEstimator
from texgeo.tangent_kernel.nu_svm import TangentSvm, largest_nu, vote

_POWERS = {"sqrt": 0.5, "identity": 1.0, "raw": 1.0}
# Shares of the largest feasible ν. The first of equally good ones wins.
_NU_SHARES = (0.2, 0.1, 0.3, 0.05, 0.5, 0.7, 0.9)
_MOST_SEARCHED = 2000


class TangentKernelSVC(ClassifierMixin, HistogramEstimator):
    """Classifies histograms by a linear ν-SVM that is penalised for following changes of gain.

    The kernel is ``xᵀ[(1 − γ)I + γ Σ t tᵀ]⁻¹y``, summed over the tangents t of the training set.

    Parameters
    ----------
    gamma : float
        The weight γ of the penalty, in [0, 1). 0 is the plain ν-SVM.
    nu : float or "auto"
        ν, or ``"auto"`` to pick it on a stratified 75/25 split of the training set. In a large
        set, it is raised for any two classes that overlap too much to have a margin.
    embedding : str
        ``"sqrt"`` takes the square root of each histogram as a density on the unit cube, and
        ``"identity"`` that density, as the paper does. ``"raw"`` takes any vectors as they are.
    ndim, value_range
        As in `NormalizeGain`.
    random_state : int, RandomState or None
        Seeds the split.

    Attributes
    ----------
    nu_
        The ν in use.
    components_, mixing_, intercept_
        Each pair of classes has the decision ``x @ components_.T @ mixing_.T + intercept_`` on the
        embedded histograms. ``mixing_`` is ``None`` if there is a component for each pair.

    References
    ----------
    S. Verzakov, P. Paclík and R. P. W. Duin, "The Tangent Kernel Approach to Illumination-Robust
    Texture Classification".

    Examples
    --------
    Narrow and wide spectra are told apart at gains that training did not hold.

    >>> def spectra(gains):
    ...     bins = np.arange(64) + 0.5
    ...     return [np.exp(-(((bins / g - 40) / width) ** 2)) for g in gains for width in (3, 8)]
    >>> model = texgeo.TangentKernelSVC().fit(spectra([0.9, 1]), ["narrow", "wide"] * 2)
    >>> model.predict(spectra([0.95])).tolist()
    ['narrow', 'wide']
    """

    classes_: Annotated[Array, Axes("classes")]
    nu_: float
    components_: Annotated[Array, Axes("components", "cells", kinds="f")]
    mixing_: Annotated[Array, Axes("pairs", "components", kinds="f")] | None
    intercept_: Annotated[Array, Axes("pairs", kinds="f")]

    def __init__(
        self,
        gamma: float = 0.95,
        nu: float | str = "auto",
        embedding: str = "sqrt",
        *,
        ndim: int | None = None,
        value_range: Sequence[float] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.gamma = gamma
        self.nu = nu
        self.embedding = embedding
        self.ndim = ndim
        self.value_range = value_range
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, tangents: ArrayLike | None = None) -> Self:
        """Train on histograms ``X``.

        ``tangents`` replaces the tangent of gain. It holds the derivatives of ``X`` along your own
        transformations: the shape of ``X``, or ``(n, k, ...)`` for k of them.
        """
        histograms, y = validate_data(self, X, y, allow_nd=True)
        check_classification_targets(y)
        self._learn_layout(X, histograms)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self._check_parameters(labels)
        vectors = self._embed(histograms)
        directions = self._tangents(histograms, vectors, tangents)
        vectors = vectors.reshape(len(vectors), -1)
        self.nu_ = (
            self._search(vectors, directions, labels) if self.nu == "auto" else float(self.nu)
        )
        model = TangentSvm(vectors, directions, labels, self.gamma).solve(self.nu_)
        self.components_, self.mixing_, self.intercept_ = model
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return ``(n, classes)`` votes, with a fraction from the margins that breaks ties.

        With two classes, return the signed margin of the second.
        """
        histograms = self._validate_fitted(X)
        model = self.components_, self.mixing_, self.intercept_
        scores = [
            vote(self._embed(histograms[block]), model, len(self.classes_))
            for block in self._blocks(len(histograms))
        ]
        return np.concatenate(scores)

    def predict(self, X: ArrayLike) -> Array:
        """Return the ``(n,)`` classes of ``(n, ...)`` histograms."""
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(1) if scores.ndim == 2 else (scores > 0).astype(int)]

    def _check_parameters(self, labels: Array) -> None:
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class; give samples of at least two")
        if not isinstance(self.gamma, Real) or not 0 <= self.gamma < 1:
            raise ValueError(f"gamma is {self.gamma!r}; give a number from 0 to under 1")
        if self.embedding not in _POWERS:
            raise ValueError(f"embedding is {self.embedding!r}; give one of {list(_POWERS)}")
        bound = largest_nu(labels)
        if self.nu != "auto" and not (isinstance(self.nu, Real) and 0 < float(self.nu) <= bound):
            raise ValueError(
                f"nu is {self.nu!r}, but these class sizes allow only values above 0 and up to "
                f'{bound:.6g}; give one of those, or "auto"'
            )

    def _totals(self, histograms: Array) -> Array:
        return histograms.sum(axis=tuple(range(-self.ndim_, 0)), keepdims=True, dtype=float)

    def _embed(self, histograms: Array) -> Array:
        if self.embedding == "raw":
            return histograms.astype(float)
        check_non_negative(histograms, "TangentKernelSVC")
        bins = math.prod(self.shape_[-self.ndim_ :])
        density = _divide(histograms, self._totals(histograms) / bins)
        return np.sqrt(density, out=density) if self.embedding == "sqrt" else density

    def _tangents(self, histograms: Array, vectors: Array, given: ArrayLike | None) -> Array:
        """Return ``(n, k, cells)`` derivatives of the embedded histograms."""
        count, power = len(vectors), _POWERS[self.embedding]
        if self.gamma == 0:
            return np.empty((count, 0, vectors[0].size))
        if given is None:
            tangents = np.empty_like(vectors)
            for block in self._blocks(count):
                tangents[block] = gain_tangent(
                    vectors[block], self.ndim_, value_range=self.value_range_, power=power
                )
            return tangents.reshape(count, 1, -1)
        tangents = check_array(given, allow_nd=True, dtype=float, input_name="tangents")
        tangents = tangents[:, None] if tangents.shape == histograms.shape else tangents
        if (len(tangents), *tangents.shape[2:]) != histograms.shape:
            raise ValueError(
                f"tangents has shape {np.shape(given)}; give the shape of X, {histograms.shape}, "
                "or add an axis after the first for several tangents a sample"
            )
        if self.embedding != "raw":  # the chain rule, through normalising and the power
            counts, embedded = histograms[:, None], vectors[:, None]
            totals = self._totals(counts)
            change = _divide(tangents - counts * _divide(self._totals(tangents), totals), totals)
            change *= math.prod(self.shape_[-self.ndim_ :])
            tangents = _divide(change, 2 * embedded) if self.embedding == "sqrt" else change
        return tangents.reshape(count, tangents.shape[1], vectors[0].size)

    def _search(self, vectors: Array, tangents: Array, labels: Array) -> float:
        random = check_random_state(self.random_state)
        share = min(1, _MOST_SEARCHED / len(labels))
        training, held_out = [], []
        for label in range(len(self.classes_)):
            members = random.permutation(np.flatnonzero(labels == label))
            members = members[: max(4, round(share * len(members)))]
            cut = max(1, len(members) * 3 // 4)
            training.append(members[:cut])
            held_out.append(members[cut:])
        train, test = np.concatenate(training), np.concatenate(held_out)
        bound = min(largest_nu(labels), largest_nu(labels[train]))
        candidates = [bound * share for share in _NU_SHARES]
        if len(test) == 0:
            return candidates[0]
        svm = TangentSvm(vectors[train], tangents[train], labels[train], self.gamma)
        errors = svm.count_errors(candidates, vectors[test], labels[test])
        return candidates[int(np.argmin(errors))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.embedding != "raw"
        # Scores are judged on two columns, of which normalising leaves one.
        tags.classifier_tags.poor_score = self.embedding != "raw"
        return tags


def _divide(values: Array, divisors: Array) -> Array:
    """Divide, with 0 where the divisor is 0."""
    return values / np.where(divisors > 0, divisors, np.inf)
