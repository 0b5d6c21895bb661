"""The papers' ways of making samples from a photograph."""

import numpy as np

from texgeo.images.bands import band_roles, known_roles, with_roles
from texgeo.images.batches import Array


def cut_tiles(image: Array, size: int) -> dict[tuple[int, int], Array]:
    """Return the whole ``size`` × ``size`` tiles of ``image``, by their top row and left column.

    The tiles are views. What remains at the bottom and the right is dropped.
    """
    height, width = image.shape[:2]
    check_tile(image.shape, size)
    if image.ndim == 3 and known_roles(image) is None:  # a tile must not decide for itself
        image = with_roles(image, band_roles(image))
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
    """Return ``image`` as a sensor would record it under ``gain`` (at most 1) times the light."""
    if not 0 <= gain <= 1:
        raise ValueError(f"gain must be from 0 to 1, not {gain}")
    if gain == 1:
        return image
    dimmed = image * gain
    return (dimmed if image.dtype.kind == "f" else np.rint(dimmed)).astype(image.dtype)
