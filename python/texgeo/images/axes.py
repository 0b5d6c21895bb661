"""Notices arrays whose axes are probably not what the function takes them for."""

from typing import Any

from texgeo.images.bands import declared_roles


def has_bands(image: Any) -> bool:
    """Tell whether an array of three axes declares that it is one image with channels."""
    return declared_roles(image) is not None and image.shape[2] < max(image.shape[:2])


def has_channels_first(stack: Any) -> bool:
    """Tell whether undeclared images are more likely ``(channels, h, w)`` than thin spectra."""
    first, *_, width, last = stack.shape[1:]
    if not 0 < first < min(width, last) or declared_roles(stack):
        return False
    return bool(first <= 4 or width == last or (first <= 16 and min(width, last) >= 32))


def refuse_one_image(pixels: Any, expected: str, cure: str, bands: int = 0) -> None:
    """A batch gives the ``bands`` that it expects. A volume does not, and may be thinner."""
    if pixels.ndim != 3:
        return
    height, width, last = pixels.shape
    narrow = 0 < last <= 4 < width or (
        bands > 0 and 0 < last <= 16 and 4 * last <= min(height, width)
    )
    if narrow or last == bands > 4 or has_bands(pixels):
        raise ValueError(
            f"an array of shape {pixels.shape} looks like one colour image, whose last axis is "
            f"the channel axis, but {expected} is expected; {cure}"
        )
