"""Serves polygons as a label raster. A pixel belongs to a polygon that holds its centre."""

import warnings
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike
from texgeo.io.errors import FileError, naming
from texgeo.io.labels import Labels
from texgeo.io.position import reproject
from texgeo.io.rasters import Raster
from texgeo.io.sources import Window
from texgeo.io.vectors import POLYGON_SUFFIXES, Layer, read_layer

_CLASS_FIELDS = ("class", "classification", "label", "classname", "classid", "category")
_NAMED = 8
_SCAN_SIDE = 2048


def is_polygon_file(path: PathLike, field: str | None) -> bool:
    if Path(path).suffix.lower() in POLYGON_SUFFIXES:
        return True
    if field is not None:
        raise FileError(f"{path}: a label image has no field {field!r}; only polygons have fields")
    return False


def polygon_regions(path: PathLike, like: Raster, field: str | None) -> Labels:
    """Without a ``field``, each polygon is a region, numbered from 1 in the order of the file."""
    with naming(path):
        layer = read_layer(Path(path))
        values = range(1, len(layer.shapes) + 1) if field is None else layer.column(field)
        regions = _burn(path, layer, like, values, least=1)
    read = regions.read
    regions.read = lambda window: np.ma.filled(read(window), 0)
    return regions


def polygon_strokes(path: PathLike, like: Raster, field: str | None) -> Labels:
    """Without a ``field``, the class is in one with a usual name, or in the only one."""
    with naming(path):
        layer = read_layer(Path(path))
        if field is None:
            spelled = {name.lower().replace("_", ""): name for name in layer.fields}
            usual = [spelled[name] for name in _CLASS_FIELDS if name in spelled]
            if not usual and len(layer.fields) != 1:
                raise ValueError(
                    "name the field that holds the class with --field; "
                    f"it has {', '.join(layer.fields) or 'none'}"
                )
            field = (usual or layer.fields)[0]
        return _burn(path, layer, like, layer.column(field), least=0)


def _burn(path: PathLike, layer: Layer, like: Raster, values: Sequence[Any], least: int) -> Labels:
    """Return windows that are masked outside the polygons. Smaller ones lie over larger ones."""
    from rasterio import Affine
    from rasterio.features import rasterize

    kept = [n for n, value in enumerate(values) if value is not None and layer.shapes[n]]
    if not kept:
        raise ValueError("it holds no polygon that has a value")
    if len(kept) < len(values):
        warnings.warn(
            f"{path}: {len(values) - len(kept)} feature(s) without a shape or a value are not used",
            stacklevel=2,
        )
    numbers, names = _number([values[n] for n in kept], least)
    layer.move_to(_in_pixels(layer, like))
    boxes = layer.boxes()[kept]
    order = np.argsort(-(boxes[:, 2:] - boxes[:, :2]).prod(axis=1), kind="stable")
    boxes, shapes = boxes[order], [layer.shapes[kept[n]] for n in order]
    table = np.concatenate([[0], numbers[order]]).astype(np.min_scalar_type(numbers.max()))

    def places(rows: range, columns: range) -> Array | None:
        """Return the place in ``table`` of each pixel's label, or None if no shape is near."""
        after = boxes[:, 2:] >= (columns.start, rows.start)
        near = np.flatnonzero((after & (boxes[:, :2] <= (columns.stop, rows.stop))).all(axis=1))
        if not (len(near) and rows and columns):
            return None
        # rasterio takes the identity for a mistake, so the rows are counted upward.
        found = rasterize(
            ((shapes[n], n + 1) for n in near.tolist()),
            (rows.stop - rows.start, columns.stop - columns.start),
            transform=Affine(1, 0, columns.start, 0, -1, -rows.start),
            dtype="uint32",
        )
        return found[:: rows.step, :: columns.step]

    def read(window: Window) -> Array:
        rows, columns = (range(side)[part] for side, part in zip(like.shape, window, strict=False))
        if (found := places(rows, columns)) is None:
            return np.ma.masked_array(
                np.zeros((len(rows), len(columns)), table.dtype), True, fill_value=0
            )
        return np.ma.masked_array(table[found], found == 0, fill_value=0)

    seen = np.zeros(len(table), bool)
    spans = (
        [range(side)[n : n + _SCAN_SIDE] for n in range(0, side, _SCAN_SIDE)]
        for side in like.shape[:2]
    )
    for rows, columns in product(*spans):
        if (found := places(rows, columns)) is not None:
            seen[found] = True
    labels = Labels(like.shape[:2], read, names)
    present = np.unique(table[1:][seen[1:]]).tolist()
    if not present:
        raise ValueError(f"none of its polygons holds the centre of a pixel of {like.path}")
    labels.classes = np.array(present, table.dtype)
    labels.colours = {
        number: colour
        for n, number in zip(kept, numbers.tolist(), strict=True)
        if (colour := layer.colours.get(values[n]))
    }
    if lost := [names.get(n, str(n)) for n in np.setdiff1d(numbers, present).tolist()]:
        warnings.warn(
            f"{path}: {len(lost)} label(s) cover no pixel, being outside the image, too small or "
            f"hidden by others: {', '.join(lost[:_NAMED])}{', ...' * (len(lost) > _NAMED)}",
            stacklevel=2,
        )
    return labels


def _number(values: list[Any], least: int) -> tuple[Array, dict[int, str]]:
    """Keep whole numbers from ``least`` on; number any other values from 1, in their order."""
    numeric = all(isinstance(value, int | float) for value in values)
    if numeric and all(least <= value < 2**63 and value == int(value) for value in values):
        return np.array([int(value) for value in values]), {}
    values = values if numeric else [str(value) for value in values]
    numbers = {value: number for number, value in enumerate(sorted(set(values)), 1)}
    return np.array([numbers[value] for value in values]), {n: str(v) for v, n in numbers.items()}


def _in_pixels(layer: Layer, like: Raster) -> Array:
    """Return the layer's points as ``(2, n)`` columns and rows of the image."""
    points, position = layer.points, like.position
    grid = position.pixel_to_ground() if position else None
    candidates = []
    if position and grid is not None and not layer.in_pixels:
        systems = [layer.crs] if layer.crs else [layer.usual_crs, None]
        for system in systems:
            ground = reproject(points, system, position.crs)
            candidates.append(np.linalg.solve(grid[:2, :2], ground - grid[:2, 2:]))
    if not (layer.crs and candidates):
        if layer.crs and not (layer.in_pixels or layer.crs_by_default):
            raise ValueError(f"it is in map coordinates, and {like.path} has no position")
        # QGIS shows an image that has no position below the x axis.
        candidates += [points, points * [[1], [-1]]]
    sides = np.array([like.shape[1], like.shape[0]])
    overlapping = [
        found
        for found in candidates
        if np.isfinite(found).all() and ((found.max(1) > 0) & (found.min(1) < sides)).all()
    ]
    for found in overlapping:
        if ((found.T >= 0) & (sides >= found.T)).all(axis=1).any():
            return found
    if overlapping:
        return overlapping[0]
    raise ValueError(f"its polygons lie outside {like.path}; check their coordinate system")
