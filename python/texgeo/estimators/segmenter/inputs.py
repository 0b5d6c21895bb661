"""Tells one image from a list or a stack of them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from texgeo.images.bands import declared_roles
from texgeo.images.lazy import is_lazy
from texgeo.images.named_axes import band_dim, is_data_array, mask_like, spatial_dims
from texgeo.images.tiles import Source

_NARROWEST_SLICE = 32


class Training(NamedTuple):
    source: Source
    strokes: Any
    """Anything of the source's shape that is sliced by rows and columns."""


class Slices(NamedTuple):
    pairs: list[tuple[Any, Any]]
    """Each image, and its mask."""
    stack: Callable[[list[Any]], Any] | None
    """Puts the results of a stack's slices together. A list has none."""


def training_images(image: Any, strokes: Any, mask: Any) -> list[Training]:
    """Pair each image with its strokes, whose form tells whether there are several."""
    if _is_list(strokes) or (_is_list(image) and np.ndim(strokes) == 3):
        images = image
    elif len(shape := np.shape(strokes)) == 3 and shape[2] > 4 and _is_array(image):
        stack = as_slices(image, None, bands=0)
        images = [pixels for pixels, _ in stack.pairs] if stack else [image]
        strokes = list(strokes) if stack else [strokes]
    else:
        images, strokes, mask = [image], [strokes], [mask]
    if len(images) != len(strokes):
        raise ValueError(f"there are {len(strokes)} stroke images; give as many images")
    pairs = []
    for (pixels, valid), marks in zip(_with_masks(images, mask), strokes, strict=True):
        source, marks = Source(pixels, valid), mask_like(marks, pixels)
        marks = marks if hasattr(marks, "shape") else np.asarray(marks)
        if tuple(marks.shape) != source.shape:
            raise ValueError(
                f"strokes has shape {marks.shape}, but the image needs {source.shape}; "
                "give one value a pixel"
            )
        pairs.append(Training(source, marks))
    return pairs


def as_slices(image: Any, mask: Any, bands: int) -> Slices | None:
    """Return the images in a list or a stack for a model of ``bands``, or None for one image."""
    if isinstance(image, Iterator) or _is_list(image):
        return Slices(_with_masks(list(image), mask), None)
    if is_data_array(image):
        return _labelled_slices(image, mask, bands)
    if not (_is_array(image) and _is_stack(image, bands)):
        return None
    if not len(image):
        raise ValueError(f"the stack of shape {image.shape} is empty; give one slice or more")
    arrays = sys.modules["dask.array"] if is_lazy(image) else np
    return Slices(_with_masks(image, mask), arrays.stack)


def _labelled_slices(image: Any, mask: Any, bands: int) -> Slices | None:
    dims = [dim for dim in image.dims if dim not in (*spatial_dims(image, False), band_dim(image))]
    has_names = band_dim(image) is not None or {"y", "x"} <= {str(d).lower() for d in image.dims}
    if not dims or not (has_names or _is_stack(image.data, bands)):
        return None
    dim, xarray = dims[0], sys.modules["xarray"]
    images = list(image.transpose(dim, ...))
    mask = mask.transpose(dim, ...) if is_data_array(mask) and dim in mask.dims else mask
    return Slices(_with_masks(images, mask), lambda parts: xarray.concat(parts, dim))


def _is_stack(image: Any, bands: int) -> bool:
    """Three axes are grey slices, unless the model has bands or the last looks like channels."""
    if image.ndim != 3:
        return bool(image.ndim == 4)
    is_wide = image.shape[2] >= _NARROWEST_SLICE or image.shape[2] >= max(image.shape[1], 5)
    return bands == 0 and is_wide and declared_roles(image) is None


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_lazy(value) or is_data_array(value)


def _is_list(value: Any) -> bool:
    """Tell a list of images from nested lists that spell out one."""
    if not isinstance(value, list | tuple) or (value and isinstance(value[0], list | tuple)):
        return False
    return (
        not value or len(value[0].shape if hasattr(value[0], "shape") else np.shape(value[0])) > 1
    )


def _with_masks(images: Sequence[Any], mask: Any) -> list[tuple[Any, Any]]:
    """Return each image with its mask, given one for all or one for each."""
    is_list = isinstance(mask, list | tuple) and any(m is None or np.ndim(m) > 1 for m in mask)
    if not is_list and np.ndim(mask) < 3:
        return [(image, mask) for image in images]
    if len(mask) != len(images):
        raise ValueError(f"mask holds {len(mask)} masks for {len(images)} images; give one each")
    return list(zip(images, mask, strict=True))
