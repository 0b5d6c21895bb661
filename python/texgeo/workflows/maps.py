"""Texture for every pixel of an image or volume file."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from texgeo import _core
from texgeo.greylevel.ranges import range_of
from texgeo.images.batches import Array, Batch, as_image
from texgeo.images.lazy import round_up
from texgeo.images.streams import one_by_one
from texgeo.images.tasks import connect
from texgeo.images.tiler import Operator, write_tiles
from texgeo.images.tiles import Layers
from texgeo.io.atomic import PathLike, check_distinct, check_output
from texgeo.io.errors import check_size, naming
from texgeo.io.preview import Preview
from texgeo.io.rasters import Band
from texgeo.io.volumes import VOLUME_SUFFIXES, Volume, write_volume
from texgeo.io.writers import RASTER_SUFFIXES, create_raster
from texgeo.runtime.arguments import whole_number
from texgeo.runtime.config import __version__
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.grey_layers import Scene, open_scene
from texgeo.workflows.measures import Measure, choose_measure

MAX_LAYERS = 4096
_FEW_LAYERS = 16
_TILE_SIDE, _CUBE_SIDE = 256, 48


def map_raster(
    source: PathLike,
    output: PathLike,
    *,
    band: Band = None,
    window: int | Sequence[int] = 7,
    nodata: float | None = None,
    volume: bool = False,
    preview: PathLike | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
    **options: Any,
) -> None:
    """Write the texture features of the window around each pixel of a file.

    The output has one float32 band for each input band, window, feature and direction, and NaN
    where the source has no data. TIFF and NIfTI keep the source's position, the bands' names and
    the settings. An image is read and written a tile at a time.

    Parameters
    ----------
    source : str or Path
        An image or a volume.
    output : str or Path
        A ``.tif`` or ``.npy`` file; for a volume also ``.nii`` or ``.nii.gz``.
    band : int, str or a list of them, optional
        Bands to map one by one, by name or number from 1. By default the grey value of all.
    window : int or list of int
        The odd side of each window.
    nodata : float, optional
        A value to leave out, besides any that the file declares.
    volume : bool
        Read a ``.npy`` file as ``(slices, h, w)``. Other formats say what they hold.
    preview : str or Path, optional
        A small ``.png`` of the result; of a volume, its middle slice.
    scheduler : str or distributed.Client, optional
        A Dask cluster to compute on.
    progress : callable
        Wraps the steps of the job, as ``rich.progress.track`` does.
    **options
        Those of `haralick_map`, with ``distance`` and ``directions``: ``"average"`` or ``"each"``,
        and any of the angles 0, 45, 90 and 135. If ``features`` names IBSI's tags or families,
        those of `grey_level_map`.

    Examples
    --------
    >>> texgeo.write_image("ramp.tif", np.arange(400.0).reshape(20, 20))
    >>> texgeo.map_raster("ramp.tif", "map.tif", window=[3, 5], features=["contrast", "entropy"])
    >>> texgeo.read_image("map.tif", band="entropy_w5").shape
    (20, 20)
    """
    windows = [whole_number("window", side) for side in np.array(window, object, ndmin=1)]
    if not windows or len(set(windows)) < len(windows):
        raise ValueError(f"window is {windows}; give one or more sides, each once")
    check_distinct(output, preview)
    if preview:
        check_output(preview, [source], [".png"])
    with open_scene(source, band, nodata, volume) as scene:
        check_output(output, [source], VOLUME_SUFFIXES if scene.volume else RASTER_SUFFIXES)
        measure = choose_measure(options, scene.volume, for_map=True)
        names = _layer_names(scene.names, windows, measure.names)
        _check_options(measure, windows, scene.volume)
        with connect(scheduler) as client:
            ranges = [measure.value_range] * len(scene.bands)
            if rule := measure.rule:
                ranges = [range_of([band], rule) for band in scene.extremes(progress)]
            settings = {
                "bands": scene.names,
                "windows": windows,
                "ranges": [np.asarray(span).tolist() for span in ranges],
                **measure.settings,
                "texgeo": __version__,
            }
            operator = _operator(measure, windows, ranges, scene)
            with _create(output, scene, names, settings, preview) as write:
                write_tiles(operator, Layers(scene.bands), write, client=client, progress=progress)


def _layer_names(bands: list[str], windows: list[int], columns: list[str]) -> list[str]:
    """Name a layer by what sets it apart, as in ``nir_contrast_w7``."""
    if (count := len(bands) * len(windows) * len(columns)) > MAX_LAYERS:
        raise ValueError(
            f"the map would have {count} bands, and the limit is {MAX_LAYERS}; "
            "choose fewer bands, windows or features"
        )
    prefixes = [f"b{name}_" if name.isdecimal() else f"{name}_" for name in bands]
    suffixes = [f"_w{side}" for side in windows]
    parts = (part if len(part) > 1 else [""] for part in (prefixes, suffixes))
    return [prefix + name + suffix for prefix, suffix, name in product(*parts, columns)]


def _check_options(measure: Measure, windows: list[int], volume: bool) -> None:
    """Map one pixel, so that bad options are refused before the file is read."""
    pixel = as_image(np.zeros((1,) * (4 if volume else 3)), volume=volume)
    for side in windows:
        measure.map(pixel, side, measure.value_range)


def _operator(measure: Measure, windows: list[int], ranges: list[Any], scene: Scene) -> Operator:
    """Tiles are small enough to stay in the cache, and large enough to repay their halo."""
    halo, layers = max(windows) // 2, len(ranges) * len(windows) * len(measure.names)
    volume, shape = scene.volume, scene.bands[0].shape
    unit = _CUBE_SIDE if volume else _TILE_SIDE
    side = round_up(max(unit * (2 if layers <= _FEW_LAYERS else 1), 4 * halo), unit)
    if measure.needs_whole:
        with naming(scene.like.path):
            check_size(math.prod(shape) * layers)
        side = max(shape)
    function = partial(_map_tile, measure, windows, ranges)
    return Operator(function, (np.float32, (layers,)), halo, side=side, volume=volume)


def _map_tile(measure: Measure, windows: list[int], ranges: list[Any], pixels: Batch) -> Array:
    """Return ``(*shape, layers)`` values, stored layer by layer as the files are."""
    layers = np.empty((len(ranges) * len(windows) * len(measure.names), *pixels.shape), np.float32)
    filled = 0
    for band, value_range in zip(one_by_one(pixels), ranges, strict=True):
        for values in (part for side in windows for part in measure.map(band, side, value_range)):
            _core.to_layers(band, values, layers[filled : filled + values.shape[-1]])
            filled += values.shape[-1]
    return np.moveaxis(layers, 0, -1)


@contextmanager
def _create(
    path: PathLike,
    scene: Scene,
    names: list[str],
    settings: dict[str, Any],
    preview: PathLike | None,
) -> Iterator[Callable[[Any, Array], None]]:
    """Give the function that stores a tile. The files appear when all is done."""
    shape = scene.bands[0].shape
    picture = Preview(shape[-2:], names) if preview else None
    if isinstance(scene.like, Volume):
        with naming(path):
            check_size(math.prod(shape) * len(names))
        whole = np.moveaxis(np.empty((len(names), *shape), np.float32), 0, -1)
        yield whole.__setitem__
        write_volume(path, whole, scene.like, names, json.dumps(settings))
        if picture:
            picture.add((slice(0, shape[1]), slice(0, shape[2])), whole[len(whole) // 2])
    else:
        tags = {key: v if isinstance(v, str) else json.dumps(v) for key, v in settings.items()}
        with create_raster(path, scene.like, np.float32, names, tags=tags) as write:

            def store(window: Any, block: Array) -> None:
                write(window, block)
                if picture:
                    picture.add(window, block)

            yield store
    if preview and picture:
        picture.save(preview)
