"""Monte Carlo learning curves, scored by the kappa index."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from texgeo.evaluation.splits import RandomSplitter, Splitter
from texgeo.evaluation.stages import Descriptions, fit_learner, split_method
from texgeo.images.batches import Array
from texgeo.images.streams import as_masked_array, chunks, one_by_one
from texgeo.runtime.blas import one_blas_thread
from texgeo.runtime.progress import Progress, silent

MAX_RUNS = 100_000
_BLOCK_BYTES = 2**26


@dataclass(frozen=True)
class LearningCurve:
    """The scores of one method, from `learning_curves` or `evaluate`.

    Attributes
    ----------
    classes : (classes,) array
        The sorted labels.
    train_sizes : tuple of int
        Training samples a class, rising.
    kappa, accuracy : (sizes, runs) array
    truth : (samples,) array
        The index in `classes` of each sample's label.
    votes : (samples, classes) array
        How often each sample was given each class, at the largest size.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> images = np.random.default_rng(0).random((8, 32, 32))
    >>> images[4:] = images[4:].cumsum(axis=2)
    >>> methods = {"texture": texgeo.TextureClassifier()}
    >>> curves = texgeo.learning_curves(methods, images, [*"aaaabbbb"], train_sizes=[2], runs=1)
    >>> curves["texture"].confusion.tolist()
    [[2, 0], [0, 2]]
    """

    classes: Array
    train_sizes: tuple[int, ...]
    kappa: Array
    accuracy: Array
    truth: Array
    votes: Array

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
    mask: Any = None,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, LearningCurve]:
    """Score each of the named classifiers or pipelines on the same random splits.

    Each run draws nested training sets, and tests on the rest. The score is Cohen's kappa,
    (accuracy − chance) / (1 − chance), where chance is the accuracy of guessing with the same
    frequencies. The leading steps of a method that learn nothing see each image once.

    Parameters
    ----------
    methods : mapping
        A classifier or pipeline of images for each name.
    images : iterable of (h, w) or (h, w, channels) arrays
        Read once.
    labels : (n,) array
    train_sizes : sequence of int, optional
        Training images a class. By default up to four sizes, ending at half of the smallest class.
    runs : int
        The number of random splits.
    groups : (n,) array, optional
        Images that share a value, such as a patient, never lie on both sides of a split. A group
        may hold several classes.
    mask : (h, w) array or sequence of n such arrays, optional
        True at the pixels to use, in training and in testing.
    seed : int
    progress : callable, optional
        Wraps the runs, as ``rich.progress.track`` does.

    Returns
    -------
    dict
        A `LearningCurve` for each name.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> images = np.random.default_rng(0).random((8, 32, 32))
    >>> images[4:] = images[4:].cumsum(axis=2)
    >>> methods, patients = {"texture": texgeo.TextureClassifier()}, [1, 2, 3, 4] * 2
    >>> curves = texgeo.learning_curves(methods, images, [*"aaaabbbb"], groups=patients, runs=2)
    >>> curves["texture"].train_sizes, curves["texture"].kappa.shape
    ((1, 2), (2, 2))
    """
    check_runs(runs)
    splitter = RandomSplitter(labels, groups)
    sizes = splitter.check_sizes(train_sizes)
    descriptions = Descriptions(methods.values())
    count = 0
    if mask is not None:
        # Masked arrays carry the mask through any pipeline, and into both sides of each split.
        images = map(as_masked_array, one_by_one(images, mask))
    for chunk in chunks(images, lambda image: image):
        descriptions.add(chunk)
        count += len(chunk)
    if count != len(splitter.codes):
        raise ValueError(f"labels has {len(splitter.codes)} values for {count} images")
    return run_splits(methods, descriptions, splitter, sizes, runs, seed, progress, splitter.groups)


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
    sources: Array,
) -> dict[str, LearningCurve]:
    """Fit and test every method on every split of images that are described already.

    ``sources`` numbers the file or group of each image, by which a learner calibrates itself.
    """
    truth, count = splitter.codes, len(splitter.classes)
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
    with one_blas_thread():
        for run in progress(range(runs), total=runs, description="Testing"):
            splits = splitter.draw(sizes, np.random.default_rng([seed, run]))
            for step, (train, test) in enumerate(splits):
                for name, curve in curves.items():
                    rows = descriptions.of(stages[name])
                    learner = clone(stages[name].learner)
                    fit_learner(learner, _take(rows, train), truth[train], sources[train])
                    blocks = np.array_split(test, 1 + len(test) * rows[:1].nbytes // _BLOCK_BYTES)
                    predicted = np.concatenate([learner.predict(_take(rows, b)) for b in blocks])
                    curve.accuracy[step, run] = np.mean(predicted == truth[test])
                    curve.kappa[step, run] = _kappa(truth[test], predicted, count)
                    if step == len(sizes) - 1:
                        curve.votes[test, predicted] += 1
    return curves


def summarize_curves(curves: Mapping[str, LearningCurve]) -> list[dict[str, Any]]:
    """Return one row for each method and training size, with means and deviations over runs.

    Parameters
    ----------
    curves : mapping
        What `learning_curves` returns, or an `Evaluation`'s ``curves``.

    Returns
    -------
    list of dict
        With the keys ``method``, ``train_size``, ``kappa``, ``kappa_std`` and ``accuracy``.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> evaluation = texgeo.evaluate("example/photos", "ggd", train_sizes=[2, 7], runs=2)
    >>> [row["train_size"] for row in texgeo.summarize_curves(evaluation.curves)]
    [2, 7]
    """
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
    return (np.mean(truth == predicted) - chance) / (1 - chance) if chance < 1 else np.nan
