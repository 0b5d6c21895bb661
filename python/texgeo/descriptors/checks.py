"""Refuses the described images that cannot be compared with the others."""

from collections.abc import Iterable

import numpy as np

from texgeo.descriptors.recipes import Recipe, columns_of
from texgeo.images.batches import Array, Batch
from texgeo.images.errors import ImageError


def count_spectral_bands(images: Iterable[Batch]) -> Array:
    """Return each image's number of bands if it is spectral, and 0 if it is grey or RGB."""
    return np.array([image.band_count if image.roles == "spectral" else 0 for image in images], int)


def has_colour(vectors: Array, recipe: Recipe) -> Array:
    """Tell for each vector whether its image had colour."""
    return columns_of(recipe).is_colour[-1] & ~np.isnan(vectors[:, -1])


def check_pixels(vectors: Array, recipe: Recipe, places: Array) -> None:
    """Refuse an image without a valid pixel, by its place. Its share of removed pixels is NaN."""
    if "removed" in recipe.parts:
        column = np.argmax(columns_of(recipe).parts == recipe.parts.index("removed"))
        for place in places[np.isnan(vectors[:, column])][:1]:
            raise ImageError(int(place), "has no valid pixel: all are masked, NaN or transparent")


def common_bands(bands: Array, coloured: Array, places: Array, learned: int | None = None) -> int:
    """Return the spectral bands of the images with colour: ``learned``, or else the first one's."""
    expected = int(bands[coloured][:1].sum()) if learned is None else learned
    for index in np.flatnonzero(coloured & (bands != expected))[:1]:
        other = "an earlier one has" if learned is None else "the model learned from"
        raise ImageError(
            int(places[index]),
            f"has {_name(bands[index])} on its channel axis, and {other} {_name(expected)}; give "
            "all images the same bands, chosen and declared in the same way",
        )
    return expected


def _name(bands: int) -> str:
    return f"{bands} spectral bands" if bands else "RGB or grey values"
