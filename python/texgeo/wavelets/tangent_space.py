"""Signatures to vectors."""

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.runtime.state import Axes
from texgeo.wavelets.signatures import centroid, pack, without_flat


class TangentSpace(TransformerMixin, BaseEstimator):
    """Maps signatures to the tangent space at the centroid of the training signatures.

    A generalized Gaussian subband gives ln(scale/scale₀) and ln(shape/shape₀). A SIRV subband
    gives the upper triangle of log(Σ₀^-½ Σ Σ₀^-½), times √2 off the diagonal, and ln(shape/shape₀).

    Attributes
    ----------
    reference_
        The centroid, of shape ``(subbands,)``. Flat images do not count toward it.

    Examples
    --------
    Six subbands give 45 values of a covariance and one of a shape each.

    >>> signatures = texgeo.WaveletSIRV().transform(np.random.default_rng(0).random((4, 64, 64)))
    >>> texgeo.TangentSpace().fit_transform(signatures).shape
    (4, 276)
    """

    reference_: Annotated[Array, Axes("subbands", kinds="V")]

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the centroid of the ``(n, subbands)`` signatures ``X``."""
        signatures = pack(X, "X")
        kept = without_flat(signatures, np.zeros(len(signatures.values), np.int64))
        self.reference_ = centroid(signatures.take(kept).records())
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return ``(n, columns)`` vectors for ``(n, subbands)`` signatures."""
        check_is_fitted(self)
        vectors = _core.tangent_vectors(pack(X, "X"), pack(self.reference_, "reference_"))
        return vectors if np.ndim(X) == 2 else vectors[0]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns, as in ``subband_0_covariance_1_2`` and ``subband_0_shape``."""
        check_is_fitted(self)
        cells = zip(*np.triu_indices(pack(self.reference_, "reference_").dimension), strict=True)
        parts = [f"covariance_{row}_{col}" for row, col in cells] or ["scale"]
        subbands = range(len(self.reference_))
        names = [f"subband_{s}_{part}" for s in subbands for part in [*parts, "shape"]]
        return np.array(names, dtype=object)
