"""Dense algebra on all threads, whose results do not depend on how many there are.

BLAS's own threads would split sums by their count. So BLAS stays on one thread, and is given
blocks of a fixed size side by side.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from texgeo.images.batches import Array
from texgeo.images.tasks import side_by_side
from texgeo.runtime.blas import one_blas_thread

_BLOCK = 128
_LEAST_SHARED = 1024  # smaller matrices take less time than starting threads


def blocks(count: int, size: int = 1024, first: int = 0) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(first, count, size)]


def add_gram(total: Array, rows: Array) -> None:
    """Add ``rows.T @ rows`` to the lower triangle of ``total``, which is all that is read."""

    def add(part: slice) -> None:
        total[part, : part.stop] += rows[:, part].T @ rows[:, : part.stop]

    _for_each(add, blocks(len(total), 2 * _BLOCK)[::-1], len(total))


class Cholesky:
    """The factor L of a positive definite matrix L Lᵀ, which replaces its lower triangle."""

    def __init__(self, matrix: Array) -> None:
        self._factor, self._parts = matrix, blocks(len(matrix), _BLOCK)
        self._inverses: list[Array] = []
        with one_blas_thread():
            for part in self._parts:
                self._factor_columns(part)

    def _factor_columns(self, part: slice) -> None:
        matrix, done = self._factor, slice(part.start)
        corner = matrix[part, part] - matrix[part, done] @ matrix[part, done].T
        inverse = lapack.dtrtri(np.linalg.cholesky(corner.astype(float)), lower=True)[0]
        inverse = inverse.astype(matrix.dtype)
        self._inverses.append(inverse)

        def factor(rows: slice) -> None:
            rest = matrix[rows, part] - matrix[rows, done] @ matrix[part, done].T
            matrix[rows, part] = rest @ inverse.T

        _for_each(factor, blocks(len(matrix), 2 * _BLOCK, part.stop), len(matrix))

    def solve(self, right: Array, *, half: bool = False) -> Array:
        """Return (L Lᵀ)⁻¹ ``right``, or with ``half`` only L⁻¹ ``right``, in its type."""
        matrix = self._factor.astype(right.dtype, copy=False)
        steps = [
            (part, inverse.astype(right.dtype, copy=False))
            for part, inverse in zip(self._parts, self._inverses, strict=True)
        ]
        result = np.empty(right.shape, right.dtype)

        def substitute(columns: slice) -> None:
            x = right[:, columns].copy()
            for part, inverse in steps:
                x[part] = inverse @ (x[part] - matrix[part, : part.start] @ x[: part.start])
            for part, inverse in () if half else reversed(steps):
                x[part] = inverse.T @ (x[part] - matrix[part.stop :, part].T @ x[part.stop :])
            result[:, columns] = x

        _for_each(substitute, blocks(right.shape[1], 2 * _BLOCK), len(matrix))
        return result


def _for_each(function: Callable[[slice], None], parts: list[slice], side: int) -> None:
    with one_blas_thread():
        shared = side >= _LEAST_SHARED and len(parts) > 1
        list(side_by_side(function, iter(parts)) if shared else map(function, parts))
