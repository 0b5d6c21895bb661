"""What a file stores and declares, before any of it is interpreted."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from texgeo.images.bands import ends_in_alpha
from texgeo.images.batches import Array
from texgeo.io.errors import check_size

Window: TypeAlias = tuple[slice, ...]

RGB_NAMES = ("red", "green", "blue")


class Source(ABC):
    """The stored values of one file. A format sets the attributes that its file declares.

    Bands count from 0 here. Any thread may read.
    """

    depth = 1
    """The number of slices or frames."""
    names: Sequence[str | None] = ()
    rgb: Sequence[int] | None = None
    """The red, green and blue bands."""
    alpha: int | None = None
    alpha_by_default = False
    """Programs that write this format tag a last band as alpha unasked, so it may be data."""
    alpha_is_mask = False
    """The alpha band only stands for a mask, which the format cannot hold otherwise."""
    premultiplied = False
    white: int | float | None = None
    """If the values are amounts of ink, the most that there can be: one grey band, or CMYK."""
    palette: Array | None = None
    """The ``(n, 3)`` colours that the values of the first band stand for."""
    nodata: Sequence[float | None] = ()
    scales: Sequence[tuple[float, float]] = ()
    """The scale and offset of each band."""
    orientation = 1
    """As in EXIF."""
    lossy = False
    colours_are_labels = False
    """The palette's colours are the labels, and its indices only the way to store them."""
    bare = False
    """The file is a bare array, which no image editor saves."""
    files: Collection[Path] = ()
    """The files that the values come from, if it refers to others."""
    spacing: tuple[float, float, float] | None = None
    """The distance between slices, rows and columns."""

    def __init__(self, shape: Sequence[int], dtype: Any) -> None:
        self.height, self.width, self.count = shape
        self.dtype = np.dtype(dtype)
        self.block_shape = (self.height, self.width)

    def declare_kinds(self, kinds: Sequence[str]) -> None:
        """Find the colours and alpha among GDAL's names for what each band shows."""
        self.rgb = [kinds.index(name) for name in RGB_NAMES] if {*RGB_NAMES} <= {*kinds} else None
        self.alpha = kinds.index("alpha") if "alpha" in kinds and self.count > 1 else None

    @abstractmethod
    def read(self, window: Window, bands: Sequence[int], plane: int) -> Array:
        """Return ``(h, w, bands)`` values, which may be a view of a decoded image."""

    def read_mask(self, window: Window, bands: Sequence[int]) -> Array | None:
        """Return where a stored mask leaves values out, as ``(h, w, bands)`` or ``(h, w, 1)``."""
        return None

    def read_indices(self) -> "Source":
        """Return the same file with its palette not yet applied."""
        return self

    def close(self) -> None:  # noqa: B027
        """Let go of the file."""


class DecodedSource(Source):
    """A file that can only be decoded whole, which happens at the first read."""

    def __init__(
        self, shape: Sequence[int], dtype: Any, decode: Callable[[], Array], depth: int = 1
    ) -> None:
        check_size(depth * shape[0] * shape[1])
        super().__init__(shape, dtype)
        self.depth, self._decode = depth, decode
        self._values: Array | None = None
        self._lock = threading.Lock()

    def read(self, window: Window, bands: Sequence[int], plane: int) -> Array:
        with self._lock:
            if self._values is None:
                shape = (self.depth, self.height, self.width, self.count)
                self._values = self._decode().reshape(shape)
        return take_bands(self._values[plane, window[0], window[1]], bands)


class MappedSource(Source):
    """Uncompressed values. Each read maps the file anew, so that no pages stay resident."""

    def __init__(self, map_file: Callable[[], Array]) -> None:
        """``map_file`` returns a ``(slices, h, w, bands)`` view of the file."""
        values = map_file()
        super().__init__(values.shape[1:], values.dtype)
        self.depth, self._map_file = len(values), map_file
        self.block_shape = (1, 1)

    def read(self, window: Window, bands: Sequence[int], plane: int) -> Array:
        values = take_bands(self._map_file()[plane, window[0], window[1]], bands)
        return values if values.flags.writeable else np.array(values)


def take_bands(values: Array, bands: Sequence[int]) -> Array:
    """Return some bands of ``(..., bands)`` values, as a view if they are neighbours."""
    first, count = bands[0], len(bands)
    if list(bands) == list(range(first, first + count)):
        return values[..., first : first + count]
    return values[..., bands]


def open_array(path: str, volume: bool) -> Source:
    """Open a ``.npy`` file of ``(h, w[, bands])``, or for a ``volume`` with slices first."""
    try:
        stored = np.lib.format.open_memmap(path, mode="r")
    except ValueError:
        raise ValueError(
            "it is truncated, or holds Python objects; copy it again, or save an array of numbers"
        ) from None
    shape, dtype, offset = stored.shape, stored.dtype, stored.offset
    order: Any = "F" if np.isfortran(stored) else "C"
    full = shape if volume and len(shape) > 2 else (1, *shape)
    if len(full) not in (3, 4) or not stored.size:
        raise ValueError(
            f"an array of shape {shape} is not an image; save one as (h, w) or (h, w, channels)"
        )
    if not volume and len(shape) == 3 and _looks_stacked(*shape):
        raise ValueError(
            f"the shape {shape} looks like a stack, or channels first; save one image as "
            "(h, w, channels) or its bands as TIFF, or read a stack with texgeo.read_volume "
            "(--volume)"
        )
    source = MappedSource(
        lambda: np.asarray(np.memmap(path, dtype, "r", offset, shape, order)).reshape(
            (*full, 1)[:4], order=order
        )
    )
    source.bare = True
    # The rule for an array in memory, settled once for all windows.
    if len(full) == 4 and dtype.kind in "biuf":
        source.rgb = (0, 1, 2) if source.count == 3 else None
        if source.count in (2, 4) and ends_in_alpha(stored):
            source.rgb, source.alpha = (0, 1, 2) if source.count == 4 else None, source.count - 1
    return source


def _looks_stacked(first: int, middle: int, last: int) -> bool:
    """Tell whether the last axis is too long for bands, and is the likelier side of the image."""
    long = last > max(4, min(first, middle) - 1)
    return long and abs(math.log(last / middle)) < abs(math.log(first / middle))
