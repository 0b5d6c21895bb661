"""Reads a label image, as numbers or as paint, without changing a label."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike
from texgeo.io.colours import BLACK, to_labels
from texgeo.io.errors import FileError, naming
from texgeo.io.formats import open_source
from texgeo.io.paint import Painting, is_painted_palette
from texgeo.io.rasters import Raster, check_one_plane
from texgeo.io.sources import Window

_SCAN_PIXELS = 2**22


@dataclass
class Labels:
    """Integers on the grid of an image. ``labels[rows, columns]`` reads a window, on any thread."""

    shape: tuple[int, ...]
    read: Callable[[Window], Array]
    names: Mapping[int, str] = field(default_factory=dict)
    """The text that a label stands for, where the file gives one."""
    colours: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """The RGB in which a label is shown, where the file gives one."""
    classes: Array | None = None
    """The labels that occur, in rising order. Strokes and polygons list them."""
    block_shape: tuple[int, int] = (1, 1)
    ndim = 2
    thread_safe = True

    def __getitem__(self, window: Any) -> Array:
        return self.read(window)

    def count(self) -> Counter[int | None]:
        """Return the number of pixels that have each label; None stands for the masked ones."""
        counts: Counter[int | None] = Counter()
        rows = (
            -(-max(_SCAN_PIXELS // self.shape[1], 1) // self.block_shape[0]) * self.block_shape[0]
        )
        for start in range(0, self.shape[0], rows):
            window = self[start : start + rows, :]
            values, missing = np.asarray(window), np.ma.getmaskarray(window)
            labels, sizes = np.unique(values[(values != 0) & ~missing], return_counts=True)
            counts.update(dict(zip(labels.tolist(), sizes.tolist(), strict=True)))
            masked = int(np.count_nonzero(missing))
            counts.update({None: masked, 0: values.size - masked - int(sizes.sum())})
        return +counts


def read_labels(path: PathLike) -> Array:
    """Return the integers of a label image, with 0 where nothing is labelled.

    An image of one band gives exactly its numbers. In a colour image the canvas gives 0, a grey
    its value, and any other colour ``0x1RRGGBB``; the soft edges of a brush are made hard.

    Parameters
    ----------
    path : str or Path
        Any lossless file that `read_image` takes.

    Returns
    -------
    (h, w) array of integers

    See Also
    --------
    read_strokes : Also knows a white canvas and soft edges in grey, and class 0.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> texgeo.write_image("zones.png", np.array([[0, 1, 2, 3]], np.uint8))
    >>> texgeo.read_labels("zones.png").tolist()
    [[0, 1, 2, 3]]
    """
    with open_label_file(path) as raster, naming(path):
        if painting := _as_painting(raster):
            return painting.hardened(path) if painting.has_colour() else painting.labels
        return _as_regions(raster[:, :])


@contextmanager
def open_labels(path: PathLike, like: Raster, *, field: str | None = None) -> Iterator[Labels]:
    """Open regions on the grid of ``like``: a label image, or polygons with their id in ``field``.

    0 is no region. Nothing is hardened.
    """
    from texgeo.io.polygons import is_polygon_file, polygon_regions

    if is_polygon_file(path, field):
        yield polygon_regions(path, like, field)
        return
    with open_label_file(path, like) as raster:
        with naming(path):
            painting = _as_painting(raster)
        # Where another value marks the pixels without a label, 0 may be meant as one.
        may_mean_zero, has_zero = any(raster.source.nodata), False

        def read(window: Window) -> Array:
            nonlocal has_zero
            if painting:
                return painting.labels[window]
            with naming(path):
                labels = as_integers(raster[window])
            if may_mean_zero and (labels == 0).filled(False).any():
                has_zero = True
            return labels.filled(0)

        yield Labels(raster.shape[:2], read, block_shape=(1, 1) if painting else raster.block_shape)
    if has_zero:
        warnings.warn(
            f"{path}: the value 0 is left out, like its nodata; if 0 is a label, number from 1",
            stacklevel=3,
        )


@contextmanager
def open_classes(path: PathLike, like: Raster, classes: Collection[int]) -> Iterator[Labels]:
    """Open true labels for ``classes`` that include 0. Windows are masked where none is known."""
    with open_label_file(path, like) as raster:
        if raster.roles in ("rgb", "rgba"):
            raise FileError(f"{path} holds colours, and the classes are numbers; save one band")

        def read(window: Window) -> Array:
            with naming(path):
                return known_classes(as_integers(raster[window]), classes)

        yield Labels(raster.shape[:2], read, block_shape=raster.block_shape)


@contextmanager
def open_label_file(path: PathLike, like: Raster | None = None) -> Iterator["LabelRaster"]:
    """Open the values that a file stores, having checked that they lie on the grid of ``like``."""
    with naming(path):
        source, kind = open_source(path)
    try:
        with naming(path):
            check_one_plane(source)
            raster = LabelRaster(path, source.read_indices(), kind)
        if like is not None:
            _check_same_grid(like, raster)
        yield raster
    finally:
        source.close()


class LabelRaster(Raster):
    """A file as stored: no palette, scale or inversion is applied, but white is 1 in one bit."""

    def __init__(self, path: PathLike, source: Any, kind: str) -> None:
        if source.lossy:
            raise ValueError(
                "lossy compression, as in JPEG, blurs labels; save them as PNG or lossless TIFF"
            )
        self.palette: Array | None = source.palette
        self._labels = None
        if kind == "GIF" and self.palette is not None and _is_grey(self.palette):
            self._labels, self.palette = self.palette[:, 0], None
        if source.colours_are_labels and self.palette is not None:
            self._labels = to_labels(self.palette)
            self._labels[1:][self._labels[1:] == 0] = BLACK
            self._labels[0], self.palette = 0, None
        source.palette, source.scales, source.alpha_by_default = None, (), False
        if source.white != 1 and source.count == 1:
            source.white = None
        if source.bare and source.count in (2, 4):
            source.alpha = source.count - 1
        if source.rgb is None and source.count - (source.alpha is not None) == 3:
            source.rgb = (0, 1, 2)
        super().__init__(path, source, kind, keep_alpha=True)
        if self.roles == "spectral":
            raise ValueError("its bands are not colours; save the labels as one band, or as RGB")

    def is_from_gis(self) -> bool:
        """Tell whether the file has nodata or a position, which no image editor gives it."""
        return any(value is not None for value in self.source.nodata) or bool(self.position)

    def _interpret(self, stored: Array) -> Array:
        return super()._interpret(stored) if self._labels is None else self._labels[stored]


def _is_grey(palette: Array) -> bool:
    """GIF has no grey mode, so programs list the values that occur, and pad the list with black."""
    return bool((palette == palette[:, :1]).all())


def as_integers(values: Array) -> np.ma.MaskedArray:
    """Return stored labels as integers, masked where they are missing, transparent or NaN."""
    missing, numbers = np.ma.getmask(values), np.asarray(values)
    if numbers.ndim == 3:
        missing = np.ma.getmaskarray(values)[..., 0] | (numbers[..., 1] == 0)
        numbers = numbers[..., 0]
    if numbers.dtype.kind == "f":
        missing = missing | np.isnan(numbers)
        numbers = np.where(missing, 0, numbers)
        if not ((numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)).all():
            raise ValueError("it holds values that are not whole numbers; save integer labels")
        numbers = numbers.astype(np.int64)
    return np.ma.masked_array(numbers, missing)


def without(labels: Array, marks: Collection[int]) -> Array:
    """Return labels that are masked, and 0, where they were masked or held one of ``marks``."""
    missing = np.ma.getmaskarray(labels)
    for mark in marks:
        missing = missing | (np.asarray(labels) == mark)
    return np.ma.masked_array(np.where(missing, 0, np.asarray(labels)), missing, fill_value=0)


def known_classes(labels: Array, classes: Collection[int]) -> Array:
    """Mask −1 or an unsigned type's largest value, which stand for unknown where 0 cannot."""
    mark = np.iinfo(labels.dtype).max if labels.dtype.kind == "u" else -1
    return without(labels, {mark} - {*classes})


def _as_regions(values: Array) -> Array:
    return as_integers(values).filled(0)


def _as_painting(raster: LabelRaster) -> Painting | None:
    """Return the file as paint on a canvas, unless it holds numbers."""
    if raster.palette is None:
        return Painting(raster[:, :]) if raster.ndim == 3 else None
    if not raster.is_from_gis() and is_painted_palette(
        indices := as_integers(raster[:, :]), raster.palette
    ):
        return Painting.from_palette(indices, raster.palette)
    return None


def _check_same_grid(image: Raster, labels: Raster) -> None:
    if labels.shape[:2] != image.shape[:2]:
        raise FileError(
            f"{labels.path} has shape {labels.shape[:2]}, but the image has {image.shape[:2]}; "
            "draw the labels on the image at its full size"
        )
    if (
        image.position
        and labels.position
        and not image.position.matches(labels.position, image.shape)
    ):
        raise FileError(f"{labels.path} is not on the grid of {image.path}; warp it to match")
