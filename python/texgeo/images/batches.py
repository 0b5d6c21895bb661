"""Turns whatever users hold as images into a batch that the core reads without copying."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texgeo.images.axes import has_channels_first, refuse_one_image
from texgeo.images.bands import (
    Roles,
    declared_roles,
    ends_in_alpha,
    known_roles,
    undeclared_roles,
    with_roles,
)
from texgeo.images.errors import ImageError
from texgeo.images.named_axes import band_dim, bands_last, is_data_array, mask_like, one_image

Window: TypeAlias = tuple[slice, ...]
Array: TypeAlias = NDArray[Any]
Images: TypeAlias = "ArrayLike | Iterable[Any] | Batch"

_NATIVE_TYPES = frozenset(np.dtype(code) for code in "BbHhIiLlQqfd")
_CODED_MODES = frozenset({"P", "PA", "CMYK", "YCbCr", "HSV", "LAB", "RGBX", "RGBa"})
_PILLOW_ROLES: dict[str, Roles] = {"LA": "grey-alpha", "RGBA": "rgba"}


@dataclass(slots=True)
class Batch:
    """Images or volumes, in stacks of one shape and type."""

    stacks: list[Array]
    """Each ``(n, h, w, channels)``, or ``(n, d, h, w, channels)`` for volumes.

    A stack declares the roles of its channels, as `declare_bands` does, and so do its slices.
    """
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

    @property
    def shape(self) -> tuple[int, ...]:
        """The first image's ``(h, w)``, or the first volume's ``(d, h, w)``."""
        return self.stacks[0].shape[1:-1]

    @property
    def roles(self) -> Roles:
        """What the first image's channels are."""
        stack = self.stacks[0]
        return known_roles(stack) or undeclared_roles(stack.shape[-1], alpha=True)

    @property
    def is_rgb(self) -> bool:
        return self.roles in ("rgb", "rgba")

    @property
    def has_alpha(self) -> bool:
        return self.roles in ("grey-alpha", "rgba")

    @property
    def band_count(self) -> int:
        """How many of the first image's channels hold data: all but alpha."""
        return int(self.stacks[0].shape[-1]) - self.has_alpha

    def crop(self, window: Window) -> "Batch":
        """Return a view of the same ``window`` of each image."""
        stacks = [stack[:, *window] for stack in self.stacks]
        pixels: Any = (..., *window)
        masks = [None if mask is None else mask[pixels] for mask in self.masks]
        return Batch(stacks, masks, self.volumes, self.single)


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


def as_image(
    image: Any, *, mask: ArrayLike | None = None, volume: bool = False, by_count: bool = False
) -> Batch:
    """Return a batch of one ``(h, w)`` or ``(h, w, channels)`` image, or of one volume.

    ``by_count`` is how models of format 1 read channels: the last of 2 or 4 undeclared ones is
    alpha whatever it holds, and 3 are always RGB.
    """
    if mask is None and not volume and _is_plain_grey(image):
        return Batch([image[None, ..., None]], [None], False, True)
    if isinstance(image, Batch):
        return image
    batch = Batch([], [], volume, single=True)
    if type(image) is not np.ndarray and is_data_array(image):
        image, mask = one_image(image, mask, volume)
    pixels, valid = _split(image, "image")
    if volume:
        refuse_one_image(
            pixels, "a volume", "convert it to grey, or pass a thin one as x[..., None]"
        )
    _append(batch, pixels[None], valid, mask, 0, by_count)
    return batch


def as_batch(
    images: Images,
    *,
    mask: Any = None,
    volumes: bool = False,
    by_count: bool = False,
    bands: int = 1,
) -> Batch:
    """Return a batch from one image, an array of images or a sequence of images of any sizes.

    ``mask`` is true at the pixels to use: one mask for all images, or one for each.
    ``by_count`` is as in `as_image`. A model gives the number of ``bands`` that it learned
    from, so that one such image is not taken for a batch of narrow grey ones.
    """
    axes = 3 if volumes else 2
    if type(images) is np.ndarray and not images.dtype.hasobject:
        array = images
    elif isinstance(images, Batch):
        return images
    elif is_data_array(images):
        array = np.asanyarray(_computed(bands_last(images, volumes)))
        mask = mask_like(mask, images, volumes)
        if array.ndim == axes + 1 and band_dim(images) is not None:
            return as_image(array, mask=mask, volume=volumes, by_count=by_count)
    elif not _is_array(images):
        items = list(images)  # type: ignore[arg-type]
        if not items or _holds_images(items, axes):
            return _from_sequence(items, mask, axes, by_count)
        masked = any(isinstance(item, np.ma.MaskedArray) for item in items)
        array = np.ma.stack(items) if masked else np.asarray(items)
    elif _is_pillow(images) or isinstance(images, str | bytes | PathLike):
        return as_image(images, mask=mask, volume=volumes)
    else:
        array = np.asanyarray(_computed(images))
        if array.dtype == object and array.ndim == 1:
            return _from_sequence(list(array), mask, axes, by_count)
    if array.ndim <= axes:
        return as_image(array, mask=mask, volume=volumes)
    pixels, valid = _split(array, "images")
    if pixels.ndim == axes + 1:
        cure = "pass [image], or list(images) for narrow images"
        refuse_one_image(pixels, "a batch", cure, bands)
    batch = Batch([], [], volumes)
    _append(batch, pixels, valid, mask, "images", by_count)
    return batch


