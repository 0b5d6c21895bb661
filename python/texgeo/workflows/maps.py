"""Texture for every pixel or region of a raster file."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from texgeo import _core
from texgeo.greylevel.maps import haralick_map, haralick_regions
from texgeo.greylevel.pairing import DIRECTIONS, usable_range
from texgeo.images.batches import Array, as_image
from texgeo.images.tiler import connect
from texgeo.io.atomic import PathLike, check_output
from texgeo.io.colours import label_names
from texgeo.io.errors import check_size, naming
from texgeo.io.labels import open_labels
from texgeo.io.preview import Preview
from texgeo.io.rasters import open_raster
from texgeo.io.tables import Row
from texgeo.io.windows import map_windows, windows
from texgeo.io.writers import RASTER_SUFFIXES, create_raster
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import value_range


def map_raster(
    source: PathLike,
    output: PathLike,
    *,
    band: int | None = None,
    window: int = 7,
    preview: PathLike | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
    **options: Any,
) -> None:
    """Write `haralick_map` of an image file as float32, one band a feature.

    ``options`` go to `haralick_map`. Pixels that are left out of the source are NaN.
    ``scheduler`` is a Dask client or a scheduler's address.
    """
    check_output(output, [source], RASTER_SUFFIXES)
    if preview:
        check_output(preview, [source], [".png"])
    options = {"window": window, "offsets": DIRECTIONS, "value_range": "image", **options}
    names = haralick_map(np.zeros((1, 1)), **options).dtype.names
    with open_raster(source, band) as raster, connect(scheduler) as client:
        parts = windows(raster.shape)
        if options["value_range"] == "image":
            scan = progress(parts, total=len(parts), description="Finding the range")
            lows, highs = zip(*(value_range([raster[part]]) for part in scan), strict=True)
            options["value_range"] = usable_range(min(lows), max(highs))
        blocks = map_windows(partial(_map_block, options), raster, parts, window // 2, client)
        picture = Preview(raster.shape, names)
        with create_raster(output, raster, np.dtype(np.float32), names) as write:
            for (block,), part in zip(
                progress(blocks, total=len(parts), description="Mapping"), parts, strict=True
            ):
                write(part, block)
                picture.add(part, block)
    if preview:
        picture.save(preview)


def describe_regions(
    source: PathLike,
    regions: PathLike,
    *,
    band: int | None = None,
    preview: PathLike | None = None,
    **options: Any,
) -> list[Row]:
    """Return the ``path``, ``label`` and Haralick features of each region of a label image.

    ``options`` go to `haralick_regions`. Both files are read whole. The label of a colour is
    given as ``#rrggbb``.
    """
    if preview:
        check_output(preview, [source, regions], [".png"])
    with open_raster(source, band) as raster, open_labels(regions, raster) as label_raster:
        with naming(source):
            check_size(math.prod(raster.shape))
        labels = label_raster[:, :]
        records = haralick_regions(raster[:, :], labels, **options)
    if not len(records):
        raise ValueError(f"{regions} has no label above 0")
    names = records.dtype.names or ()
    if preview:
        picture = Preview(labels.shape, names[1:])
        shown = labels[:: picture.step, :: picture.step]
        values = structured_to_unstructured(records[list(names[1:])])
        picture.values[shown > 0] = values[np.searchsorted(records["label"], shown[shown > 0])]
        picture.save(preview)
    return [
        {"path": str(source), **dict(zip(names, row, strict=True)), "label": label}
        for row, label in zip(records.tolist(), label_names(records["label"]), strict=True)
    ]


def _map_block(options: dict[str, Any], pixels: Array) -> tuple[Array]:
    values = structured_to_unstructured(haralick_map(pixels, **options)).astype(np.float32)
    values[_core.valid_pixels(as_image(pixels)) == 0] = np.nan
    return (values,)
