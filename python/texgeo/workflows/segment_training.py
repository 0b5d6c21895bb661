"""Fit a segmenter to image files and files of strokes."""

from contextlib import ExitStack
from typing import Any, Literal

import numpy as np

from texgeo.estimators.segmenter.segmenter import TextureSegmenter
from texgeo.evaluation.heat_maps import class_colours
from texgeo.io.datasets import Paths, find_images
from texgeo.io.errors import FileError
from texgeo.io.labels import Labels
from texgeo.io.model_bands import shared_bands
from texgeo.io.models import keep_reading
from texgeo.io.rasters import Band, open_raster
from texgeo.io.strokes import open_stroke_volume, open_strokes
from texgeo.io.vectors import POLYGON_SUFFIXES
from texgeo.io.volumes import open_volume
from texgeo.workflows.segment_inputs import is_stack, pair_files, renumbered


def train_segmenter(
    source: Paths,
    strokes: Paths,
    *,
    band: Band = None,
    nodata: float | None = None,
    field: str | None = None,
    detail: float | Literal["auto"] = "auto",
) -> TextureSegmenter:
    """Fit a `TextureSegmenter` to image files and the strokes on them.

    Parameters
    ----------
    source : path, or several
        Images, stacks, or folders of them.
    strokes : path, or several
        Label images, paintings or polygons: one for each image in order, or a folder of files
        whose names start with those of their images. Images without strokes are not read.
    band : int, str or a list of them, optional
        The bands to use, by number from 1 or by name. The model remembers them.
    nodata : float, optional
        A value that marks missing pixels, besides any that the files declare.
    field : str, optional
        The field of the polygons that holds their class.
    detail : "auto" or float from 0 to 1
        As in `TextureSegmenter`.

    Returns
    -------
    TextureSegmenter

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> texgeo.train_segmenter("example/mosaic.png", "example/strokes.png").classes_.tolist()
    [1, 2, 3]
    """
    images: list[Any] = []
    drawn: list[Labels] = []
    pairs = pair_files(find_images(source), strokes)
    band_names = shared_bands(pairs, band)
    with ExitStack() as stack:
        for path, own in pairs.items():
            if own.suffix.lower() not in POLYGON_SUFFIXES and is_stack(own, bands=0):
                volume = open_volume(path, band, nodata=nodata)
                marks = open_stroke_volume(own, volume)
                images += list(volume.values)
                drawn += [Labels(plane.shape, plane.__getitem__) for plane in marks]
            elif band is None and path.suffix.lower() != ".npy" and is_stack(path, bands=0):
                raise FileError(
                    f"{own} marks one image, but {path} is a stack; give a stack of strokes, "
                    "with 0 in the slices that have none"
                )
            else:
                images.append(stack.enter_context(open_raster(path, band, nodata=nodata)))
                drawn.append(stack.enter_context(open_strokes(own, images[-1], field=field)))
        drawn = _numbered_alike(drawn)
        segmenter = TextureSegmenter(detail).fit(images, drawn, unlabelled=None)

    classes = segmenter.classes_.tolist()
    if names := {label: name for each in drawn for label, name in each.names.items()}:
        segmenter.class_names_ = [names[label] for label in classes]
    if colours := {label: rgb for each in drawn for label, rgb in each.colours.items()}:
        usual = zip(classes, class_colours(len(classes)).values(), strict=True)
        segmenter.colours_ = np.array([colours.get(k, rgb)[:3] for k, rgb in usual], np.uint8)
    keep_reading(segmenter, band=band, nodata=nodata, band_names=band_names)
    return segmenter


def _numbered_alike(drawn: list[Labels]) -> list[Labels]:
    """Number the classes that are text in their sorted order over all files."""
    names = sorted({name for each in drawn for name in each.names.values()})
    if not names or len(drawn) == 1:
        return drawn
    if not all(each.names for each in drawn):
        raise ValueError("some strokes name their classes and others number them; use one way")
    numbers = {name: number for number, name in enumerate(names, 1)}
    return [renumbered(each, numbers) for each in drawn]