def band_roles(image: Any) -> Roles:
    """Return how the channels of one image are read.

    Parameters
    ----------
    image : (h, w) or (h, w, channels) array, Pillow image or DataArray

    Returns
    -------
    {"grey", "grey-alpha", "rgb", "rgba", "spectral"}
        What `declare_bands` or `read_image` declared, or else the default that `declare_bands`
        describes.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> texgeo.band_roles(np.full((8, 8, 4), 255, np.uint8))
    'rgba'
    >>> texgeo.band_roles(np.full((8, 8, 4), 90, np.uint8))
    'spectral'
    """
    pixels = image if isinstance(image, np.ndarray) else as_image(image).stacks[0][0]
    if pixels.ndim < 3:
        return "grey"
    return known_roles(pixels) or undeclared_roles(pixels.shape[-1], bool(ends_in_alpha(pixels)))


def _computed(array: Any) -> Any:
    """Compute a Dask array. Converting it would drop its mask and its roles."""
    if not hasattr(array, "dask"):
        return array
    roles = declared_roles(array)
    return array.compute() if roles is None else with_roles(array.compute(), roles)


def _is_plain_grey(image: Any) -> bool:
    """Such an array leaves nothing to settle, which could take longer than describing it."""
    return (
        type(image) is np.ndarray
        and image.ndim == 2
        and image.dtype in _NATIVE_TYPES
        and image.flags.aligned
    )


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


def _from_sequence(items: list[Any], mask: Any, axes: int, by_count: bool) -> Batch:
    if mask is None and axes == 2 and all(map(_is_plain_grey, items)):
        return Batch([item[None, ..., None] for item in items], [None] * len(items))
    shared = mask is None or (len(mask) > 0 and mask[0] is not None and np.ndim(mask[0]) < axes)
    masks = [mask] * len(items) if shared else mask
    if len(masks) != len(items):
        raise ValueError(f"mask holds {len(masks)} masks for {len(items)} images; give one each")
    batch = Batch([], [], axes == 3)
    for i, (item, own_mask) in enumerate(zip(items, masks, strict=True)):
        if type(item) is not np.ndarray and is_data_array(item):
            item, own_mask = one_image(item, own_mask, axes == 3)
        pixels, valid = _split(item, f"image {i}")
        _append(batch, pixels[None], valid, own_mask, i, by_count)
    return batch


def _split(image: Any, name: str) -> tuple[Array, Array | None]:
    """Return the pixels, with any roles that they declare, and where a masked array is valid."""
    if type(image) is np.ndarray:
        return as_numbers(image, name), None
    if isinstance(image, str | bytes | PathLike):
        raise TypeError(f"{name} is a path; read the file first, with texgeo.read_image")
    if _is_pillow(image):
        if image.mode in _CODED_MODES or "transparency" in image.info:
            image = image.convert("RGBA")
        roles = _PILLOW_ROLES.get(image.mode)
    else:
        image = _computed(image)
        roles = declared_roles(image)
    pixels = as_numbers(image, name)
    masked = isinstance(image, np.ma.MaskedArray) and np.ma.is_masked(image)
    valid = ~np.asarray(image.mask) if masked else None
    return pixels if roles is None else with_roles(pixels, roles), valid


def _append(
    batch: Batch,
    pixels: Array,
    valid: Array | None,
    mask: Any,
    name: str | int,
    by_count: bool,
) -> None:
    """Add ``pixels``, whose first axis counts images, with a channel axis, roles and one mask.

    ``name`` is that of the argument, or the index of its only image.
    """
    axes = 3 if batch.volumes else 2
    if pixels.ndim == axes + 1:
        pixels = np.asarray(pixels)[..., None]
    elif pixels.ndim != axes + 2:
        expected = "d, h, w" if axes == 3 else "h, w"
        raise _refusal(
            name,
            f"has shape {pixels.shape[1:]} where ({expected}) or ({expected}, channels) "
            "is expected",
        )
    elif pixels.shape[-1] > 4 and has_channels_first(pixels):
        raise _refusal(
            name,
            f"has shape {pixels.shape[1:]}, which looks like channels first; move the channel "
            f"axis last with np.moveaxis(x, {-1 - axes}, -1), or if it is last already, say so "
            'with texgeo.declare_bands(x, "spectral")',
        )
    if valid is not None:
        valid = valid.reshape(pixels.shape)
        valid = valid[..., 0] if pixels.shape[-1] == 1 else np.asarray(valid.all(axis=-1))
    if mask is not None:
        mask = np.asarray(np.ma.filled(_computed(mask), False), bool)
        if mask.shape not in (pixels.shape[1:-1], pixels.shape[:-1]):
            whose = name if isinstance(name, str) else f"image {name}"
            raise ValueError(
                f"mask has shape {mask.shape}, but {whose} needs {pixels.shape[1:-1]}; "
                "give one value a pixel"
            )
        valid = mask if valid is None else valid & mask
    if by_count and pixels.shape[-1] == 3:
        pixels = np.asarray(pixels)
    if pixels.shape[-1] not in (2, 4) or declared_roles(pixels) or not len(pixels):
        batch.stacks.append(pixels)
        batch.masks.append(valid)
        return
    # Each image decides for itself, so that its result does not depend on the batch.
    start = 0
    for alpha, run in groupby(by_count or bool(ends_in_alpha(image)) for image in pixels):
        part = slice(start, start := start + len(list(run)))
        batch.stacks.append(with_roles(pixels[part], undeclared_roles(pixels.shape[-1], alpha)))
        batch.masks.append(valid if valid is None or valid.ndim == axes else valid[part])


def _refusal(name: str | int, reason: str) -> ValueError:
    return ValueError(f"{name} {reason}") if isinstance(name, str) else ImageError(name, reason)
