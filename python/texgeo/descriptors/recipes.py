"""Recipes, which name the parts of an image's vector. The core evaluates them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from texgeo import _core
from texgeo.descriptors.augmentation import Copy
from texgeo.images.batches import Array, Batch
from texgeo.images.errors import ImageError
from texgeo.images.streams import one_by_one


class Recipe(NamedTuple):
    """What decides an image's vector. ``texgeo/recipes.hpp`` defines the fields."""

    parts: tuple[str, ...]
    clean_up: tuple[str, ...]
    tile: int


class Columns(NamedTuple):
    """One value for each column of a recipe's vectors."""

    parts: Array
    """The place of its part in the recipe."""
    is_colour: Array
    """Whether it is NaN for an image without colour."""


LEAST_SIDE = _core.LEAST_DESCRIPTOR_SIDE
DEFAULT_RECIPE = Recipe(**_core.default_recipe())


@cache
def columns_of(recipe: Recipe) -> Columns:
    sizes, is_colour = zip(*map(_core.part_layout, recipe.parts), strict=True)
    return Columns(np.repeat(np.arange(len(sizes)), sizes), np.repeat(is_colour, sizes))


@cache
def without_colour(recipe: Recipe) -> Recipe:
    """Return the recipe of the first columns. Parts that need colour always come last."""
    return recipe._replace(parts=tuple(p for p in recipe.parts if not _core.part_layout(p)[1]))


def describe(batch: Batch, recipe: Recipe, copies: Sequence[Copy] = ()) -> Array:
    """Return ``(images, 1 + copies, columns)`` values: each image's, and then its copies'."""
    return _core.describe(batch, recipe, copies)


def read_images(X: Any, mask: Any, by_count: bool = False, bands: int = 0) -> Iterator[Batch]:
    """Yield each image as a batch of its own, and refuse one that is too small by its place."""
    for index, image in enumerate(one_by_one(X, mask, by_count=by_count, bands=bands or 1)):
        rows, cols = image.shape
        if min(rows, cols) < LEAST_SIDE:
            raise ImageError(
                index, f"is {rows}×{cols}; the least size is {LEAST_SIDE}×{LEAST_SIDE}"
            )
        yield image
