"""Random splits into nested training sets and their test sets."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from texgeo.images.batches import Array

_USUAL_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500)


class Splitter:
    """Draws the same number of training samples from each class, never dividing a group."""

    def __init__(self, labels: ArrayLike, groups: ArrayLike | None = None) -> None:
        self.classes, self.codes = np.unique(np.asarray(labels), return_inverse=True)
        if self.codes.ndim != 1 or len(self.classes) < 2:
            raise ValueError("labels must be a sequence that holds at least two classes")
        if groups is None:
            groups = np.arange(len(self.codes))
        self.groups = np.unique(np.asarray(groups), return_inverse=True)[1]
        if self.groups.shape != self.codes.shape:
            raise ValueError(f"groups has {self.groups.size} values for {len(self.codes)} labels")
        counts = np.bincount(self.codes)
        self._members = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(counts)[:-1])
        self._own_groups = [
            np.unique(self.groups[members], return_inverse=True)[1] for members in self._members
        ]
        self._capacity = counts - [np.bincount(own).max() for own in self._own_groups]
        if len(set(zip(self.groups, self.codes, strict=True))) > self.groups.max() + 1:
            raise ValueError("a group holds samples of several classes; give each class its own")

    def check_sizes(self, sizes: Sequence[int] | None) -> tuple[int, ...]:
        """Return ``sizes`` in order, or by default a ladder up to half of the smallest class."""
        name, most = str(self.classes[self._capacity.argmin()]), int(self._capacity.min())
        if most == 0:
            raise ValueError(
                f"class {name!r} has one image, so none is left to test; "
                "add images, or cut it into tiles (--tile)"
            )
        if sizes is None:
            top = min(most, min(map(len, self._members)) // 2, _USUAL_SIZES[-1])
            return (*[size for size in _USUAL_SIZES if 4 * size <= 3 * top][-3:], top)
        if not len(sizes) or any(size != int(size) or size < 1 for size in sizes):
            raise ValueError(f"training sizes must be whole numbers from 1, not {list(sizes)}")
        if max(sizes) > most:
            raise ValueError(
                f"a training size of {max(sizes)} leaves class {name!r} nothing to test; "
                f"ask for at most {most}"
            )
        return tuple(sorted({int(size) for size in sizes}))

    def draw(self, sizes: Sequence[int], rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """Yield training and test indices for each of the rising ``sizes``."""
        order = np.array(
            [
                members[_training_order(own, sizes[-1], rng)]
                for members, own in zip(self._members, self._own_groups, strict=True)
            ]
        )
        seen = np.zeros(len(self.groups), bool)
        for size in sizes:
            train = order[:, :size].ravel()
            seen[self.groups[train]] = True
            yield train, np.flatnonzero(~seen[self.groups])


def _training_order(groups: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw ``size`` samples from half of the groups, or from as many more as it takes."""
    counts = np.bincount(groups)
    shuffled = rng.permutation(len(counts))
    enough = int(np.searchsorted(np.cumsum(counts[shuffled]), size)) + 1
    in_pool = np.zeros(len(counts), bool)
    in_pool[shuffled[: max(enough, len(counts) // 2)]] = True
    return rng.permutation(np.flatnonzero(in_pool[groups]))[:size]
