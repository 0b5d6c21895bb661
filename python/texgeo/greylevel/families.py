"""IBSI's grey-level features, for regions and for every pixel."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texgeo import _core
from texgeo.greylevel.maps import as_labels, labelled_records, regions_dataset
from texgeo.greylevel.options import MAP_FAMILIES, Options, as_options
from texgeo.greylevel.pairing import Features
from texgeo.greylevel.quantization import ValueRange, as_quantization
from texgeo.greylevel.window_maps import WindowMap, is_volume, map_image
from texgeo.images.batches import Array, Batch, as_image
from texgeo.images.lazy import is_lazy
from texgeo.images.named_axes import ImageSeries, is_data_array, mask_like
from texgeo.runtime.arguments import whole_number


def grey_level_features(
    image: Any,
    labels: ArrayLike | None = None,
    *,
    features: Features | None = None,
    levels: int | ArrayLike = 32,
    bin_width: float | None = None,
    origin: float | None = None,
    equal_probability: bool = False,
    value_range: ValueRange = "region",
    mask: ArrayLike | None = None,
    directions: str = "average",
    slices: str = "volume",
    distance: int = 1,
    tolerance: int = 0,
) -> Any:
    """Return the standard grey-level features of each labelled region.

    They are those of the Image Biomarker Standardisation Initiative (IBSI). Levels count from 1,
    and entropies are in bits. A feature that is undefined for a region is NaN.

    Parameters
    ----------
    image : (h, w), (h, w, channels) or (d, h, w) array, or DataArray
        Three axes are a volume, unless ``labels`` or ``mask`` has two, or the array declares bands.
    labels : (h, w) or (d, h, w) integers
        0 is the background. By default the whole image is region 1.
    features : str or sequence of str, optional
        IBSI's tags, such as ``"cm_contrast"``, or their families: ``"stat"`` (intensities),
        ``"ih"`` (histogram), ``"cm"`` (co-occurrence), ``"rlm"`` (run lengths), ``"szm"`` (size
        zones), ``"dzm"`` (distance zones), ``"ngt"`` (tone differences) and ``"ngl"``
        (dependence). By default all 136. Haralick's 14th, ``"cm_mcc"``, is given only by name.
    levels : int or (n,) array
        The number of equal bins, or the rising edges between the levels. A value on an edge that
        is given belongs to the lower level.
    bin_width, origin : float, optional
        Bins of this width instead, from ``origin`` or else from the bottom of the range.
    equal_probability : bool
        Levels that hold equal shares of the pixels instead, as far as ties allow.
    value_range : (low, high), str or None
        What the levels span: ``"region"``, each region's own extremes; or for all regions
        ``"image"``, ``"robust"``, ``(low, high)`` or None, as in `cooccurrence`.
    mask : (h, w) or (d, h, w) array
        True at the pixels to use. Zone distances still end at the edge of the label.
    directions : str
        For co-occurrence and run lengths: ``"average"`` the features of the 4 or 13 directions,
        ``"merge"`` their matrices, or give a value for ``"each"``.
    slices : str
        ``"volume"`` for 3-D neighbours. With 2-D neighbours, ``"average"`` the features of the
        slices, or ``"merge"`` their matrices.
    distance : int
        The step between the pixels of a pair, and the radius of a neighbourhood.
    tolerance : int
        The greatest difference of levels at which a neighbour is dependent.

    Returns
    -------
    (regions,) records
        One for each label above 0, in rising order: ``label``, then a field for each tag. A
        DataArray gives a Dataset along the dimension ``label``.

    References
    ----------
    Zwanenburg and others, "The image biomarker standardisation initiative", reference manual.

    Examples
    --------
    >>> image = np.array([[1, 1, 2, 2, 1, 2, 1, 2]])
    >>> labels = np.array([[1, 1, 1, 1, 2, 2, 2, 2]])
    >>> records = texgeo.grey_level_features(image, labels, features=["szm", "stat_mean"])
    >>> records[["label", "szm_lze", "stat_mean"]].tolist()
    [(1, 4.0, 1.5), (2, 1.0, 1.5)]
    """
    quantization = as_quantization(levels, value_range, bin_width, origin, equal_probability)
    options = as_options(features, quantization, directions, slices, distance, tolerance)
    numbers = None if labels is None else as_labels(mask_like(labels, image, np.ndim(labels) == 3))
    volume = _is_volume(image, numbers, mask)
    if not is_data_array(image):
        return describe_labels(options, volume, image, numbers, mask)
    series = ImageSeries(image, volume)
    if numbers is None:
        numbers = np.ones([image.sizes[dim] for dim in series.dims], np.uint8)
    describe = partial(describe_labels, options, volume, flat=True)
    return regions_dataset(describe, series, numbers, mask)


def describe_labels(
    options: Options,
    volume: bool,
    image: Any,
    labels: Array | None,
    mask: Any = None,
    *,
    flat: bool = False,
) -> Array:
    """Return what `grey_level_features` does for an array. ``flat`` is as in `Options.record`."""
    shown = labels is not None or mask is not None  # their axes show that it is no colour image
    if volume and shown and not isinstance(image, Batch) and np.ndim(image) == 3:
        image = (image if is_lazy(image) else np.asanyarray(image))[..., None]
    batch = as_image(image, mask=mask, volume=volume)
    if labels is None:
        found, values = np.ones(1, np.int64), _core.grey_level_images(batch, options)
    elif labels.shape == batch.shape:
        label_batch = as_image(labels[..., None], volume=volume)
        found, values = _core.grey_level_regions(batch, label_batch, options)
        found = found.astype(labels.dtype)
    else:
        raise ValueError(
            f"labels has shape {labels.shape}, but the image needs {batch.shape}; give one label a "
            "pixel"
        )
    record = options.record(volume and batch.shape[0] > 1, flat=flat)
    return labelled_records(found, values, record)


def grey_level_map(
    image: Any,
    *,
    window: int | Sequence[int] = 7,
    features: Features | None = None,
    levels: int | ArrayLike = 32,
    bin_width: float | None = None,
    origin: float | None = None,
    equal_probability: bool = False,
    value_range: ValueRange = "robust",
    mask: ArrayLike | None = None,
    directions: str = "average",
    slices: str = "volume",
    distance: int = 1,
    tolerance: int = 0,
) -> Any:
    """Return the standard grey-level features of the window around each pixel or voxel.

    A window is a region of `grey_level_features`, as far as it lies in the image, with the levels
    of the whole image. A masked pixel still gets a record from its neighbours.

    Parameters
    ----------
    image : (h, w) or (d, h, w) array, Dask array or DataArray
        Three axes are a volume, unless ``window`` has two sides or the array declares bands. Each
        band and each time of a DataArray is mapped on its own.
    window : int or sequence of int
        The odd side of the window, or one for each axis.
    features : str or sequence of str, optional
        As in `grey_level_features`, without distance zones. By default all 120, which take 8
        bytes a pixel each.
    value_range : (low, high), str or None
        As in `haralick_map`.
    levels, bin_width, origin, equal_probability, mask, directions, slices, distance, tolerance
        As in `grey_level_features`.

    Returns
    -------
    (h, w) or (d, h, w) records
        A Dask array gives a Dask array. A DataArray gives a Dataset with a variable for each
        feature and the same coordinates, which is lazy if the DataArray is.

    Examples
    --------
    >>> image = np.array([[0, 0, 0, 1, 0, 1]])
    >>> texgeo.grey_level_map(image, window=3, features="szm_z_perc")["szm_z_perc"].round(2)
    array([[0.5 , 0.33, 0.67, 1.  , 1.  , 1.  ]])
    """
    if equal_probability and is_lazy(image.data if is_data_array(image) else image):
        raise ValueError(
            "equal_probability needs all pixels at once, and image is lazy; give the edges as "
            "levels, such as np.quantile(sample, np.arange(1, 32) / 32)"
        )
    job = grey_level_job(
        window=window,
        volume=np.size(window) == 3 if np.ndim(window) else _is_volume(image, mask),
        flat=is_data_array(image),
        features=features,
        levels=levels,
        bin_width=bin_width,
        origin=origin,
        equal_probability=equal_probability,
        value_range=value_range,
        directions=directions,
        slices=slices,
        distance=distance,
        tolerance=tolerance,
    )
    return map_image(job, image, mask)


def grey_level_job(
    *,
    window: int | Sequence[int],
    volume: bool = False,
    flat: bool = False,
    features: Features | None = None,
    levels: int | ArrayLike = 32,
    bin_width: float | None = None,
    origin: float | None = None,
    equal_probability: bool = False,
    value_range: ValueRange = "robust",
    **aggregation: Any,
) -> WindowMap:
    """Check the options of `grey_level_map`. ``flat`` is as in `Options.record`.

    Levels of equal probability follow each tile, so a job for tiles needs their edges instead.
    """
    quantization = as_quantization(levels, value_range, bin_width, origin, equal_probability)
    if quantization.value_range == "region":
        quantization = quantization._replace(value_range="image")
    options = as_options(
        MAP_FAMILIES if features is None else features, quantization, **aggregation
    )
    sides = _sides(window, volume)
    # Where no range is used, a fixed one saves the pass that would find it.
    ranged = not (equal_probability or quantization.edges)
    compute = partial(_map, options, sides, flat, ranged)
    return WindowMap(compute, max(sides), volume, quantization.value_range if ranged else (0, 1))


def _is_volume(image: Any, *one_a_pixel: Any) -> bool:
    """Labels or a mask show how many axes the image has besides its channels."""
    shown = [np.ndim(values) for values in one_a_pixel if values is not None]
    return shown[0] == 3 if shown and not is_data_array(image) else is_volume(image)


def _sides(window: Any, volume: bool) -> tuple[int, int, int]:
    axes = 3 if volume else 2
    sides = list(window) if np.ndim(window) else [window] * axes
    if len(sides) != axes:
        raise ValueError(f"window is {window}; give one side, or one for each axis of the image")
    *slices, rows, cols = (whole_number("window", side) for side in sides)
    return (slices[0] if slices else 1), rows, cols


def _map(
    options: Options,
    sides: tuple[int, int, int],
    flat: bool,
    ranged: bool,
    image: Batch,
    value_range: Any,
) -> Array:
    if ranged:
        quantization = options.quantization._replace(value_range=value_range)
        options = options._replace(quantization=quantization)
    values = _core.grey_level_map(image, sides, options)
    return values.view(options.record(sides[0] > 1, flat=flat)).reshape(image.shape)
