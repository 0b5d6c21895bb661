"""Haralick features for every pixel and for every region."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texgeo import _core
from texgeo.greylevel.pairing import (
    DIRECTIONS,
    FEATURES,
    MAP_FEATURES,
    VOLUME_DIRECTIONS,
    Features,
    Pairing,
    as_pairing,
    select_features,
)
from texgeo.greylevel.quantization import ValueRange
from texgeo.greylevel.window_maps import WindowMap, is_volume, map_image
from texgeo.images.batches import Array, Batch, as_image, as_numbers
from texgeo.images.lazy import is_lazy
from texgeo.images.named_axes import ImageSeries, is_data_array, mask_like
from texgeo.runtime.arguments import whole_number


def haralick_map(
    image: Any,
    *,
    window: int = 7,
    levels: int = 32,
    value_range: ValueRange = "robust",
    offsets: ArrayLike | None = None,
    features: Features = MAP_FEATURES,
    mask: ArrayLike | None = None,
) -> Any:
    """Return the Haralick features of the window around each pixel.

    A window's symmetric matrices count the pairs that lie wholly inside it and inside the image.
    Features are averaged over the offsets that have pairs, and are NaN if none has.

    Parameters
    ----------
    image : (h, w) or (d, h, w) array, Dask array or DataArray
        An image or a volume. Each band and each time of a DataArray is mapped on its own.
    window : int
        The odd side of the window.
    levels : int
        The number of grey levels.
    value_range : (low, high), str or None
        What the levels span, as in `cooccurrence`. The default, ``"robust"``, is the least to the
        greatest value of the whole image, except that a few pixels far outside the rest go to the
        end levels.
    offsets : (n, 2) or (n, 3) integers
        By default the 4 unit directions of an image, or the 13 of a volume. Give 2-D offsets to
        read an ``(h, w, channels)`` array as one colour image.
    features : str or sequence of str
        Names of fields of `haralick`. Only these are computed.
    mask : (h, w) or (d, h, w) array
        True at the pixels to use.

    Returns
    -------
    (h, w) or (d, h, w) records
        A Dask array gives a Dask array. A DataArray gives a Dataset with a variable for each
        feature and the same coordinates, which is lazy if the DataArray is.

    Examples
    --------
    >>> stripes = np.tile([0, 1], (4, 3))
    >>> found = texgeo.haralick_map(stripes, window=3, levels=2, offsets=[(0, 1)])
    >>> found["contrast"][0]
    array([1., 1., 1., 1., 1., 1.])
    """
    if offsets is None:
        offsets = VOLUME_DIRECTIONS if is_volume(image) else DIRECTIONS
    pairing, window = as_pairing(offsets, levels, value_range), whole_number("window", window)
    compute = partial(_map, pairing, window, *select_features(features))
    return map_image(WindowMap(compute, window, pairing.volumes, pairing.value_range), image, mask)


def haralick_regions(
    image: Any,
    labels: ArrayLike,
    *,
    levels: int = 32,
    value_range: ValueRange = "robust",
    offsets: ArrayLike | None = None,
    features: Features = FEATURES,
    mask: ArrayLike | None = None,
) -> Any:
    """Return the Haralick features of each labelled region.

    A region's symmetric matrices count the pairs whose pixels both have its label.

    Parameters
    ----------
    image : (h, w), (h, w, channels) or (d, h, w) array, or DataArray
        Each band and each time of a DataArray is described on its own.
    labels : (h, w) or (d, h, w) integers
        0 is the background. Three axes make ``image`` a volume.
    levels, value_range, offsets, features, mask
        As in `haralick_map`. A range that is found spans the whole image, background included.

    Returns
    -------
    (regions,) records
        One for each label above 0, in rising order: ``label``, then the features. A DataArray
        gives a Dataset along the dimension ``label``, which is lazy if the DataArray is.

    Examples
    --------
    >>> image = np.array([[0, 3, 0, 1, 1, 1]])
    >>> labels = np.array([[1, 1, 1, 2, 2, 2]])
    >>> texgeo.haralick_regions(image, labels, levels=4, features="contrast").tolist()
    [(1, 9.0), (2, 0.0)]
    """
    numbers = as_labels(mask_like(labels, image, np.ndim(labels) == 3))
    if offsets is None:
        offsets = VOLUME_DIRECTIONS if numbers.ndim == 3 else DIRECTIONS
    pairing = as_pairing(offsets, levels, value_range)
    describe = partial(_regions, pairing, *select_features(features))
    if is_data_array(image):
        return regions_dataset(describe, ImageSeries(image, pairing.volumes), numbers, mask)
    return describe(image, numbers, mask)


def regions_dataset(
    describe: Callable[[Any, Array, Any], Array], series: ImageSeries, labels: Array, mask: Any
) -> Any:
    """Return the records ``describe(image, labels, mask)`` of each image, as one Dataset."""
    found = np.unique(labels[labels > 0])
    pixel = np.ones(np.minimum(labels.shape, 2), labels.dtype)  # one slice would be an image
    record = describe(0 * pixel, pixel, None).dtype

    def records(image: Any, valid: Any) -> Any:
        if not is_lazy(image):
            return describe(image, labels, valid)
        import dask.array as da
        from dask.delayed import delayed

        return da.from_delayed(delayed(describe)(image, labels, valid), found.shape, record)

    names = list(record.names or ())[1:]
    each = [records(image, valid)[names] for image, valid in series.each(mask)]
    return series.dataset(each, ["label"]).assign_coords(label=found)


def labelled_records(labels: Array, values: Array, record: np.dtype[np.void]) -> Array:
    """Return the core's flat ``values`` as one ``record`` a label, after a field ``label``."""
    # Copying field by field would take longer than describing a small region.
    parts = np.empty(len(labels), [("label", labels.dtype), ("values", f"V{record.itemsize}")])
    parts["label"], parts["values"] = labels, values.view(parts.dtype["values"])
    return parts.view(_labelled(labels.dtype, record))


