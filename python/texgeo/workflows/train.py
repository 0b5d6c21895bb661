"""Fits a classifier to labelled files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from texgeo.evaluation.methods import METHODS, make_estimators
from texgeo.evaluation.stages import Descriptions, split_method
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Dataset, read_dataset
from texgeo.io.streaming import Sample, apply, read_samples
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import check_one_depth, fix_range


def train(
    data: PathLike | Dataset,
    method: Any = "texture",
    *,
    parameters: Mapping[str, Any] | None = None,
    tile: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Any:
    """Return a classifier fitted to a folder with a sub-folder a class, or to a label table.

    ``method`` is a name or an estimator, which is cloned. With ``tile``, each tile is a sample.
    """
    [model] = make_estimators({str(method): method}, METHODS, parameters, seed).values()
    dataset = read_dataset(data, file_classes=tile is not None)
    if hasattr(model, "describe"):
        return _fit_to_stream(model, dataset, read_samples(dataset.paths, tile, progress))
    if len(set(dataset.labels)) < 2:
        raise ValueError(
            "the images are all of one class; give at least two, or use the method texture, "
            "which scores novelty against one"
        )
    fix_range(model, dataset.paths, progress)
    descriptions = Descriptions([model])
    labels = []
    for chunk in check_one_depth(read_samples(dataset.paths, tile, progress), [model]):
        for samples, _ in apply(descriptions.add, chunk):
            labels += [dataset.labels[sample.file] for sample in samples]
    stages = split_method(model)
    stages.learner.fit(descriptions.of(stages), np.array(labels))
    return model


def _fit_to_stream(model: Any, dataset: Dataset, chunks: Iterable[list[Sample]]) -> Any:
    """Let the default classifier draw the images, since it makes copies of only some."""
    files: list[int] = []

    def images() -> Iterator[Array]:
        for sample in chain.from_iterable(chunks):
            files.append(sample.file)
            yield sample.pixels

    try:
        # `files` grows as the images are drawn, each before its label.
        return model.fit(images(), (dataset.labels[file] for file in files))
    except ValueError as error:
        if refused := re.fullmatch(r"image (\d+)( .*)", str(error)):
            path = dataset.paths[files[int(refused[1])]]
            raise ValueError(f"{path}: the image{refused[2]}") from error
        raise
