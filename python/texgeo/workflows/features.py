"""Describes files, a row of features each."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from texgeo.evaluation.methods import DESCRIPTORS, make_estimators
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import find_images
from texgeo.io.streaming import OnError, Sample, apply, read_samples
from texgeo.io.tables import Row
from texgeo.runtime.progress import Progress, silent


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


def _place(sample: Sample, tile: int | None) -> Row:
    place: Row = {"path": str(sample.path)}
    return place if tile is None else place | {"row": sample.row, "column": sample.column}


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
