"""Compares methods on a folder or a table of labelled files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from texgeo.evaluation.curves import LearningCurve, check_runs, run_splits
from texgeo.evaluation.methods import METHODS, make_estimators
from texgeo.evaluation.splits import FixedTestSplitter, RandomSplitter, Splitter
from texgeo.evaluation.stages import Descriptions
from texgeo.images.batches import Array
from texgeo.images.patches import apply_gain
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Dataset, read_dataset
from texgeo.io.model_bands import shared_bands
from texgeo.io.streaming import apply, read_samples
from texgeo.runtime.arguments import choice
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import check_one_depth, limit_held_pixels
from texgeo.workflows.train import check_classes, group_numbers


class Origin(NamedTuple):
    """Where a sample came from, and the gain that it was given."""

    path: Path
    row: int
    column: int
    gain: float


@dataclass(frozen=True)
class Evaluation:
    """The learning curves of `evaluate`, and what is needed to show their samples.

    Attributes
    ----------
    curves : dict
        A `LearningCurve` for each method.
    origins : list
        The ``path``, ``row``, ``column`` and ``gain`` of each sample; a test set's come last.
    split : {"files", "tiles", "groups", "test"}
        What was kept on one side of a split, or ``"test"`` for a separate test set.
    tile, gain, seed, band, nodata
        As given to `evaluate`.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> evaluation = texgeo.evaluate("example/photos", "ggd", runs=1)
    >>> evaluation.split, len(evaluation.origins)
    ('files', 42)
    """

    curves: dict[str, LearningCurve]
    origins: list[Origin]
    tile: int | None
    split: str
    gain: float
    seed: int
    band: Any = None
    nodata: float | None = None


def evaluate(
    data: PathLike | Dataset,
    methods: str | Sequence[str] | Mapping[str, Any] = "texture",
    *,
    test: PathLike | Dataset | None = None,
    parameters: Mapping[str, Any] | None = None,
    tile: int | None = None,
    band: Any = None,
    nodata: float | None = None,
    split: Literal["files", "tiles"] = "files",
    train_sizes: Sequence[int] | None = None,
    runs: int = 20,
    gain: float = 0.0,
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Score methods on the same splits of labelled files, which are read once.

    The files of one group of the label table, such as a patient, stay on one side of each split.

    Parameters
    ----------
    data : path or Dataset
        A folder with a sub-folder a class, or a label table.
    methods : str, sequence of str, or mapping
        Names as in `train`, or a classifier of images for each name.
    test : path or Dataset, optional
        Test on these files alone. By default the methods then learn once from all of ``data``.
    parameters, tile, band, nodata, seed, progress
        As in `train`.
    split : {"files", "tiles"}
        ``"files"`` keeps the tiles of a file on one side, and halves the area of a class that has
        one file. ``"tiles"`` mixes them, as the papers do, which flatters the score.
    train_sizes, runs
        As in `learning_curves`.
    gain : float
        With α, each sample is multiplied by a number drawn uniformly from [1 − α, 1].

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> evaluation = texgeo.evaluate("example/photos", "ggd", train_sizes=[7], runs=3)
    >>> bool(evaluation.curves["ggd"].kappa.mean() > 0.8)
    True
    """
    check_runs(runs)
    choice("split", split, ("files", "tiles"))
    if not 0 <= gain < 1:
        raise ValueError(f"gain must be at least 0 and below 1, not {gain}")
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    estimators = make_estimators(methods, METHODS, parameters, seed)
    training = dataset = read_dataset(data, file_classes=tile is not None)
    if len(set(dataset.labels)) < 2:
        raise ValueError("the images are all of one class; at least two are needed for a score")
    check_classes(dataset.labels, estimators.values())
    kept = "test" if test is not None else "groups" if dataset.groups is not None else split
    if split == "tiles" and kept != split:
        raise ValueError(
            "split 'tiles' mixes all tiles, which a test set or a table's groups forbid; "
            "leave one of them out"
        )
    if test is not None:
        dataset = _joined(training, read_dataset(test, file_classes=tile is not None))

    def split_samples(files: Array, origins: list[Origin]) -> Splitter:
        labels, groups = np.array(dataset.labels)[files], group_numbers(dataset)[files]
        if kept == "test":
            return FixedTestSplitter(labels, groups, int(np.sum(files < len(training.paths))))
        if kept == "files" and tile is not None:
            groups = _files_or_halves(dataset, files, origins)
        return RandomSplitter(labels, None if kept == "tiles" else groups)

    if tile is None:
        split_samples(np.arange(len(dataset.paths)), []).check_sizes(train_sizes)
    rng = np.random.default_rng(seed)
    descriptions = Descriptions(estimators.values())
    origins, files = [], []
    shared_bands(dataset.paths, band)
    chunks = read_samples(dataset.paths, tile, progress, band=band, nodata=nodata)
    chunks = check_one_depth(chunks, estimators.values())
    for chunk in limit_held_pixels(chunks, estimators.values()):
        dimmed = []
        for sample, factor in zip(chunk, rng.uniform(1 - gain, 1, len(chunk)), strict=True):
            dimmed.append(sample._replace(pixels=apply_gain(sample.pixels, float(factor))))
            origins.append(Origin(sample.path, sample.row, sample.column, float(factor)))
            files.append(sample.file)
        list(apply(descriptions.add, dimmed))

    splitter = split_samples(np.array(files), origins)
    sizes = splitter.check_sizes(train_sizes)
    if isinstance(splitter, FixedTestSplitter) and sizes == (splitter.largest_class,):
        runs = 1  # Every run would be the same.
    sources = group_numbers(dataset)[files]
    curves = run_splits(estimators, descriptions, splitter, sizes, runs, seed, progress, sources)
    return Evaluation(curves, origins, tile, kept, gain, seed, band, nodata)


def _joined(training: Dataset, test: Dataset) -> Dataset:
    """Put a test set after its training set, which must share no file or group with it."""
    if unknown := sorted(set(test.labels) - set(training.labels)):
        raise ValueError(
            f"the test set has the class {unknown[0]!r}, and the training set does not; "
            "spell the labels alike, or leave that class out"
        )
    known = {path.resolve() for path in training.paths}
    shared = [str(path) for path in test.paths if path.resolve() in known]
    common = set(training.groups or ()) & set(test.groups or ())
    shared += [f"the group {name!r}" for name in sorted(common)]
    if shared:
        raise ValueError(f"{shared[0]} is in the training set and the test set; keep it in one")
    groups = training.groups and [*training.groups, *[""] * len(test.paths)]
    return Dataset([*training.paths, *test.paths], [*training.labels, *test.labels], groups)


def _files_or_halves(dataset: Dataset, files: Array, origins: list[Origin]) -> Array:
    """Make a group of each file, but two of a file that is alone in its class."""
    groups = 2 * files
    corners = np.array([(origin.row, origin.column) for origin in origins])
    files_a_class = Counter(dataset.labels)
    for file, label in enumerate(dataset.labels):
        if files_a_class[label] == 1:
            own = slice(*np.searchsorted(files, [file, file + 1]))
            first, last = corners[own].min(axis=0), corners[own].max(axis=0)
            axis = (last - first).argmax()
            groups[own] += corners[own, axis] > (first + last)[axis] / 2
    return groups
