"""The papers' ways of making samples from a photograph."""

from typing import Any

import numpy as np

from texgeo.images.bands import known_roles, with_roles
from texgeo.images.batches import Array, band_roles
from texgeo.images.named_axes import is_data_array, is_named, spatial_dims


def cut_tiles(image: Any, size: int) -> dict[tuple[int, int], Any]:
    """Return the whole ``size`` × ``size`` tiles of ``image``, by their top row and left column.

    Parameters
    ----------
    image : (h, w) or (h, w, channels) array, or DataArray
    size : int
        The side of a tile. What remains at the bottom and the right is dropped.

    Returns
    -------
    dict
        Views, which keep the image's mask and the roles of its channels.

    Examples
    --------
    >>> list(texgeo.cut_tiles(np.zeros((70, 130)), 64))
    [(0, 0), (0, 64)]
    """
    if is_data_array(image) and is_named(image):
        image = image.transpose(*spatial_dims(image, volume=False), ...)
    height, width = image.shape[:2]
    check_tile(image.shape, size)
    if isinstance(image, np.ndarray) and image.ndim == 3 and known_roles(image) is None:
        image = with_roles(image, band_roles(image))  # a tile must not decide for itself
    return {
        (row, column): image[row : row + size, column : column + size]
        for row in range(0, height - size + 1, size)
        for column in range(0, width - size + 1, size)
    }


def check_tile(shape: tuple[int, ...], size: int) -> None:
    if not 1 <= size <= min(shape[:2]):
        raise ValueError(
            f"an image of {shape[0]}×{shape[1]} has no tile of {size}; "
            f"choose a size from 1 to {min(shape[:2])}"
        )


def apply_gain(image: Array, gain: float) -> Array:
    """Return ``image`` as a sensor would record it under ``gain`` times the light.

    Parameters
    ----------
    image : (h, w) or (h, w, channels) array
    gain : float
        From 0 to 1.

    Returns
    -------
    array
        ``gain * image`` in the same type, rounded if that is an integer. Alpha stays as it is.

    Examples
    --------
    >>> texgeo.apply_gain(np.array([[10, 255]], np.uint8), 0.25).tolist()
    [[2, 64]]
    """
    if not 0 <= gain <= 1:
        raise ValueError(f"gain must be from 0 to 1, not {gain}")
    if gain == 1:
        return image
    dimmed = image * gain
    dimmed = (dimmed if image.dtype.kind == "f" else np.rint(dimmed)).astype(image.dtype)
    if image.ndim > 2 and band_roles(image) in ("grey-alpha", "rgba"):
        dimmed[..., -1] = image[..., -1]
    return dimmed
