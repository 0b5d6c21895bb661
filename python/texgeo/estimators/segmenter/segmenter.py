"""A label for every pixel, from a few strokes."""

from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from texgeo import _core
from texgeo.descriptors.cells import CELL, crop, describe_cells, read_window, sample_windows, tiles
from texgeo.descriptors.pixel_scale import (
    PixelScale,
    check_bands,
    is_same_type,
    match_scale,
    valid_values,
)
from texgeo.estimators.segmenter.strokes import read_strokes
from texgeo.images.batches import Array, as_image
from texgeo.images.lazy import aligned, check_mask_shape, is_lazy, outline, run_serially
from texgeo.learning.kernel_ridge import (
    KernelRidge,
    Settings,
    class_scores,
    fit_kernel_ridge,
    mean_scatter,
    residuals,
)

_SETTINGS = Settings(shrinkage=0.2, sharpness=1, landmarks=640)
_RIDGE = 0.01
_TEMPERATURE = 5
_AMPLE_CELLS, _SCARCITY_POWER = 300, 0.4


class TextureSegmenter(BaseEstimator):
    """Learns textures from strokes on one or more images, and labels every pixel.

    Unlike `TextureClassifier`, it also uses brightness and contrast, so the images to label should
    be exposed like the training images.

    Attributes
    ----------
    classes_
        The sorted stroke values.
    scale_, model_
        How pixels are read, and the decision for each cell of 4×4 pixels.
    """

    classes_: Array
    scale_: PixelScale
    model_: KernelRidge

    alignment = CELL
    halo = _core.CELL_REACH + CELL * (_core.RELAXATION_REACH + 1)
    """Tiles with this margin, that start at multiples of `alignment`, give the whole's result."""

    _is_settled = False

    def fit(self, image: Any, strokes: Any, mask: Any = None) -> Self:
        """Learn from ``strokes``, whole numbers of the image's shape in which 0 is unlabelled.

        All three may be lists. Of a Dask array or a memory map, only stroked tiles are read.
        """
        vectors, labels, scale = read_strokes(image, strokes, mask)
        names, classes = np.unique(labels, return_inverse=True)
        rows = np.arange(len(vectors))
        within = mean_scatter(residuals(vectors, rows, classes))
        # The length of a stroke says nothing about how common its class is.
        counts = np.bincount(classes)
        ridges = _RIDGE * counts[classes] / counts.mean()
        self.model_ = fit_kernel_ridge(vectors, rows, classes, ridges, within, _SETTINGS)
        # A short stroke shows little of its texture, whose other cells then score low.
        seen = np.minimum(counts, _AMPLE_CELLS)
        self.model_["weights"] *= (seen.max() / seen) ** _SCARCITY_POWER
        self.classes_, self.scale_ = names, scale
        self._is_settled = False
        return self

    def predict(self, image: Any, mask: Any = None) -> Any:
        """Return the label of each pixel, and 0 where one is left out.

        A Dask array gives a Dask array.
        """
        return self._segment(image, mask, probabilities=False)

    def predict_proba(self, image: Any, mask: Any = None) -> Any:
        """Return ``(h, w, classes)`` probabilities, and NaN where a pixel is left out."""
        return self._segment(image, mask, probabilities=True)

    def adapted_to(self, image: Any, mask: Any = None) -> Self:
        """Return a copy that labels each tile of ``image`` as it would label the whole.

        It reads a few windows of ``image`` to learn how its values relate to the training images'.
        """
        check_is_fitted(self)
        parts = [read_window(image, mask, window) for window in sample_windows(image.shape)]
        check_bands(self.scale_, parts[0].stacks[0].shape[-1])
        values = np.concatenate(list(map(valid_values, parts)))
        if not values.any() and not is_same_type(self.scale_, values):
            rest = (valid_values(read_window(image, mask, t.pixels)) for t in tiles(image.shape))
            values = next((found for found in rest if found.any()), values)
        adapted = self._settled()
        adapted.scale_ = match_scale(self.scale_, values)
        return adapted

    def _settled(self) -> Self:
        settled = copy(self)
        settled._is_settled = True
        return settled

    def _segment(self, image: Any, mask: Any = None, *, probabilities: bool) -> Any:
        check_is_fitted(self)
        if is_lazy(image):
            return self._segment_lazily(image, mask, probabilities)
        batch = as_image(image, mask=mask)
        *shape, channels = batch.stacks[0].shape[1:]
        check_bands(self.scale_, channels)
        valid = None if batch.masks[0] is None else batch.masks[0].reshape(shape)
        scale = (self if self._is_settled else self.adapted_to(batch.stacks[0][0], valid)).scale_
        logits = np.full(
            (*(-(-side // CELL) for side in shape), len(self.classes_)), np.nan, np.float32
        )
        for tile in tiles(shape):
            vectors = describe_cells(crop(batch, tile.outer), scale, tile)
            known = ~np.isnan(vectors[..., 0])
            logits[tile.cells][known] = _TEMPERATURE * class_scores(self.model_, vectors[known])
        numbers, shares = _core.segment(batch, logits, probabilities)
        return shares if probabilities else np.insert(self.classes_, len(self.classes_), 0)[numbers]

    def _segment_lazily(self, image: Any, mask: Any, probabilities: bool) -> Any:
        import dask.array as da

        blank = as_image(outline(image)).stacks[0]
        *shape, channels = blank.shape[1:]
        check_bands(self.scale_, channels)
        check_mask_shape(mask, shape)
        chunks = [self._chunks(sizes) for sizes in image.chunks[:2]]
        arrays = aligned(image.reshape(*shape, channels).rechunk((*chunks, -1)), mask)
        # Only another type than the training images' is worth reading the array for now.
        same = self._is_settled or is_same_type(self.scale_, blank)
        settled = (
            self._settled()
            if same
            else self.adapted_to(image, None if mask is None else arrays[1][..., 0])
        )
        depth = {axis: self.halo if len(sizes) > 1 else 0 for axis, sizes in enumerate(chunks)}
        padded = [da.overlap.overlap(array, depth, boundary="none") for array in arrays]
        result = da.map_blocks(
            partial(run_serially, settled._segment_block, probabilities),
            *padded,
            chunks=(*padded[0].chunks[:2], len(self.classes_) if probabilities else 1),
            meta=np.empty((0, 0, 0), np.float32 if probabilities else self.classes_.dtype),
        )
        result = da.overlap.trim_internal(result, depth, boundary="none")
        return result if probabilities else result[..., 0]

    def _chunks(self, sizes: tuple[int, ...]) -> tuple[int, ...]:
        """Return chunks near ``sizes`` that start on cells and are no smaller than the halo."""
        side = max(-(-max(sizes) // CELL) * CELL, self.halo)
        count, rest = divmod(sum(sizes), side)
        if rest < self.halo and count > 0:
            count, rest = count - 1, rest + side
        return (*[side] * count, rest)

    def _segment_block(
        self, probabilities: bool, pixels: Array, mask: Array | None = None
    ) -> Array:
        valid = None if mask is None else mask[..., 0]
        return np.atleast_3d(self._segment(pixels, valid, probabilities=probabilities))
