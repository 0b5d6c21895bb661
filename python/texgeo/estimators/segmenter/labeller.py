"""The fitted segmenter as a per-pixel job for the tiler."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from texgeo import _core
from texgeo.descriptors.cells import CELL, CellCache, cell_shape, cell_tiles, cells_of
from texgeo.descriptors.pixel_scale import (
    PixelScale,
    as_trained,
    is_same_type,
    match_scale,
    sample_pixels,
    sample_windows,
)
from texgeo.estimators.segmenter.blend import Blend, reach, relax
from texgeo.estimators.segmenter.cell_model import score_cells
from texgeo.estimators.segmenter.network import Network
from texgeo.images.bands import known_roles
from texgeo.images.batches import Array, Batch, as_image
from texgeo.images.lazy import check_mask_shape, is_lazy, outline
from texgeo.images.named_axes import bands_last, is_data_array, mask_like
from texgeo.images.tiler import Operator
from texgeo.images.tiles import Source
from texgeo.learning.kernel_ridge import KernelRidge

_SAMPLED_SLICES, _THINNED = 8, np.s_[::2, ::2]
_SIDE = 2048
_BYTES_AT_ONCE, _MOST_THREADS = 450 << 20, 12
"""For the tiles under way. These keep a scene under 1 GB, since a thread takes 10 MB besides."""
_TILE_VALUES = 2**23
"""Tiles shrink until they hold about this many probabilities, of pixels or of cells."""


@dataclass(frozen=True)
class Labeller:
    """Gives an image its labels, its probabilities, or both."""

    classes: Array
    scale: PixelScale
    cell_model: KernelRidge | None
    network: Network | None
    blend: Blend
    cache: CellCache
    result: Literal["labels", "probabilities", "both"] = "labels"
    fills_cache: bool = False

    def __call__(self, image: Batch) -> Any:
        image = as_trained(self.scale, image)
        unused = np.empty((0, 0))
        network = self.network or Network(unused, np.empty((len(self.classes), 0)), unused)
        numbers, shares = _core.label_pixels(
            image,
            self._cell_probabilities(image),
            levels=self.scale["levels"],
            hidden=network.hidden,
            output=self.blend["pixel_weight"] * network.output,
            bounds=network.bounds,
            cell_weight=self.blend["cell_weight"],
            cell_floor=self.blend["cell_floor"],
            edge_contrast=self.blend["edge_contrast"],
            probabilities=self.result != "labels",
        )
        if self.result == "probabilities":
            return shares
        labels = np.insert(self.classes, len(self.classes), no_label(self.classes))[numbers]
        return labels if self.result == "labels" else (labels, shares)

    def operator(self) -> Operator:
        count, only_labels = len(self.classes), self.result == "labels"
        side = _SIDE
        while side > 512 and side**2 * count > _TILE_VALUES * (CELL**2 if only_labels else 1):
            side //= 2
        # A pixel takes about 14 bytes, 1 more a class in its cell, and 4 for each probability.
        tile_bytes = (side + 2 * reach(self.blend)) ** 2 * (14 + count * (1 if only_labels else 5))
        most_tiles = next((n for n in (4, 2) if n * tile_bytes <= _BYTES_AT_ONCE), 1)
        return Operator(
            self,
            dtype=self.classes.dtype if only_labels else (np.float32, (count,)),
            halo=reach(self.blend),
            alignment=CELL,
            side=side,
            most_tiles=most_tiles,
            threads_a_tile=_MOST_THREADS // most_tiles,
            by_count=self.scale["by_count"],
        )

    def adapted_to(self, slices: Sequence[tuple[Any, Any]]) -> Self:
        """Return a labeller for the type and units of one image, or of the slices of a stack.

        Each comes with its mask. A few windows of a few of them are read.
        """
        open_ = partial(Source, by_count=self.scale["by_count"])
        sources = [open_(*pair) for pair in _spread(slices)]
        windows = (each.read(window) for each in sources for window in sample_windows(each.shape))
        values = np.concatenate(list(map(self._values, windows)))
        if not values.any() and not is_same_type(self.scale, values):
            rest = (open_(*pair) for pair in slices)
            tiles = (each.read(tile.window) for each in rest for tile in cell_tiles(each.shape))
            values = next((found for found in map(self._values, tiles) if found.any()), values)
        return replace(self, scale=match_scale(self.scale, values))

    def lazily_adapted_to(self, slices: Sequence[tuple[Any, Any]]) -> Any:
        """As `adapted_to`, but delayed for Dask arrays of the training type, which need no change.

        Their units are then checked when they are computed.
        """
        arrays = [
            (bands_last(image), mask_like(mask, image)) if is_data_array(image) else (image, mask)
            for image, mask in _spread(slices)
        ]
        first = arrays[0][0]
        if not (is_lazy(first) and first.ndim > 1 and is_same_type(self.scale, first)):
            return self.adapted_to(slices)
        from dask.delayed import delayed

        if first.ndim == 2 or known_roles(first):
            as_trained(self.scale, self._as_image(outline(first)).crop(np.s_[:1, :1]))
        windows = []
        for image, mask in arrays:
            check_mask_shape(mask, image.shape[:2])
            for window in sample_windows(image.shape):
                windows.append([image[window], None if mask is None else mask[window]])
        return delayed(self._checked)(windows)

    def _checked(self, windows: list[list[Any]]) -> Self:
        samples = [sample_pixels(self._as_image(*window), _THINNED).values for window in windows]
        match_scale(self.scale, np.concatenate([values.ravel() for values in samples]))
        return self

    def _as_image(self, pixels: Array, mask: Array | None = None) -> Batch:
        return as_image(pixels, mask=mask, by_count=self.scale["by_count"])

    def _values(self, image: Batch) -> Array:
        return sample_pixels(as_trained(self.scale, image), _THINNED).values

    def _cell_probabilities(self, image: Batch) -> Array:
        if self.cell_model is None:
            return np.empty(0, np.float32)
        scores = np.empty((*cell_shape(image.shape), len(self.classes)), np.float32)
        for tile in cell_tiles(image.shape):
            outer, levels = image.crop(tile.outer), self.scale["levels"]
            vectors = self.cache.describe(outer, levels, tile, keep=self.fills_cache)
            scores[cells_of(tile.window)] = score_cells(self.cell_model, vectors)
        return relax(self.blend, scores)


def no_label(classes: Array) -> int:
    """Return the label of pixels that are left out: 0, or if that is a class, −1 or the largest."""
    if 0 not in classes:
        return 0
    top = -1 if classes.dtype.kind == "i" else int(np.iinfo(classes.dtype).max)
    return next(label for label in range(top, top - 256, -1) if label not in classes)


def _spread(slices: Sequence[tuple[Any, Any]]) -> Sequence[tuple[Any, Any]]:
    return slices[:: -(-len(slices) // _SAMPLED_SLICES)]
