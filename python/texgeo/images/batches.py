"""Turns whatever users hold as images into a batch that the core reads without copying."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Images: TypeAlias = "ArrayLike | Iterable[Any] | Batch"

_NATIVE_TYPES = frozenset(np.dtype(code) for code in "BbHhIiLlQqfd")
_CODED_MODES = frozenset({"P", "PA", "CMYK", "YCbCr", "HSV", "LAB", "RGBX", "RGBa"})


@dataclass(slots=True)
class Batch:
    """Images or volumes, in stacks of one shape and type."""

    stacks: list[Array]
    """Each ``(n, h, w, channels)``, or ``(n, d, h, w, channels)`` for volumes."""
    masks: list[Array | None]
    """For each stack, the pixels to use: one mask for all of its images, or one for each."""
    volumes: bool = False
    single: bool = False
    """The user gave one image and no batch axis."""

    def __len__(self) -> int:
        return sum(map(len, self.stacks))

    def unwrap(self, result: Array) -> Array:
        """Drop the batch axis of ``result`` if the user gave none."""
        return result[0] if self.single else result


def as_numbers(values: Any, name: str) -> Array:
    """Return ``values`` as real numbers of a type that the core reads, copying only if needed."""
    array = np.asarray(values)
    if array.dtype in _NATIVE_TYPES and array.flags.aligned:
        return array
    if array.dtype.kind == "b":
        return (array.view(np.uint8) != 0).view(np.uint8)  # Pillow's true is the byte 255
    if array.dtype.kind in "iu":
        return array.astype(array.dtype.newbyteorder("="))
    if array.dtype.kind == "f":
        return array.astype(np.float32 if array.itemsize <= 4 else np.float64)
    raise TypeError(f"{name} has type {array.dtype}; convert it to bool, integers or floats")


def as_image(image: Any, *, mask: ArrayLike | None = None, volume: bool = False) -> Batch:
    """Return a batch of one ``(h, w)`` or ``(h, w, channels)`` image, or of one volume."""
    pixels, valid = _split(image, "image")
    axes = 3 if volume else 2
    if volume:
        _refuse_colour_image(pixels, "a volume", "convert it to grey, or give 2-D offsets")
    stack, valid = _stack(pixels[None], valid, mask, axes, "image")
    return Batch([stack], [valid], volume, single=True)


def as_batch(images: Images, *, mask: Any = None, volumes: bool = False) -> Batch:
    """Return a batch from one image, an array of images or a sequence of images of any sizes.

    ``mask`` is true at the pixels to use: one mask for all images, or one for each.
    """
    if isinstance(images, Batch):
        return images
    axes = 3 if volumes else 2
    if type(images) is np.ndarray and images.dtype != object:
        array = images
    elif not _is_array(images):
        items = list(images)  # type: ignore[arg-type]
        if not items or _holds_images(items, axes):
            return _from_sequence(items, mask, axes)
        masked = any(isinstance(item, np.ma.MaskedArray) for item in items)
        array = np.ma.stack(items) if masked else np.asarray(items)
    elif _is_pillow(images) or isinstance(images, str | bytes | PathLike):
        return as_image(images, mask=mask, volume=volumes)
    else:
        array = np.asanyarray(images)
        if array.dtype == object and array.ndim == 1:
            return _from_sequence(list(array), mask, axes)
    if array.ndim <= axes:
        return as_image(array, mask=mask, volume=volumes)
    pixels, valid = _split(array, "images")
    if pixels.ndim == axes + 1:
        _refuse_colour_image(pixels, "a batch", "pass [image], or list(images) for narrow images")
    stack, valid = _stack(pixels, valid, mask, axes, "images")
    return Batch([stack], [valid], volumes)


def _is_pillow(value: Any) -> bool:
    return hasattr(value, "getbands")


def _is_array(value: Any) -> bool:
    return (
        hasattr(value, "__array__")
        or _is_pillow(value)
        or isinstance(value, str | bytes | PathLike)
        or not isinstance(value, Iterable)
    )


def _holds_images(items: list[Any], axes: int) -> bool:
    """Tell a sequence of images from nested lists that spell out one array."""
    if isinstance(items[0], str | PathLike):
        return True
    if np.ndim(items[0]) < axes:
        return False
    return _is_array(items[0]) or any(np.shape(item) != np.shape(items[0]) for item in items)


def _from_sequence(items: list[Any], mask: Any, axes: int) -> Batch:
    shared = mask is None or (len(mask) > 0 and mask[0] is not None and np.ndim(mask[0]) < axes)
    masks = [mask] * len(items) if shared else mask
    if len(masks) != len(items):
        raise ValueError(f"mask holds {len(masks)} masks for {len(items)} images; give one each")
    batch = Batch([], [], axes == 3)
    for i, (item, own_mask) in enumerate(zip(items, masks, strict=True)):
        name = f"image {i}"
        pixels, valid = _split(item, name)
        stack, valid = _stack(pixels[None], valid, own_mask, axes, name)
        batch.stacks.append(stack)
        batch.masks.append(valid)
    return batch


def _split(image: Any, name: str) -> tuple[Array, Array | None]:
    """Return the pixels and, for a masked array, where they are valid."""
    if type(image) is np.ndarray:
        return as_numbers(image, name), None
    if isinstance(image, str | bytes | PathLike):
        raise TypeError(f"{name} is a path; read the file first, with texgeo.read_image")
    if _is_pillow(image) and (image.mode in _CODED_MODES or "transparency" in image.info):
        image = image.convert("RGBA")
    masked = isinstance(image, np.ma.MaskedArray) and np.ma.is_masked(image)
    return as_numbers(image, name), ~image.mask if masked else None


def _stack(
    pixels: Array, valid: Array | None, mask: Any, axes: int, name: str
) -> tuple[Array, Array | None]:
    """Give ``pixels``, whose first axis counts images, a channel axis and one combined mask."""
    if pixels.ndim == axes + 1:
        pixels = pixels[..., None]
    elif pixels.ndim != axes + 2:
        expected = "d, h, w" if axes == 3 else "h, w"
        raise ValueError(
            f"{name} has shape {pixels.shape[1:]} where ({expected}) or ({expected}, channels) "
            "is expected"
        )
    if valid is not None:
        valid = np.asarray(valid.reshape(pixels.shape).all(axis=-1))
    if mask is not None:
        mask = np.ma.filled(mask, False).astype(bool, copy=False)
        if mask.shape not in (pixels.shape[1:-1], pixels.shape[:-1]):
            raise ValueError(
                f"mask has shape {mask.shape}, but {name} needs {pixels.shape[1:-1]}; "
                "give one value a pixel"
            )
        valid = mask if valid is None else valid & mask
    return pixels, valid


def _refuse_colour_image(pixels: Array, expected: str, cure: str) -> None:
    if pixels.ndim == 3 and 0 < pixels.shape[2] <= 4 < pixels.shape[1]:
        raise ValueError(
            f"an array of shape {pixels.shape} looks like one colour image, but {expected} is "
            f"expected; {cure}"
        )
