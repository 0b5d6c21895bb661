"""The tangent kernel as a metric."""

import numpy as np
from scipy import linalg

from texgeo.images.batches import Array


class TangentMetric:
    """The matrix ``A = [I + γ/(1 − γ) Σ t tᵀ]⁻¹``, which is that of equation 4 up to a factor.

    Only the smaller of the tangents' two Gram matrices is factored. With fewer tangents T than
    cells, Woodbury's identity gives A = I − Tᵀ(I + T Tᵀ)⁻¹T.
    """

    def __init__(self, tangents: Array, gamma: float) -> None:
        self._is_low_rank = len(tangents) < tangents.shape[1]
        self._tangents, self._weight = tangents, gamma / (1 - gamma)
        gram = self._weight * (
            tangents @ tangents.T if self._is_low_rank else tangents.T @ tangents
        )
        # The second term outweighs the rounding of huge tangents.
        gram[np.diag_indices_from(gram)] += 1 + 1e-15 * gram.trace()
        self._factor = np.linalg.cholesky(gram)

    def kernel(self, vectors: Array, rows: int) -> Array:
        """Return xᵀAy for each of ``vectors`` and each of their first ``rows``."""
        if not self._is_low_rank:
            return _products(self.whiten(vectors), rows)
        along = self._solve(vectors @ self._tangents.T)
        return _products(vectors, rows) - self._weight * _products(along, rows)

    def whiten(self, vectors: Array) -> Array:
        """Return vectors whose plain products are xᵀAy. It needs no tangents, or many."""
        return self._solve(vectors) if len(self._tangents) else vectors

    def transpose_whiten(self, directions: Array) -> Array:
        """Return directions that act on vectors as the given ones do on `whiten`'s."""
        return self._solve(directions, "T") if len(self._tangents) else directions

    def apply(self, vectors: Array) -> Array:
        """Return Ax for each vector x."""
        if not self._is_low_rank:
            return self.transpose_whiten(self.whiten(vectors))
        along = self._solve(self._solve(vectors @ self._tangents.T), "T")
        return vectors - self._weight * along @ self._tangents

    def _solve(self, rows: Array, trans: str = "N") -> Array:
        if rows.size == 0:
            return rows
        return linalg.solve_triangular(self._factor, rows.T, trans, True, check_finite=False).T


def _products(vectors: Array, rows: int) -> Array:
    first = vectors[:rows]
    return np.concatenate([first @ first.T, vectors[rows:] @ first.T])  # BLAS halves the first
