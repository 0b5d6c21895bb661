"""Transformed copies of a training image, from which invariances are learned."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from texgeo import _core
from texgeo.descriptors.recipes import LEAST_SIDE
from texgeo.images.batches import Array, Batch
from texgeo.runtime.arguments import choice

INVARIANCES = ("rotation", "scale", "mirror")
_ZOOM = 2**0.5
_ANGLES = 16


class Warp(NamedTuple):
    """A mirroring, then a turn in degrees, then a zoom; or a crop."""

    mirrored: bool = False
    angle: float = 0
    zoom: float = 1
    corner: int = 0
    """1 keeps the first 5/8 of each side, and −1 the last."""


def plan_copies(invariances: Iterable[str] | str | None) -> list[Warp]:
    """Return the copies to make of each image, after the image itself."""
    given = [invariances] if isinstance(invariances, str | int | float) else invariances or ()
    names = {choice("an invariance", name, INVARIANCES) for name in given}
    # Crops show how one texture varies from place to place, even with one image a class.
    warps = [Warp(), Warp(corner=1), Warp(corner=-1)]
    zooms = (1 / _ZOOM, _ZOOM) if "scale" in names else ()
    warps += [Warp(zoom=zoom) for zoom in zooms]
    mirror = "mirror" in names
    if "rotation" in names:
        # All combinations would be 96. Most textures look much the same after half a turn, so the
        # second half carries the mirroring, and the angles between carry the zooms.
        step = 360 / _ANGLES
        warps += [Warp(mirror and 2 * k >= _ANGLES, k * step) for k in range(1, _ANGLES)]
        warps += [Warp(True)] if mirror else []
        if zooms:
            warps += [
                Warp(mirror and k % 4 > 1, (k + 0.5) * step, zooms[(k + 2 * k // _ANGLES) % 2])
                for k in range(_ANGLES)
            ]
    elif mirror:
        warps += [Warp(True), Warp(True, 180), Warp(False, 180)]
        warps += [Warp(True, angle, zoom) for angle in (0, 180) for zoom in zooms]
    return warps


def make_copies(image: Batch, warps: Iterable[Warp]) -> Iterator[Array]:
    """Yield grey copies of one image, with NaN for the pixels that are left out or unknown."""
    values, valid = _core.standard_pixels(image)
    for warp in warps:
        copy = _apply(warp, values, Image.Resampling.BICUBIC)
        if warp.angle % 90 or not valid.all():
            copy = np.where(_apply(warp, valid, Image.Resampling.NEAREST), copy, np.nan)
        # A crop may miss all of the texture.
        yield (
            copy
            if np.fmax.reduce(copy, None) > np.fmin.reduce(copy, None)
            else np.where(valid, values, np.nan)
        )


def _apply(warp: Warp, pixels: Array, resampling: Image.Resampling) -> Array:
    if warp.corner:
        sides = [max(side * 5 // 8, LEAST_SIDE) for side in pixels.shape]
        return pixels[
            tuple(slice(side) if warp.corner > 0 else slice(-side, None) for side in sides)
        ]
    quarters = round(warp.angle / 90)
    pixels = np.rot90(pixels[:, ::-1] if warp.mirrored else pixels, quarters)
    picture = Image.fromarray(np.ascontiguousarray(pixels))
    if rest := warp.angle - 90 * quarters:
        picture = picture.rotate(rest, resampling)
    if warp.zoom != 1:
        size = [max(round(side * warp.zoom), LEAST_SIDE) for side in picture.size]
        picture = picture.resize(size, resampling)
    return np.asarray(picture)
