"""The tangent kernel as a linear map."""

import numpy as np

from texgeo.images.batches import Array


class TangentWhitening:
    """Multiplies by ``[I + γ/(1 − γ) Σ t tᵀ]^(−1/2)``, the root of equation 4 up to a factor.

    The sum has low rank, so only the smaller of the tangents' two Gram matrices is decomposed.
    """

    def __init__(self, tangents: Array, gamma: float) -> None:
        count, cells = tangents.shape
        few = count < cells
        energies, axes = np.linalg.eigh(tangents @ tangents.T if few else tangents.T @ tangents)
        weight = gamma / (1 - gamma)
        root = np.sqrt(1 + weight * np.maximum(energies, 0))
        # 1 − 1/root, divided by the energy where the axes are combinations of tangents.
        shrink = weight / (root * (1 + root)) if few else 1 - 1 / root
        self._tangents = tangents if few else None
        self._middle = (axes * shrink) @ axes.T

    def __call__(self, vectors: Array) -> Array:
        if self._tangents is None:
            return vectors - vectors @ self._middle
        removed = vectors @ self._tangents.T @ self._middle @ self._tangents
        return np.subtract(vectors, removed, out=removed)
