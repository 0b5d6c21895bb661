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
from texgeo.greylevel.pairing import FEATURES
from texgeo.greylevel.ranges import Range, extremes, range_of
from texgeo.images.batches import Array, as_image
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import find_images
from texgeo.io.formats import IMAGE_SUFFIXES, NIFTI_SUFFIXES
from texgeo.io.rasters import Band, open_raster
from texgeo.io.samples import Place, Tiling
from texgeo.io.streaming import OnError, map_samples, map_volumes
from texgeo.io.tables import Row
from texgeo.io.volumes import is_volume, read_volume
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.feature_columns import feature_rows, setting_columns
from texgeo.workflows.measures import as_words, choose_offsets
from texgeo.workflows.ranges import quantizer_of

_PAIRING = ("offsets", "directions", "distance")


def describe_files(
    sources: PathLike | Iterable[PathLike],
    descriptor: Any = "haralick",
    *,
    parameters: Mapping[str, Any] | None = None,
    tile: int | None = None,
    band: Band = None,
    nodata: float | None = None,
    volume: bool = False,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Yield a row of named features for each image, tile or volume.

    Unless ``parameters`` give a ``value_range``, the grey levels of a named descriptor span one
    range for all rows: 0 to 255 for 8 bits, or else that of the files, without far outliers.

    Parameters
    ----------
    sources : path or paths
        Files, or folders to search at any depth.
    descriptor : {"haralick", "grey-levels", "patterns", "ggd", "sirv", "cooccurrence"}
        Or a transformer of images that is fitted or needs no fit.
    parameters : mapping, optional
        For a named descriptor. IBSI's tags or families as ``features`` choose ``"grey-levels"``.
    tile : int, optional
        Describe each whole square tile of this side that has a valid pixel.
    band : int, str or a list of them, optional
        Describe each of these bands alone, one band after the other, each with its own range.
    nodata : float, optional
        As in `read_image`.
    volume : bool
        The files are volumes. That goes without saying if the first is NIfTI or a stack.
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
    paths = find_images(sources, (*IMAGE_SUFFIXES, *NIFTI_SUFFIXES))
    volume = volume or bool(_of_first_file(paths, is_volume))
    parameters, shares_range = dict(parameters or {}), False
    if isinstance(descriptor, str):
        descriptor = _named_descriptor(descriptor, parameters, volume)
        shares_range = quantizer_of(descriptor) is not None and not _sets_levels(parameters)
    elif parameters:
        raise ValueError("parameters go with a descriptor's name; set them on the transformer")
    if (quantizer := quantizer_of(descriptor)) is not None and quantizer.value_range is None:
        check_is_fitted(quantizer, msg='value_range is left open; give (low, high) or "image"')
    volume = volume and quantizer is not None and quantizer._takes_volumes()
    if volume and tile is not None:
        raise ValueError("volumes are not cut into tiles; use `texgeo map`, or --regions")
    tiling = None if tile is None else Tiling(tile, least_valid=0)

    bands: Any = [band] if band is None or isinstance(band, str | Integral) else band
    for own_band in dict.fromkeys(bands):
        opener: Any = partial(read_volume if volume else open_raster, band=own_band, nodata=nodata)
        each: Any = partial(
            map_samples, paths=paths, opener=opener, tiling=tiling, progress=progress
        )
        if volume:
            each = partial(map_volumes, paths=paths, read=opener, progress=progress)
        transformer, is_8_bit = descriptor, None
        if shares_range:
            is_8_bit = _of_first_file(paths, partial(_holds_8_bits, opener, volume))
            found = (0, 255) if is_8_bit else _find_range(each, volume)
            transformer = clone(descriptor).set_params(value_range=found)
        settings = setting_columns(transformer, own_band)
        describe = partial(_features, transformer, is_8_bit)
        for place, row in each(describe, on_error=on_error):
            yield {**place.columns(tile is not None), **row, **settings}


def _named_descriptor(name: str, parameters: dict[str, Any], volume: bool) -> Any:
    """Make a descriptor from options as they are spelled for regions and maps too."""
    parameters = dict(parameters)
    if parameters.get("features") is not None:
        parameters["features"] = as_words(parameters["features"])
        if name == "haralick" and set(parameters["features"]).isdisjoint(FEATURES):
            name = "grey-levels"
    if name == "grey-levels":
        parameters.setdefault("volumes", volume)
        if "directions" in parameters:
            parameters["directions"] = ",".join(as_words(parameters["directions"]))
    elif name in ("haralick", "cooccurrence"):
        given = {key: parameters.pop(key) for key in _PAIRING if key in parameters}
        parameters["offsets"], each = choose_offsets(volume, **given)
        if each and name == "haralick":
            parameters["average"] = False
    return make_estimators({name: name}, DESCRIPTORS, parameters)[name]


def _sets_levels(parameters: Mapping[str, Any]) -> bool:
    """Tell whether the user has said where the grey levels lie."""
    rules = (parameters.get("bin_width"), parameters.get("equal_probability"))
    return "value_range" in parameters or any(rules) or np.ndim(parameters.get("levels", 0)) > 0


def _of_first_file(paths: list[Path], ask: Callable[[Path], bool]) -> bool | None:
    """Ask about the first file that can be read. The others are named when they are described."""
    for path in paths:
        with suppress(ValueError, OSError):
            return ask(path)
    return None


def _holds_8_bits(opener: Callable[[Path], Any], volume: bool, path: Path) -> bool:
    if volume:
        return opener(path).dtype == np.uint8
    with opener(path) as raster:
        return raster[-1:, -1:].dtype == np.uint8  # A file that cannot be decoded has no say.


def _find_range(each: Callable[..., Iterable[tuple[Place, Any]]], volume: bool) -> Range:
    def find(images: list[Array]) -> list[Any]:
        _check_depth(images, is_8_bit=False)
        return [extremes(as_image(image, volume=volume)) for image in images]

    return range_of(found for _, found in each(find, on_error=lambda error: None))


def _check_depth(images: list[Array], is_8_bit: bool) -> None:
    if any((image.dtype == np.uint8) != is_8_bit for image in images):
        raise ValueError(
            "files of 8 bits and of other depths cannot share grey levels; describe them apart, "
            "give a --range, or use each one's own with --set value_range=image"
        )


def _features(transformer: Any, is_8_bit: bool | None, images: list[Array]) -> list[Row]:
    if is_8_bit is not None:
        _check_depth(images, is_8_bit)
    return feature_rows(transformer, images)
