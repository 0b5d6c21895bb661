"""Turns what a transformer gives into the named columns of a table."""

from typing import Any

import numpy as np

from texgeo.greylevel.transformers import GreyLevelFeatures
from texgeo.images.batches import Array
from texgeo.io.rasters import Band
from texgeo.io.tables import Row
from texgeo.workflows.ranges import quantizer_of


def feature_rows(transformer: Any, images: list[Array]) -> list[Row]:
    described = transformer.transform(images)
    names = _column_names(transformer, described)
    return [dict(zip(names, values, strict=True)) for values in _as_matrix(described).tolist()]


def setting_columns(transformer: Any, band: Band) -> Row:
    """Return the columns without which the features could not be compared or made again."""
    if (quantizer := quantizer_of(transformer)) is None:
        return {} if band is None else {"band": band}
    levels: Row = {"levels": quantizer.levels}
    if np.ndim(quantizer.levels):
        levels = {"levels": len(quantizer.levels) + 1}
    elif isinstance(quantizer, GreyLevelFeatures) and quantizer.bin_width is not None:
        levels = {"bin_width": quantizer.bin_width, "origin": quantizer.origin}
    span = quantizer.value_range_ if quantizer.value_range is None else quantizer.value_range
    low, high = (None, None) if isinstance(span, str) else map(float, span)
    return {"band": band or "all", **levels, "range_low": low, "range_high": high}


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
