"""Haralick features for every pixel and for every region."""

from functools import partial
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
    ValueRange,
    as_pairing,
    select_features,
    usable_range,
)
from texgeo.images.batches import Array, as_image, as_numbers
from texgeo.images.lazy import aligned, check_mask_shape, is_lazy, outline, run_serially
from texgeo.runtime.arguments import whole_number


def haralick_map(
    image: Any,
    *,
    window: int = 7,
    levels: int = 32,
    value_range: ValueRange = "image",
    offsets: ArrayLike | None = None,
    features: Features = MAP_FEATURES,
    mask: ArrayLike | None = None,
) -> Any:
    """Return the features of the window around each pixel, as records of the image's shape.

    A window's symmetric matrices count the pairs that lie wholly inside it and inside the image.
    Features are averaged over the offsets that have pairs, and are NaN if none has.

    Parameters
    ----------
    image
        An image or a volume. A Dask array gives a Dask array.
    window
        The odd side of the window.
    levels, value_range, mask
        As in `cooccurrence`.
    offsets
        By default the 4 unit directions of an image, or the 13 of a volume. Give 2-D offsets to
        read an ``(h, w, channels)`` array as one colour image.
    features
        Names of fields of `haralick`. Only these are computed.
    """
    if offsets is None:
        is_volume = np.ndim(image) > 2 and not hasattr(image, "getbands")
        offsets = VOLUME_DIRECTIONS if is_volume else DIRECTIONS
    pairing = as_pairing(offsets, levels, value_range)
    compute = _map_lazily if is_lazy(image) else _map
    return compute(pairing, whole_number("window", window), *select_features(features), image, mask)


def haralick_regions(
    image: Any,
    labels: ArrayLike,
    *,
    levels: int = 32,
    value_range: ValueRange = "image",
    offsets: ArrayLike | None = None,
    features: Features = FEATURES,
    mask: ArrayLike | None = None,
) -> Array:
    """Return one record for each label above 0, in rising order: ``label``, then the features.

    A region's symmetric matrices count the pairs whose pixels both have its label. ``labels`` has
    two axes for an image and three for a volume. The options are those of `haralick_map`;
    ``"image"`` is the range of the whole image, background included.
    """
    codes, record = select_features(features)
    numbers = as_labels(labels)
    if offsets is None:
        offsets = VOLUME_DIRECTIONS if numbers.ndim == 3 else DIRECTIONS
    pairing = as_pairing(offsets, levels, value_range)
    if pairing.volumes and np.shape(image) == numbers.shape:
        image = np.asanyarray(image)[..., None]  # the labels show that it is no colour image
    batch = as_image(image, mask=mask, volume=pairing.volumes)
    if numbers.shape != (shape := batch.stacks[0].shape[1:-1]):
        raise ValueError(
            f"labels has shape {numbers.shape}, but the image needs {shape}; give one label a "
            "pixel, and offsets with a step for each axis"
        )
    label_batch = as_image(numbers[..., None], volume=pairing.volumes)
    found, values = _core.haralick_regions(batch, label_batch, pairing, codes)
    records = np.empty(len(found), [("label", numbers.dtype), *record.descr])
    records["label"] = found
    records[list(record.names or ())] = values.view(record)
    return records


def as_labels(labels: ArrayLike, name: str = "labels") -> Array:
    """Return ``labels`` as integers, with 0 where they are masked or NaN."""
    numbers = as_numbers(np.ma.filled(labels, 0), name)
    if numbers.dtype.kind != "f":
        return numbers
    numbers = np.where(np.isnan(numbers), 0, numbers)
    if not ((numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)).all():
        raise ValueError(f"{name} holds values that are not whole numbers; give integer labels")
    return numbers.astype(np.int64)


def _map(
    pairing: Pairing, window: int, codes: bytes, record: np.dtype[Any], image: Any, mask: Any = None
) -> Array:
    batch = as_image(image, mask=mask, volume=pairing.volumes)
    sides = (window if pairing.volumes else 1, window, window)
    values = _core.haralick_map(batch, pairing, sides, codes)
    return values.view(record).reshape(batch.stacks[0].shape[1:-1])


def _map_lazily(
    pairing: Pairing, window: int, codes: bytes, record: np.dtype[Any], image: Any, mask: Any
) -> Any:
    import dask.array as da
    from dask.graph_manipulation import bind

    # Refuse now what the tasks would refuse later.
    *shape, channels = as_image(outline(image), volume=pairing.volumes).stacks[0].shape[1:]
    _map(pairing, window, codes, record, np.zeros([min(size, 1) for size in shape]))
    check_mask_shape(mask, shape)

    axes = len(shape)
    extremes = np.zeros(2)
    if pairing.value_range == "image":
        extremes = lazy_range(image.reshape(*shape, channels), mask)
        image = bind(image, extremes)  # reads the chunks again, instead of holding them all
    arrays = aligned(image.reshape(*shape, channels), mask)
    depth = {axis: min(window // 2, size) for axis, size in enumerate(shape)}
    blocks = [da.overlap.overlap(array, depth, boundary="none") for array in arrays]
    mapped = da.map_blocks(
        partial(run_serially, _map_block, pairing, window, codes, record),
        da.asarray(extremes),
        *blocks,
        drop_axis=axes,
        chunks=blocks[0].chunks[:axes],
        meta=np.empty((0,) * axes, record),
    )
    return da.overlap.trim_internal(mapped, depth, boundary="none")


def lazy_range(pixels: Any, mask: Any) -> Any:
    """Return, lazily, the least and greatest grey value of a Dask array with channels last."""
    import dask.array as da

    shape = (1,) * (pixels.ndim - 1) + (2,)
    task = partial(run_serially, _block_range)
    ranges = da.map_blocks(task, *aligned(pixels, mask), chunks=shape, meta=np.empty(shape))
    return da.stack([ranges[..., 0].min(), ranges[..., 1].max()]).rechunk(2)


def _block_range(pixels: Array, mask: Array | None = None) -> Array:
    rows = pixels.reshape(-1, *pixels.shape[-2:])
    batch = as_image(rows, mask=None if mask is None else mask.reshape(rows.shape[:-1]))
    return np.array(_core.value_range(batch), ndmin=pixels.ndim)


def _map_block(
    pairing: Pairing,
    window: int,
    codes: bytes,
    record: np.dtype[Any],
    extremes: Array,
    pixels: Array,
    mask: Array | None = None,
) -> Array:
    if pairing.value_range == "image":
        pairing = pairing._replace(value_range=usable_range(*extremes.tolist()))
    return _map(pairing, window, codes, record, pixels, None if mask is None else mask[..., 0])
