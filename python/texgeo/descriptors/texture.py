"""Images to vectors for search and clustering, under a metric that needs no labels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from texgeo import _core
from texgeo.descriptors.augmentation import CROPS, ZOOMS, Copy
from texgeo.descriptors.checks import check_pixels, common_bands, count_spectral_bands, has_colour
from texgeo.descriptors.recipes import DEFAULT_RECIPE, Recipe, columns_of, describe, read_images
from texgeo.images.batches import Array, Batch, Images
from texgeo.images.streams import chunks, joined
from texgeo.images.transformer import ImageTransformer
from texgeo.learning import metric
from texgeo.learning.algebra import blocks
from texgeo.runtime.state import Axes

_COLUMNS = 1024
_SHRINKAGE = 0.3
_ZOOMED_WEIGHT = 0.03
_MOST_IMAGES = 2048


class TextureDescriptor(ImageTransformer):
    """Turns images into vectors whose Euclidean distance is the unlikeness of their textures.

    The vectors start as those of `TextureClassifier`, so gain and offset do not change them. They
    are whitened by the covariance of the differences between two crops of each training image,
    which discounts what varies within one texture, and are scaled to length 1.

    `fit` takes a sequence or an iterator of images of any sizes from 8×8, each ``(h, w)`` or
    ``(h, w, bands)``, and needs no labels. Of more than 2048, it uses 1024 to 2048 that are evenly
    spaced. `transform` returns ``(n, columns)`` in float32, with at most 1024 columns. An image
    without colour counts as having the training images' mean colour.

    Attributes
    ----------
    recipe_ : Recipe
        The parts and the clean-up.
    spectral_bands_ : int or None
        The number of bands of the training images: 0 for RGB, and None if all were grey.
    columns_ : ndarray of shape (columns,)
        The columns of the recipe that vary most between images, relative to within one.
    centre_ : ndarray of shape (columns,)
    whitening_ : ndarray of shape (columns, columns)

    Examples
    --------
    >>> from sklearn.neighbors import NearestNeighbors
    >>> noise = np.random.default_rng(0).normal(size=(6, 48, 48))
    >>> images = [x + np.roll(x, 1, axis=i % 2) for i, x in enumerate(noise)]
    >>> vectors = texgeo.TextureDescriptor().fit_transform(images)
    >>> nearest = NearestNeighbors(n_neighbors=3).fit(vectors).kneighbors(vectors[:1])[1]
    >>> sorted(nearest[0].tolist())
    [0, 2, 4]
    """

    recipe_: Recipe
    spectral_bands_: int | None
    columns_: Annotated[Array, Axes("columns", kinds="i")]
    centre_: Annotated[Array, Axes("columns", kinds="f")]
    whitening_: Annotated[Array, Axes("columns", "columns", kinds="f")]

    def fit(self, X: Images, y: Any = None, mask: Any = None) -> Self:
        """Learn the metric from the images ``X``, at the pixels where ``mask`` is true."""
        views, bands = _describe_sample(read_images(X, mask))
        whole, first_crop, second_crop, *zoomed = views.swapaxes(0, 1)
        present = np.maximum((~np.isnan(whole)).sum(axis=0), 1)
        centre = (np.nansum(whole, axis=0, dtype=float) / present).astype(np.float32)
        steps = np.vstack(
            [first_crop - second_crop, *(_ZOOMED_WEIGHT**0.5 * (copy - whole) for copy in zoomed)]
        )
        steps = np.nan_to_num(steps, copy=False)

        every_column = metric.Steps(len(steps), lambda part: steps[part])
        within = metric.mean_scatter(every_column, diagonal=True) * len(whole) / present
        total = np.nansum((whole - centre) ** 2, axis=0, dtype=float) / present
        varies = within + total > 1e-9
        within += metric.variance_floors(within, columns_of(DEFAULT_RECIPE).parts)
        best = np.argsort(-np.where(varies, total / within, -1), kind="stable")
        columns = np.sort(best[: np.clip(varies.sum(), 1, _COLUMNS)])

        scatter = metric.mean_scatter(metric.Steps(len(steps), lambda part: steps[part, columns]))
        self.whitening_ = metric.whitening(scatter, _SHRINKAGE, within[columns])
        self.recipe_, self.columns_, self.centre_ = DEFAULT_RECIPE, columns, centre[columns]
        self.spectral_bands_ = bands
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns, as in ``texture_7``. Whitening mixes the parts."""
        check_is_fitted(self)
        return np.array([f"texture_{k}" for k in range(len(self.columns_))], object)

    def _learns(self) -> bool:
        return True

    def _transform(self, batch: Batch) -> Array:
        images = list(read_images(batch, None))
        result = np.empty((len(images), len(self.columns_)), np.float32)
        for part in blocks(len(images)):
            places = np.arange(part.start, part.stop)
            views, _ = _describe(images[part], places, self.recipe_, (), self.spectral_bands_)
            vectors = views[:, 0].take(self.columns_, axis=1)
            whitened = _core.multiply(np.nan_to_num(vectors - self.centre_), self.whitening_)
            lengths = np.linalg.norm(whitened, axis=1, keepdims=True)
            result[part] = whitened / np.maximum(lengths, 1e-20)
        return result


def _describe(
    images: Sequence[Batch],
    places: Array,
    recipe: Recipe,
    copies: Sequence[Copy],
    bands: int | None,
) -> tuple[Array, int | None]:
    """Return the vectors, and the ``bands`` that all images with colour so far have had."""
    views = describe(joined(images), recipe, copies)
    check_pixels(views[:, 0], recipe, places)
    if (coloured := has_colour(views[:, 0], recipe)).any():
        bands = common_bands(count_spectral_bands(images), coloured, places, bands)
    return views, bands


def _describe_sample(images: Iterable[Batch]) -> tuple[Array, int | None]:
    """Describe evenly spaced images with their copies, without knowing how many there are."""
    kept: dict[int, Array] = {}
    spacing, bands = 1, None

    def wanted() -> Iterator[tuple[int, Batch]]:
        return ((index, image) for index, image in enumerate(images) if index % spacing == 0)

    for chunk in chunks(wanted(), lambda item: item[1].stacks[0]):
        places, batches = zip(*chunk, strict=True)
        views, bands = _describe(batches, np.array(places), DEFAULT_RECIPE, CROPS + ZOOMS, bands)
        kept |= {place: own.copy() for place, own in zip(places, views, strict=True)}
        while len(kept) > _MOST_IMAGES:
            spacing *= 2
            kept = {index: own for index, own in kept.items() if index % spacing == 0}
    if not kept:
        raise ValueError("X holds no image; give at least one")
    return np.array(list(kept.values())), bands
