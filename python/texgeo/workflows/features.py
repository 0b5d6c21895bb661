"""Describes files, a row of features each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from texgeo.evaluation.methods import DESCRIPTORS, make_estimators
from texgeo.greylevel.ranges import extremes, range_of
from texgeo.images.batches import Array, as_image
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import find_images
from texgeo.io.rasters import Band, open_raster
from texgeo.io.samples import Place, Tiling
from texgeo.io.streaming import OnError, map_samples
from texgeo.io.tables import Row
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import quantizer_of


def describe_files(
    sources: PathLike | Iterable[PathLike],
    descriptor: Any = "haralick",
    *,
    parameters: Mapping[str, Any] | None = None,
    tile: int | None = None,
    band: Band = None,
    nodata: float | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Yield a row of named features for each image or tile.

    Unless ``parameters`` give a ``value_range``, the grey levels of a named descriptor span one
    range for all rows: 0 to 255 for 8 bits, or else that of the files, without far outliers.

    Parameters
    ----------
    sources : path or paths
        Files, or folders to search at any depth.
    descriptor : {"haralick", "patterns", "ggd", "sirv", "cooccurrence"}
        Or a transformer of images that is fitted or needs no fit.
    parameters : mapping, optional
        For a named descriptor.
    tile : int, optional
        Describe each whole square tile of this side that has a valid pixel.
    band : int, str or a list of them, optional
        Describe each of these bands alone, one band after the other, each with its own range.
    nodata : float, optional
        As in `read_image`.
    on_error, progress : callable, optional
        As in `predict_files`.

    Yields
    ------
    dict
        The ``path``, a tile's ``row`` and ``column``, the features, and then the settings that
        apply: ``band``, ``levels``, ``range_low`` and ``range_high``.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> row = next(texgeo.describe_files("example/new", parameters={"features": ["contrast"]}))
    >>> list(row), row["range_high"]
    (['path', 'contrast', 'band', 'levels', 'range_low', 'range_high'], 255.0)
    """
    paths, shares_range = find_images(sources), False
    if isinstance(descriptor, str):
        [descriptor] = make_estimators({descriptor: descriptor}, DESCRIPTORS, parameters).values()
        shares_range = quantizer_of(descriptor) is not None and "value_range" not in (
            parameters or {}
        )
    elif parameters:
        raise ValueError("parameters go with a descriptor's name; set them on the transformer")
    if (quantizer := quantizer_of(descriptor)) is not None and quantizer.value_range is None:
        check_is_fitted(quantizer, msg='value_range is left open; give (low, high) or "image"')
    tiling = None if tile is None else Tiling(tile, least_valid=0)

    bands: Any = [band] if band is None or isinstance(band, str | Integral) else band
    for own_band in dict.fromkeys(bands):
        opener = partial(open_raster, band=own_band, nodata=nodata)
        each = partial(map_samples, paths=paths, opener=opener, tiling=tiling, progress=progress)
        transformer, is_8_bit = descriptor, None
        if shares_range:
            is_8_bit = _first_type(paths, opener) == np.uint8
            found = (0, 255) if is_8_bit else _find_range(each)
            transformer = clone(descriptor).set_params(value_range=found)
        settings = _settings(transformer, own_band)
        for place, row in each(partial(_features, transformer, is_8_bit), on_error=on_error):
            yield {**place.columns(tile is not None), **row, **settings}


def _first_type(paths: list[Path], opener: Callable[[Path], Any]) -> Any:
    for path in paths:
        with suppress(ValueError, OSError), opener(path) as raster:
            return raster.dtype
    return None


def _find_range(each: Callable[..., Iterable[tuple[Place, Any]]]) -> tuple[float, float]:
    """Pass over the files that cannot be used; they are named when they are described."""

    def find(images: list[Array]) -> list[Any]:
        _check_depth(images, is_8_bit=False)
        return [extremes(as_image(image)) for image in images]

    return range_of(found for _, found in each(find, on_error=lambda error: None))


def _check_depth(images: list[Array], is_8_bit: bool) -> None:
    if any((image.dtype == np.uint8) != is_8_bit for image in images):
        raise ValueError(
            "files of 8 bits and of other depths cannot share grey levels; describe them apart, "
            "give a --range, or use each one's own with --set value_range=image"
        )


def _settings(transformer: Any, band: Band) -> Row:
    """Return the columns without which the features could not be compared or made again."""
    if (quantizer := quantizer_of(transformer)) is None:
        return {} if band is None else {"band": band}
    span = quantizer.value_range_ if quantizer.value_range is None else quantizer.value_range
    low, high = (None, None) if isinstance(span, str) else map(float, span)
    return {"band": band or "all", "levels": quantizer.levels, "range_low": low, "range_high": high}


def _features(transformer: Any, is_8_bit: bool | None, images: list[Array]) -> list[Row]:
    if is_8_bit is not None:
        _check_depth(images, is_8_bit)
    described = transformer.transform(images)
    names = _column_names(transformer, described)
    return [dict(zip(names, values, strict=True)) for values in _as_matrix(described).tolist()]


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
