"""Fits a classifier to labelled files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from texgeo.estimators.classifier.training import MAX_CLASSES
from texgeo.evaluation.methods import METHODS, make_estimators
from texgeo.evaluation.stages import (
    Descriptions,
    fit_learner,
    split_method,
    steps_of,
    transform_through,
)
from texgeo.images.batches import Array
from texgeo.images.errors import ImageError
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Dataset, read_dataset
from texgeo.io.model_bands import shared_bands
from texgeo.io.models import keep_reading
from texgeo.io.outcomes import name_file
from texgeo.io.samples import Sample
from texgeo.io.streaming import apply, read_samples
from texgeo.learning.capabilities import Calibrates, DescribesImages, ScoresNovelty
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import check_one_depth, fix_range


def train(
    data: PathLike | Dataset,
    method: Any = "texture",
    *,
    parameters: Mapping[str, Any] | None = None,
    tile: int | None = None,
    band: Any = None,
    nodata: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Any:
    """Fit a classifier to labelled files, which are read a few at a time.

    Probabilities are calibrated by holding out whole groups of the label table, or else whole
    files. The model remembers ``tile``, ``band`` and ``nodata`` for `predict_files`.

    Parameters
    ----------
    data : path or Dataset
        A folder with a sub-folder a class, or a label table.
    method : {"texture", "sirv", "ggd", "tangent-kernel"} or estimator
        An estimator is cloned.
    parameters : mapping, optional
        Each is set on every step of the method that has it.
    tile : int, optional
        Each whole square tile of this side is a sample, if over a tenth of it is valid.
    band, nodata : optional
        As in `read_image`.
    seed : int
    progress : callable, optional
        Wraps the files, as ``rich.progress.track`` does.

    Returns
    -------
    estimator
        The fitted classifier or pipeline.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> texgeo.train("example/photos", "ggd", tile=64).classes_.tolist()
    ['brick', 'grass', 'gravel']
    """
    [model] = make_estimators({str(method): method}, METHODS, parameters, seed).values()
    dataset = read_dataset(data, file_classes=tile is not None)
    check_classes(dataset.labels, [model])
    groups, band_names = group_numbers(dataset), shared_bands(dataset.paths, band)
    read = partial(read_samples, dataset.paths, progress=progress, band=band, nodata=nodata)
    if isinstance(model, DescribesImages):
        _fit_to_images(model, dataset, groups, read(tile))
    else:
        fix_range(model, read(None))
        _fit_to_descriptions(model, dataset, groups, check_one_depth(read(tile), [model]))
    keep_reading(model, band=band, tile=tile, nodata=nodata, band_names=band_names)
    return model


def check_classes(labels: Sequence[str], methods: Iterable[Any]) -> None:
    """Refuse, before any file is read, a number of classes that a method cannot learn."""
    count = len(set(labels))
    for learner in (steps_of(method)[-1] for method in methods):
        if count < 2 and not isinstance(learner, ScoresNovelty):
            raise ValueError(
                "the images are all of one class; give at least two, or use the method texture, "
                "which scores novelty against one"
            )
        if count > MAX_CLASSES and isinstance(learner, DescribesImages):
            raise ValueError(
                f"the images have {count} classes, and the limit is {MAX_CLASSES}; merge some, "
                "or search among them with `texgeo similar`"
            )


def group_numbers(dataset: Dataset) -> Array:
    """Number the group of each file. Without groups, each file is its own."""
    if dataset.groups is None:
        return np.arange(len(dataset.paths))
    return np.unique(dataset.groups, return_inverse=True)[1]


def _fit_to_images(
    model: Any, dataset: Dataset, groups: Array, chunks: Iterable[list[Sample]]
) -> None:
    """Let the classifier draw the images, since it makes copies of only some."""
    files: list[int] = []

    def images() -> Iterator[Array]:
        for sample in chain.from_iterable(chunks):
            files.append(sample.file)
            yield sample.pixels

    try:
        # `files` grows as the images are drawn, each before its label and its group.
        labels = (dataset.labels[file] for file in files)
        model.fit(images(), labels, groups=(groups[file] for file in files))
    except ImageError as error:
        raise name_file(dataset.paths[files[error.index]], error) from error


def _fit_to_descriptions(
    model: Any, dataset: Dataset, groups: Array, chunks: Iterable[list[Sample]]
) -> None:
    descriptions, files = Descriptions([model]), []
    for chunk in chunks:
        for samples, _ in apply(descriptions.add, chunk):
            files += [sample.file for sample in samples]
    stages = split_method(model)
    rows, labels = descriptions.of(stages), np.array(dataset.labels)[files]
    fit_learner(stages.learner, rows, labels, groups[files])
    *transformers, classifier = steps_of(stages.learner)
    if isinstance(classifier, Calibrates):
        classifier.calibrate(transform_through(transformers, rows), labels, groups[files])
