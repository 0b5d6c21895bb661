"""Trains on files, and labels or describes files, in streams."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from texgeo.evaluation.methods import DESCRIPTORS, METHODS, make_estimators
from texgeo.evaluation.stages import Descriptions, split_method
from texgeo.images.batches import Array
from texgeo.images.transformer import ImageTransformer
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Dataset, find_images, read_dataset
from texgeo.io.streaming import OnError, Sample, apply, read_samples
from texgeo.io.tables import Row
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import check_one_depth, check_scale, first_step, fix_range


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


def predict_files(
    model: Any,
    sources: PathLike | Iterable[PathLike],
    *,
    tile: int | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Yield the ``path``, ``label``, ``probability`` and ``novelty`` of each image, or tile.

    The last two are None where the model has no such score. A file that cannot be used raises its
    error, or is passed over after ``on_error`` is called with it.
    """
    first = first_step(model)
    if not is_classifier(model) or not (
        isinstance(first, ImageTransformer) or hasattr(first, "describe")
    ):
        raise ValueError(
            f"the model is a {type(model).__name__}, which does not label whole images; "
            "use one from `texgeo train`"
        )
    check_is_fitted(model)
    for chunk in read_samples(find_images(sources), tile, progress, on_error):
        for samples, columns in apply(partial(_predict, model), chunk, on_error):
            for sample, label, probability, novelty in zip(samples, *columns, strict=True):
                scores = {"label": label, "probability": probability, "novelty": novelty}
                yield _place(sample, tile) | scores


def describe_files(
    sources: PathLike | Iterable[PathLike],
    descriptor: Any = "haralick",
    *,
    parameters: Mapping[str, Any] | None = None,
    tile: int | None = None,
    band: int | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Yield the ``path`` and the named features of each image, or tile.

    ``descriptor`` is a name, or a transformer of images that is fitted or needs no fit.
    ``on_error`` is as in `predict_files`.
    """
    if isinstance(descriptor, str):
        [descriptor] = make_estimators({descriptor: descriptor}, DESCRIPTORS, parameters).values()
    elif parameters:
        raise ValueError("parameters go with a descriptor's name; set them on the transformer")
    if getattr(descriptor, "value_range", "image") is None:
        check_is_fitted(descriptor, msg='value_range is left open; give (low, high) or "image"')
    names: list[str] = []
    for chunk in read_samples(find_images(sources), tile, progress, on_error, band):
        for samples, described in apply(descriptor.transform, chunk, on_error):
            names = names or _column_names(descriptor, described)
            for sample, values in zip(samples, _as_matrix(described), strict=True):
                row = _place(sample, tile)
                row.update(zip(names, values.tolist(), strict=True))
                yield row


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


def _place(sample: Sample, tile: int | None) -> Row:
    place: Row = {"path": str(sample.path)}
    return place if tile is None else place | {"row": sample.row, "column": sample.column}


def _predict(model: Any, images: list[Array]) -> tuple[list[Any], ...]:
    check_scale(model, images)
    rows: Any = images
    if hasattr(model, "steps"):
        for _, step in model.steps[:-1]:
            rows = step.transform(rows)
        model = model[-1]
    if hasattr(model, "describe"):
        rows = model.describe(rows)
    missing = [None] * len(images)
    novelty = model.novelty(rows).tolist() if hasattr(model, "novelty") else missing
    if not hasattr(model, "predict_proba"):
        return model.predict(rows).tolist(), missing, novelty
    probabilities = model.predict_proba(rows)
    labels = model.classes_[probabilities.argmax(axis=1)]
    return labels.tolist(), probabilities.max(axis=1).tolist(), novelty


def _as_matrix(described: Any) -> Array:
    if described.dtype.names is None:
        return described.reshape(len(described), -1)
    fields = described.dtype.names
    return np.hstack([described[field][:, *_cells(described, field)] for field in fields])


def _cells(records: Array, field: str) -> tuple[Array, ...]:
    """Index the values of a field, but only the upper triangle of a symmetric matrix."""
    wanted = np.ones(records[field].shape[1:], bool)
    return np.nonzero(np.triu(wanted) if field == "covariance" else wanted)


def _column_names(descriptor: Any, described: Array) -> list[str]:
    """Name columns as the transformer does, or by field and index, as in ``shape_0``."""
    if described.dtype.names is None:
        return list(descriptor.get_feature_names_out())
    return [
        "_".join([field, *map(str, index)])
        for field in described.dtype.names
        for index in zip(*_cells(described, field), strict=True)
    ]
