"""Cuts an image into tiles, and reads them from wherever the image is."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise, product
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from texgeo.images.bands import ends_in_alpha, known_roles, undeclared_roles, with_roles
from texgeo.images.batches import Batch, Window, as_image
from texgeo.images.lazy import check_mask_shape, is_lazy, outline, round_up
from texgeo.images.named_axes import is_data_array, one_image
from texgeo.images.streams import joined, one_by_one
from texgeo.runtime.config import get_config

_LEAST_ROWS = 8


class Tile(NamedTuple):
    """A part of an image, and the margin that is read with it."""

    window: Window
    outer: Window
    """`window` with its halo, as far as the image reaches."""

    @property
    def inner(self) -> Window:
        """`window`, counted from the corner of `outer`."""
        return within(self.window, self.outer)


def within(window: Window, outer: Window) -> Window:
    """Return ``window`` counted from the corner of ``outer``."""
    return tuple(
        slice(part.start - around.start, part.stop - around.start)
        for part, around in zip(window, outer, strict=True)
    )


def in_cells(window: Window, side: int) -> Window:
    """Return the square cells of ``side`` pixels that ``window`` touches."""
    return tuple(slice(part.start // side, -(-part.stop // side)) for part in window)


def cell_counts(shape: Sequence[int], side: int) -> tuple[int, ...]:
    """Return how many cells of ``side`` pixels cover each axis."""
    return tuple(-(-size // side) for size in shape)


def bounding(windows: Sequence[Window]) -> Window:
    """Return the least window that holds all of these."""
    return tuple(
        slice(min(part.start for part in parts), max(part.stop for part in parts))
        for parts in zip(*windows, strict=True)
    )


def tiles(
    shape: Sequence[int],
    side: int | Sequence[int],
    halo: int | Sequence[int] = 0,
    alignment: int = 1,
) -> list[Tile]:
    """Cover ``shape``, row by row. Tiles and their halos start at multiples of ``alignment``."""

    def cut(size: int, step: int, margin: int) -> list[tuple[slice, slice]]:
        step, margin = round_up(step, alignment), round_up(margin, alignment)
        return [
            (
                slice(start, min(start + step, size)),
                slice(max(start - margin, 0), min(start + step + margin, size)),
            )
            for start in range(0, size, step)
        ]

    sides, halos = (np.broadcast_to(value, len(shape)).tolist() for value in (side, halo))
    return [Tile(*zip(*axes, strict=True)) for axes in product(*map(cut, shape, sides, halos))]


class Source:
    """One image or volume whose windows can be read from any thread.

    ``image`` is an array, a Dask array, a DataArray or an open raster: anything with a ``shape``
    that is sliced by its first axes. The roles of an array's channels are settled for the whole,
    so no window decides for itself; a raster declares those of each window. A raster may have a
    ``block_shape``, the rows and columns that it decodes at once, and may say with
    ``thread_safe`` that its reads need not take turns.
    """

    def __init__(
        self, image: Any, mask: Any = None, *, volume: bool = False, by_count: bool = False
    ) -> None:
        if is_data_array(image):
            image, mask = one_image(image, mask, volume)
        self.volume, self._by_count = volume, by_count
        self._turn: AbstractContextManager[Any] = nullcontext()
        self._roles = None
        self.takes_turns = False
        axes = 3 if volume else 2
        if isinstance(image, np.ndarray | Batch) or not hasattr(image, "shape"):
            image = as_image(image, mask=mask, volume=volume, by_count=by_count)
            mask = None
        elif is_lazy(image):
            as_image(outline(image), volume=volume, by_count=True)
            if image.ndim > axes:
                self._roles = known_roles(image) or undeclared_roles(
                    image.shape[-1], by_count or bool(ends_in_alpha(image))
                )
        elif not getattr(image, "thread_safe", False):
            self._turn, self.takes_turns = Lock(), True
        self.shape: tuple[int, ...] = tuple(image.shape[:axes])
        rows, columns = getattr(image, "block_shape", (1, 0))
        self.is_striped = not volume and rows < self.shape[0] and columns >= self.shape[1] > 1
        """Any window costs as much to decode as all of its rows."""
        check_mask_shape(mask, self.shape)
        self._image = image
        self._mask = mask if mask is None or hasattr(mask, "shape") else np.asarray(mask)

    def read(self, window: Window) -> Batch:
        """Return the pixels in ``window``, as a batch of one."""
        if isinstance(self._image, Batch):
            return self._image.crop(window)
        with self._turn:
            pixels = self._image[window]
            mask = None if self._mask is None else self._mask[window]
        pixels = pixels.compute() if is_lazy(pixels) else pixels
        if self._roles:
            pixels = with_roles(pixels, self._roles)
        if pixels.ndim == len(self.shape):
            pixels = pixels[..., None]  # a narrow window of a volume is no colour image
        return as_image(pixels, mask=mask, volume=self.volume, by_count=self._by_count)

    def read_strips(self, window: Window) -> Batch:
        """Return what `read` does, with the rows shared among the threads that decode them."""
        rows, columns = window
        count = min(2 * get_config()["threads"], (rows.stop - rows.start) // _LEAST_ROWS)
        if self.takes_turns or count <= 2:
            return self.read(window)
        edges = np.linspace(rows.start, rows.stop, count + 1, dtype=int).tolist()
        windows = [(slice(*span), columns) for span in pairwise(edges)]
        with ThreadPoolExecutor(count // 2, "texgeo-strips") as pool:
            parts = list(pool.map(self.read, windows))
        layers = zip(*map(one_by_one, parts), strict=True)
        return joined(list(map(_one_above_another, layers)))


class Layers(Source):
    """Images on one grid, such as bands or labels. A window is a batch with a stack for each."""

    def __init__(self, layers: Sequence[Source]) -> None:
        self._layers = layers
        self.shape, self.volume = layers[0].shape, layers[0].volume
        self.is_striped = any(layer.is_striped for layer in layers)
        self.takes_turns = any(layer.takes_turns for layer in layers)

    def read(self, window: Window) -> Batch:
        return joined([layer.read(window) for layer in self._layers])


def _one_above_another(parts: Sequence[Batch]) -> Batch:
    stack = np.concatenate([part.stacks[0] for part in parts], axis=1)
    if all(part.masks[0] is None for part in parts):
        return Batch([stack], [None], single=True)
    masks = (True if part.masks[0] is None else part.masks[0] for part in parts)
    whole = [np.broadcast_to(mask, part.shape) for mask, part in zip(masks, parts, strict=True)]
    return Batch([stack], [np.concatenate(whole)], single=True)
