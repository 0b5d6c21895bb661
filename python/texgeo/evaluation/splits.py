"""Splits into nested training sets and their test sets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from texgeo.evaluation.shared_groups import SharedGroups
from texgeo.images.batches import Array

MAX_CLASSES = 5_000
_USUAL_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500)


class Splitter(ABC):
    """Labelled samples, of which those that share a group never lie on both sides of a split."""

    def __init__(self, labels: ArrayLike, groups: ArrayLike | None = None) -> None:
        self.classes, self.codes = np.unique(np.asarray(labels), return_inverse=True)
        if self.codes.ndim != 1 or len(self.classes) < 2:
            raise ValueError("labels must be a sequence that holds at least two classes")
        if len(self.classes) > MAX_CLASSES:
            raise ValueError(f"labels has {len(self.classes)} classes; the limit is {MAX_CLASSES}")
        if groups is None:
            groups = np.arange(len(self.codes))
        self.groups = np.unique(np.asarray(groups), return_inverse=True)[1]
        if self.groups.shape != self.codes.shape:
            raise ValueError(f"groups has {self.groups.size} values for {len(self.codes)} labels")
        ends = np.cumsum(np.bincount(self.codes))
        self._members = np.split(np.argsort(self.codes, kind="stable"), ends[:-1])

    @abstractmethod
    def check_sizes(self, sizes: Sequence[int] | None) -> tuple[int, ...]:
        """Return ``sizes``, the training samples a class, in order; or the default ones."""

    @abstractmethod
    def draw(self, sizes: Sequence[int], rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """Yield training and test indices for each of the rising ``sizes``."""


class RandomSplitter(Splitter):
    """Draws the same number of training samples from each class, and tests the other groups."""

    def __init__(self, labels: ArrayLike, groups: ArrayLike | None = None) -> None:
        super().__init__(labels, groups)
        self._own_groups = [
            np.unique(self.groups[members], return_inverse=True)[1] for members in self._members
        ]
        shared = sum(own.max() + 1 for own in self._own_groups) > self.groups.max() + 1
        self._shared = SharedGroups(self.codes, self.groups) if shared else None

    def check_sizes(self, sizes: Sequence[int] | None) -> tuple[int, ...]:
        """The default is a ladder up to half of the smallest class."""
        name, most = self._tightest_class()
        if sizes is None:
            top = min(most, min(map(len, self._members)) // 2, _USUAL_SIZES[-1])
            return (*[size for size in _USUAL_SIZES if 4 * size <= 3 * top][-3:], top)
        sizes = _rising(sizes)
        if sizes[-1] > most:
            raise ValueError(
                f"a training size of {sizes[-1]} leaves class {name!r} nothing to test; "
                f"ask for at most {most}"
            )
        return sizes

    def draw(self, sizes: Sequence[int], rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        if self._shared:
            offered = ~self._shared.hold_out(sizes[-1], rng)[self.groups]
            orders = [rng.permutation(own[offered[own]])[: sizes[-1]] for own in self._members]
        else:
            orders = [
                members[_training_order(own, sizes[-1], rng)]
                for members, own in zip(self._members, self._own_groups, strict=True)
            ]
        order = np.array(orders)
        seen = np.zeros(len(self.groups), bool)
        for size in sizes:
            train = order[:, :size].ravel()
            seen[self.groups[train]] = True
            yield train, np.flatnonzero(~seen[self.groups])

    def _tightest_class(self) -> tuple[str, int]:
        """Return the class that can spare the fewest samples for training, and their number."""
        spare = np.array([len(own) - np.bincount(own).max() for own in self._own_groups])
        if spare.min() == 0:
            name = str(self.classes[spare.argmin()])
            raise ValueError(
                f"class {name!r} has one image, so none is left to test; "
                "add images, or cut it into tiles (--tile)"
                if len(self._members[spare.argmin()]) == 1
                else f"class {name!r} lies in one group, so none is left to test; add a group"
            )
        if self._shared:
            spare = self._shared.spare
        return str(self.classes[spare.argmin()]), int(spare.min())


class FixedTestSplitter(Splitter):
    """Tests the samples from ``first_test`` on, and trains on those before it."""

    def __init__(self, labels: ArrayLike, groups: ArrayLike, first_test: int) -> None:
        super().__init__(labels, groups)
        self._test = np.arange(first_test, len(self.codes))
        self._members = [members[members < first_test] for members in self._members]
        self.largest_class = max(map(len, self._members))

    def check_sizes(self, sizes: Sequence[int] | None) -> tuple[int, ...]:
        """The default takes every training sample. A smaller class gives all that it has."""
        sizes = (self.largest_class,) if sizes is None else _rising(sizes)
        if sizes[-1] > self.largest_class:
            raise ValueError(
                f"no class has {sizes[-1]} training samples; ask for at most {self.largest_class}"
            )
        return sizes

    def draw(self, sizes: Sequence[int], rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        orders = [rng.permutation(members) for members in self._members]
        for size in sizes:
            yield np.sort(np.concatenate([order[:size] for order in orders])), self._test


def _rising(sizes: Sequence[int]) -> tuple[int, ...]:
    if not len(sizes) or any(size != int(size) or size < 1 for size in sizes):
        raise ValueError(f"training sizes must be whole numbers from 1, not {list(sizes)}")
    return tuple(sorted({int(size) for size in sizes}))


def _training_order(groups: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw ``size`` samples from half of the groups, or from as many more as it takes."""
    counts = np.bincount(groups)
    shuffled = rng.permutation(len(counts))
    enough = int(np.searchsorted(np.cumsum(counts[shuffled]), size)) + 1
    in_pool = np.zeros(len(counts), bool)
    in_pool[shuffled[: max(enough, len(counts) // 2)]] = True
    return rng.permutation(np.flatnonzero(in_pool[groups]))[:size]
