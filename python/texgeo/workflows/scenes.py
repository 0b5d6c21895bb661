"""Labels the tiles of one scene or slide, and writes them as rasters and as a heat map."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from texgeo.evaluation.heat_maps import HeatMap, class_colours
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, atomic_output, check_distinct, check_output
from texgeo.io.streaming import map_samples
from texgeo.io.tables import TABLE_SUFFIXES, Row, write_table
from texgeo.io.writers import RASTER_SUFFIXES, create_raster
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.cells import Cells
from texgeo.workflows.predict import Prediction, as_row, predict, prepare, probability_columns


def predict_raster(
    model: Any,
    source: PathLike,
    output: PathLike | None = None,
    *,
    probabilities: PathLike | None = None,
    preview: PathLike | None = None,
    table: PathLike | None = None,
    progress: Progress = silent,
    **options: Any,
) -> None:
    """Label the tiles of one image file of any size, and write a raster of the classes.

    A pixel of the outputs is a cell of ``tile − overlap`` pixels a side, and they keep the source's
    position. A cell's probabilities are the mean of those of the tiles over it, weighed by area.

    Parameters
    ----------
    model : estimator
        As in `predict_files`.
    source : path
    output : path, optional
        A ``.tif``, ``.png`` or ``.npy`` file. It holds k for ``model.classes_[k - 1]``, and 0 where
        no tile was labelled.
    probabilities : path, optional
        A ``.tif`` or ``.npy`` file, with one float32 band a class.
    preview : path, optional
        A ``.png`` picture of the image, the classes, the novelty and each class's probability.
    table : path, optional
        A ``.csv`` or ``.json`` file of the rows of `predict_files`.
    progress, **options
        As in `predict_files`: ``tile``, ``overlap``, ``blank``, ``band``, ``nodata`` and
        ``all_probabilities``.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> model = texgeo.train("example/photos", "ggd", tile=64)
    >>> texgeo.predict_raster(model, "example/mosaic.png", "classes.npy", overlap=32)
    >>> classes = texgeo.read_image("classes.npy")
    >>> classes.shape, str(model.classes_[classes[8, 8] - 1])
    ((16, 16), 'brick')
    """
    check_distinct(output, probabilities, preview, table)
    rows = label_scene(model, source, output, probabilities, preview, progress=progress, **options)
    if table:
        check_output(table, [source], TABLE_SUFFIXES)
        write_table(rows, table)
    else:
        deque(rows, maxlen=0)


def label_scene(
    model: Any,
    source: PathLike,
    output: PathLike | None,
    probabilities: PathLike | None,
    preview: PathLike | None,
    *,
    tile: int | None = None,
    overlap: int = 0,
    blank: float | None = None,
    band: Any = None,
    nodata: float | None = None,
    all_probabilities: bool = False,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Yield the row of each tile. The outputs of `predict_raster` appear after the last."""
    check_scene_outputs([source], output, probabilities, preview)
    opener, tiling = prepare(model, tile, overlap, blank, band, nodata)
    if tiling is None:
        raise ValueError("a raster or a preview is made of tiles; give their side (--tile)")
    names = probability_columns(model) if all_probabilities or probabilities else []
    classes = [str(name) for name in model.classes_]
    with opener(Path(source)) as raster:
        shape = raster.shape[:2]
        cells = Cells(tiling, shape, model.classes_.tolist())
        grid = raster.coarsened(tiling.step, cells.shape)
    picture = HeatMap(shape, tiling.step, classes) if preview else None
    tags: dict[str, Any] = {"tile": tiling.side, "overlap": overlap}
    tags |= {f"class_{number}": name for number, name in enumerate(classes, 1)}

    with ExitStack() as files:
        write_classes = write_shares = None
        if output:
            dtype, colours = np.min_scalar_type(len(classes)), class_colours(len(classes))
            raster = create_raster(output, grid, dtype, ["class"], tags=tags, colours=colours)
            write_classes = files.enter_context(raster)
        if probabilities:
            raster = create_raster(probabilities, grid, np.float32, classes, tags=tags)
            write_shares = files.enter_context(raster)

        def write(finished: Iterable[tuple[int, Array]]) -> None:
            for row, values in finished:
                window, shares = (slice(row, row + 1), slice(None)), values[:, :-1]
                if write_classes:
                    write_classes(window, (shares.argmax(axis=1) + 1) * ~np.isnan(shares[:, 0]))
                if write_shares:
                    write_shares(window, shares)
                if picture:
                    picture.add_cells(row, values)

        function = partial(_predict_and_shrink, model, picture)
        results = map_samples(function, [Path(source)], opener, tiling, progress)
        for place, (prediction, pixels) in results:
            write(cells.add(place, prediction))
            if picture:
                picture.add_pixels(place.row, place.column, pixels)
            yield as_row(place, prediction, True, names if all_probabilities else [])
        write(cells.finish())
        if picture and preview:
            files.enter_context(atomic_output(preview)).write_bytes(picture.render())


def check_scene_outputs(
    inputs: list[Any],
    output: PathLike | None,
    probabilities: PathLike | None,
    preview: PathLike | None,
) -> None:
    check_distinct(output, probabilities, preview)
    kinds = (
        (output, [*RASTER_SUFFIXES, ".png"]),
        (probabilities, RASTER_SUFFIXES),
        (preview, [".png"]),
    )
    for path, suffixes in kinds:
        if path:
            check_output(path, inputs, suffixes)


def _predict_and_shrink(
    model: Any, picture: HeatMap | None, images: list[Array]
) -> Iterable[tuple[Prediction, Any]]:
    shrunk = [picture and picture.shrink(image) for image in images]
    return zip(predict(model, images), shrunk, strict=True)
