"""Compares methods on a folder or a table of labelled files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from texgeo.evaluation.curves import LearningCurve, check_runs, run_splits
from texgeo.evaluation.methods import METHODS, make_estimators
from texgeo.evaluation.splits import Splitter
from texgeo.evaluation.stages import Descriptions
from texgeo.images.batches import Array
from texgeo.images.patches import apply_gain
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Dataset, read_dataset
from texgeo.io.streaming import apply, read_samples
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import check_one_depth, limit_held_pixels


class Origin(NamedTuple):
    """Where a sample came from, and the gain that it was given."""

    path: Path
    row: int
    column: int
    gain: float


@dataclass(frozen=True)
class Evaluation:
    """The learning curves of `evaluate`, and what is needed to show their samples."""

    curves: dict[str, LearningCurve]
    origins: list[Origin]
    tile: int | None
    split: str
    gain: float
    seed: int


def evaluate(
    data: PathLike | Dataset,
    methods: str | Sequence[str] | Mapping[str, Any] = "texture",
    *,
    parameters: Mapping[str, Any] | None = None,
    tile: int | None = None,
    split: Literal["files", "tiles"] = "files",
    train_sizes: Sequence[int] | None = None,
    runs: int = 20,
    gain: float = 0.0,
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Score methods, given by name or as a mapping of names to estimators, on the same splits.

    ``split="files"`` keeps the tiles of a file on one side of a split, and halves the area of a
    class that has one file. ``"tiles"`` mixes them, as the papers do, which flatters the score.
    With ``gain`` α, each sample is multiplied by a number drawn uniformly from [1 − α, 1].
    """
    check_runs(runs)
    if split not in ("files", "tiles"):
        raise ValueError(f"split must be 'files' or 'tiles', not {split!r}")
    if not 0 <= gain < 1:
        raise ValueError(f"gain must be at least 0 and below 1, not {gain}")
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    estimators = make_estimators(methods, METHODS, parameters, seed)
    dataset = read_dataset(data, file_classes=tile is not None)
    if len(set(dataset.labels)) < 2:
        raise ValueError("the images are all of one class; at least two are needed for a score")
    if tile is None:
        Splitter(dataset.labels).check_sizes(train_sizes)

    rng = np.random.default_rng(seed)
    descriptions = Descriptions(estimators.values())
    origins, files = [], []
    chunks = check_one_depth(read_samples(dataset.paths, tile, progress), estimators.values())
    for chunk in limit_held_pixels(chunks, estimators.values()):
        dimmed = []
        for sample, factor in zip(chunk, rng.uniform(1 - gain, 1, len(chunk)), strict=True):
            dimmed.append(sample._replace(pixels=apply_gain(sample.pixels, float(factor))))
            origins.append(Origin(sample.path, sample.row, sample.column, float(factor)))
            files.append(sample.file)
        list(apply(descriptions.add, dimmed))

    groups = _groups(dataset, np.array(files), origins) if split == "files" else None
    splitter = Splitter(np.array(dataset.labels)[files], groups)
    sizes = splitter.check_sizes(train_sizes)
    curves = run_splits(estimators, descriptions, splitter, sizes, runs, seed, progress)
    return Evaluation(curves, origins, tile, split, gain, seed)


def _groups(dataset: Dataset, files: Array, origins: list[Origin]) -> Array:
    """Make a group of each file, but two of a file that is alone in its class."""
    groups = 2 * files
    corners = np.array([(origin.row, origin.column) for origin in origins])
    files_a_class = Counter(dataset.labels)
    for file, label in enumerate(dataset.labels):
        if files_a_class[label] == 1:
            own = slice(*np.searchsorted(files, [file, file + 1]))
            extent = corners[own].max(axis=0)
            groups[own] += corners[own, extent.argmax()] > extent.max() / 2
    return groups
