"""Monte Carlo learning curves, scored by the kappa index."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from texgeo.evaluation.splits import Splitter
from texgeo.evaluation.stages import Descriptions, split_method
from texgeo.images.batches import Array
from texgeo.images.streams import chunks
from texgeo.runtime.progress import Progress, silent

MAX_RUNS = 100_000
MAX_CLASSES = 5_000
_BLOCK_BYTES = 2**26


@dataclass(frozen=True)
class LearningCurve:
    """The scores of one method."""

    classes: Array
    train_sizes: tuple[int, ...]
    """Training samples a class, rising."""
    kappa: Array
    """``(sizes, runs)``."""
    accuracy: Array
    """``(sizes, runs)``."""
    truth: Array
    """``(samples,)``: the index in `classes` of each sample's label."""
    votes: Array
    """``(samples, classes)``: how often each sample was given each class, at the largest size."""

    @property
    def confusion(self) -> Array:
        """Counts of true class (rows) against predicted class, at the largest size."""
        counts = np.zeros((len(self.classes),) * 2, np.int64)
        np.add.at(counts, self.truth, self.votes)
        return counts


def learning_curves(
    methods: Mapping[str, Any],
    images: Iterable[Any],
    labels: ArrayLike,
    *,
    train_sizes: Sequence[int] | None = None,
    runs: int = 20,
    groups: ArrayLike | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, LearningCurve]:
    """Score each of the named classifiers or pipelines on the same random splits.

    Each run draws nested training sets of ``train_sizes`` images a class, and tests on the rest.
    Images that share a value of ``groups`` never lie on both sides of a split. ``images`` is read
    once, and the leading steps of a method that learn nothing see each image once.
    """
    check_runs(runs)
    splitter = Splitter(labels, groups)
    sizes = splitter.check_sizes(train_sizes)
    descriptions = Descriptions(methods.values())
    count = 0
    for chunk in chunks(images, lambda image: image):
        descriptions.add(chunk)
        count += len(chunk)
    if count != len(splitter.codes):
        raise ValueError(f"labels has {len(splitter.codes)} values for {count} images")
    return run_splits(methods, descriptions, splitter, sizes, runs, seed, progress)


def check_runs(runs: int) -> None:
    if not 1 <= runs <= MAX_RUNS:
        raise ValueError(f"runs must be from 1 to {MAX_RUNS:,}, not {runs}")


def run_splits(
    methods: Mapping[str, Any],
    descriptions: Descriptions,
    splitter: Splitter,
    sizes: tuple[int, ...],
    runs: int,
    seed: int,
    progress: Progress,
) -> dict[str, LearningCurve]:
    """Fit and test every method on every split of images that are described already."""
    truth, count = splitter.codes, len(splitter.classes)
    if count > MAX_CLASSES:
        raise ValueError(f"labels has {count} classes; the limit is {MAX_CLASSES}")
    stages = {name: split_method(method) for name, method in methods.items()}
    curves = {
        name: LearningCurve(
            splitter.classes,
            sizes,
            kappa=np.empty((len(sizes), runs)),
            accuracy=np.empty((len(sizes), runs)),
            truth=truth,
            votes=np.zeros((len(truth), count), np.int32),
        )
        for name in methods
    }
    # The fits are many and small, so BLAS threads would only spin against those of the core.
    with threadpool_limits(1, "blas"):
        for run in progress(range(runs), total=runs, description="Testing"):
            splits = splitter.draw(sizes, np.random.default_rng([seed, run]))
            for step, (train, test) in enumerate(splits):
                for name, curve in curves.items():
                    rows = descriptions.of(stages[name])
                    learner = clone(stages[name].learner).fit(_take(rows, train), truth[train])
                    blocks = np.array_split(test, 1 + len(test) * rows[:1].nbytes // _BLOCK_BYTES)
                    predicted = np.concatenate([learner.predict(_take(rows, b)) for b in blocks])
                    curve.accuracy[step, run] = np.mean(predicted == truth[test])
                    curve.kappa[step, run] = _kappa(truth[test], predicted, count)
                    if step == len(sizes) - 1:
                        curve.votes[test, predicted] += 1
    return curves


def summarize_curves(curves: Mapping[str, LearningCurve]) -> list[dict[str, Any]]:
    """Return one row for each method and training size, with means and deviations over runs."""
    return [
        {
            "method": name,
            "train_size": size,
            "kappa": float(kappa.mean()),
            "kappa_std": float(kappa.std(ddof=1)) if len(kappa) > 1 else np.nan,
            "accuracy": float(accuracy.mean()),
        }
        for name, curve in curves.items()
        for size, kappa, accuracy in zip(
            curve.train_sizes, curve.kappa, curve.accuracy, strict=True
        )
    ]


def _take(rows: Array, indices: Array) -> Array:
    """Index rows as plain bytes: NumPy copies records field by field, which is far slower."""
    if rows.dtype.names is None:
        return rows[indices]
    return rows.view(f"V{rows.itemsize}")[indices].view(rows.dtype)


def _kappa(truth: Array, predicted: Array, classes: int) -> float:
    """Cohen's index, without the checks that make scikit-learn's cost more than a small fit."""
    expected = np.bincount(truth, minlength=classes) @ np.bincount(predicted, minlength=classes)
    chance = expected / len(truth) ** 2
    return (np.mean(truth == predicted) - chance) / (1 - chance)
