"""Reads the strokes from which a segmenter learns: painted, numbered, or drawn as polygons."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike
from texgeo.io.colours import are_colours, to_picture
from texgeo.io.errors import naming
from texgeo.io.labels import LabelRaster, Labels, as_integers, open_label_file, without
from texgeo.io.paint import Painting, has_grey_paint, is_painted_palette
from texgeo.io.polygons import is_polygon_file, polygon_strokes
from texgeo.io.rasters import Raster
from texgeo.io.sources import Window
from texgeo.io.volumes import Volume, read_label_voxels

_LARGEST_PAINTING = 2**27


def read_strokes(path: PathLike) -> Array:
    """Return the class of each pixel of a file of strokes, and 0 where there is none.

    Unlike `read_labels`, it takes grey and palette files for paint too: a white canvas is no
    class, a colour is the same class in every file, and soft edges are made hard.

    Parameters
    ----------
    path : str or Path
        Any lossless file that `read_image` takes.

    Returns
    -------
    (h, w) masked array of integers
        Masked, and 0, where there is no stroke. An unmasked 0 is a class, which happens only if
        the file marks unlabelled pixels otherwise: by its nodata value, by 255 or by −1.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> texgeo.write_image("strokes.png", np.array([[255, 255, 255, 80, 160]], np.uint8))
    >>> texgeo.read_strokes("strokes.png").tolist()
    [[None, None, None, 80, 160]]
    """
    with open_strokes(path) as strokes:
        return strokes[:, :]


@contextmanager
def open_strokes(
    path: PathLike, like: Raster | None = None, *, field: str | None = None
) -> Iterator[Labels]:
    """Open strokes on the grid of ``like``, which polygons need, with their class in ``field``.

    Windows are masked, and hold 0, where there is no stroke.
    """
    if is_polygon_file(path, field) and like is not None:
        yield polygon_strokes(path, like, field)
        return
    with open_label_file(path, like) as raster:
        with naming(path):
            painting = _as_painting(raster)
            strokes = _from_paint(painting.hardened(path)) if painting else _from_numbers(raster)
        yield strokes


def open_stroke_volume(path: PathLike, like: Volume) -> Array:
    """Return ``(slices, h, w)`` classes on the voxels of ``like``, masked where there is none."""
    stored = read_label_voxels(path, like)
    rows = stored.reshape(-1, stored.shape[2])
    with naming(path):
        counts = Labels(rows.shape, rows.__getitem__).count()
        return without(stored, _find_unlabelled(counts, stored.dtype, has_alpha=False))


def _as_painting(raster: LabelRaster) -> Painting | None:
    if raster.ndim == 3 and raster.palette is None:
        return Painting(raster[:, :], grey_is_paint=True)
    too_large = raster.shape[0] * raster.shape[1] > _LARGEST_PAINTING
    if raster.dtype != np.uint8 or raster.source.bare or too_large or raster.is_from_gis():
        return None
    numbers = as_integers(raster[:, :])
    if raster.palette is not None and is_painted_palette(numbers, raster.palette, strokes=True):
        return Painting.from_palette(numbers, raster.palette)
    greys = np.flatnonzero(np.bincount(numbers.compressed()))
    if np.ma.is_masked(numbers) or not has_grey_paint(greys):
        return None
    if raster.palette is None or (greys == raster.palette.take(greys, 0, mode="clip").T).all():
        return Painting(numbers, grey_is_paint=True)
    return None


def _from_paint(labels: Array) -> Labels:
    classes = np.unique(labels[labels != 0])
    return Labels(
        labels.shape,
        lambda window: np.ma.masked_array(labels[window], labels[window] == 0, fill_value=0),
        colours=_colours_of(classes),
        classes=classes,
    )


def _colours_of(classes: Array) -> dict[int, tuple[int, ...]]:
    """Return the colours that the classes stand for, or none if they are plain numbers."""
    if not (len(classes) and are_colours(classes)):
        return {}
    return dict(zip(classes.tolist(), map(tuple, to_picture(classes)[:, :3].tolist()), strict=True))


def _find_unlabelled(counts: Counter[int | None], dtype: np.dtype, has_alpha: bool) -> list[int]:
    """Return the values that mark the pixels without a stroke, besides the missing ones."""
    marks: list[int] = []
    numbers = sorted(label for label in counts if label is not None)
    if counts[-1] > counts[0] or numbers == list(range(-1, len(numbers) - 1)):
        marks.append(-1)
    if dtype.kind == "u" and counts[top := np.iinfo(dtype).max] > counts.total() / 2:
        marks.append(top)
    marked = counts[None] + sum(counts[mark] for mark in marks)
    if 0 < marked < counts[0] and (-1 in marks or not has_alpha):
        raise ValueError(
            f"it is unclear whether 0 is a class or unlabelled, since it also has "
            f"{'-1' if -1 in marks else 'nodata'}; number the classes from 1, and make all else 0"
        )
    return [mark for mark in marks if counts[mark]] + [0] * (marked < counts[0])


def _from_numbers(raster: LabelRaster) -> Labels:
    shape = raster.shape[:2]
    stored = Labels(
        shape, lambda window: as_integers(raster[window]), block_shape=raster.block_shape
    )
    counts = stored.count()
    numbers = sorted(label for label in counts if label is not None)
    unlabelled = _find_unlabelled(counts, raster.dtype, has_alpha=raster.ndim == 3)

    def read(window: Window) -> Array:
        with naming(raster.path):
            return without(stored[window], unlabelled)

    classes = np.array(
        [label for label in numbers if label not in unlabelled],
        np.int64 if raster.dtype.kind == "f" else raster.dtype,
    )
    colours = _colours_of(classes)
    if raster.palette is not None:
        shown = raster.palette.take(classes, axis=0, mode="clip").tolist()
        colours = dict(zip(classes.tolist(), map(tuple, shown), strict=True))
    return Labels(shape, read, colours=colours, classes=classes, block_shape=raster.block_shape)