def as_labels(labels: ArrayLike, name: str = "labels") -> Array:
    """Return ``labels`` as integers, with 0 where they are masked or NaN."""
    lazy: Any = labels
    numbers = as_numbers(np.ma.filled(lazy.compute() if is_lazy(lazy) else labels, 0), name)
    if numbers.dtype.kind != "f":
        return numbers
    numbers = np.where(np.isnan(numbers), 0, numbers)
    if not ((numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)).all():
        raise ValueError(f"{name} holds values that are not whole numbers; give integer labels")
    return numbers.astype(np.int64)


def _map(
    pairing: Pairing,
    window: int,
    codes: bytes,
    record: np.dtype[Any],
    image: Batch,
    value_range: Any,
) -> Array:
    sides = (window if pairing.volumes else 1, window, window)
    values = _core.haralick_map(image, pairing._replace(value_range=value_range), sides, codes)
    return values.view(record).reshape(image.shape)


def _regions(
    pairing: Pairing,
    codes: bytes,
    record: np.dtype[Any],
    image: Any,
    labels: Array,
    mask: Any,
) -> Array:
    if pairing.volumes and not isinstance(image, Batch) and np.shape(image) == labels.shape:
        # The labels show that it is no colour image.
        image = (image if is_lazy(image) else np.asanyarray(image))[..., None]
    batch = as_image(image, mask=mask, volume=pairing.volumes)
    if labels.shape != batch.shape:
        raise ValueError(
            f"labels has shape {labels.shape}, but the image needs {batch.shape}; give one label a "
            "pixel, and offsets with a step for each axis"
        )
    label_batch = as_image(labels[..., None], volume=pairing.volumes)
    found, values = _core.haralick_regions(batch, label_batch, pairing, codes)
    return labelled_records(found.astype(labels.dtype), values, record)


@lru_cache(maxsize=64)
def _labelled(label: np.dtype[Any], record: np.dtype[np.void]) -> np.dtype[np.void]:
    return np.dtype([("label", label), *record.descr])
