"""Chooses test groups where a group, such as a patient, holds samples of several classes."""

import numpy as np

from texgeo.images.batches import Array

_ATTEMPTS = 32
_VISITS = 200_000  # With many groups, one order is as good as another.


class SharedGroups:
    """Holds out whole groups, so that every class is on both sides.

    That is the set-splitting problem, which has no quick exact solution, so it is searched greedily
    in random orders.

    Attributes
    ----------
    spare
        For each class, the samples left to train on by the most generous choice found.
    """

    def __init__(self, classes: Array, groups: Array) -> None:
        pairs, counts = np.unique(np.stack([groups, classes]), axis=1, return_counts=True)
        starts = np.flatnonzero(np.diff(pairs[0])) + 1
        self._contents = [*zip(np.split(pairs[1], starts), np.split(counts, starts), strict=True)]
        self._sizes = np.bincount(classes)

        rng = np.random.default_rng(0)
        found, size = None, 1
        while better := self._cover(size, rng):
            found, size = better, better[1].min() + 1
        if found is None:
            raise ValueError(
                "no split of the groups was found that has every class on both sides; "
                "add groups, or leave out the classes that are in few of them"
            )
        self._generous, self.spare = found

    def hold_out(self, size: int, rng: np.random.Generator) -> Array:
        """Mark groups with up to half of each class, leaving it ``size`` samples to train on."""
        held, left = self._cover(size, rng) or (self._generous.copy(), self.spare.copy())
        least = np.maximum(size, self._sizes / 2)
        for group in rng.permutation(np.flatnonzero(~held)):
            classes, counts = self._contents[group]
            if (left[classes] - counts >= least[classes]).all():
                held[group] = True
                left[classes] -= counts
        return held

    def _cover(self, size: int, rng: np.random.Generator) -> tuple[Array, Array] | None:
        """Mark a few groups that hold every class, and count the samples that they leave."""
        if size >= self._sizes.min():
            return None
        for _ in range(min(_ATTEMPTS, 1 + _VISITS // len(self._contents))):
            held, left = np.zeros(len(self._contents), bool), self._sizes.copy()
            for group in rng.permutation(len(held)):
                classes, counts = self._contents[group]
                wanted = (left[classes] == self._sizes[classes]).any()
                if wanted and (left[classes] - counts >= size).all():
                    held[group] = True
                    left[classes] -= counts
                    if (left < self._sizes).all():
                        return held, left
        return None
