"""Texture for every region of image or volume files."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from texgeo.greylevel.ranges import Extremes, merged, range_of
from texgeo.greylevel.scene_regions import label_values
from texgeo.images.batches import Array, as_image
from texgeo.images.tasks import side_by_side
from texgeo.images.tiles import Source
from texgeo.io.atomic import PathLike, check_output
from texgeo.io.colours import label_names
from texgeo.io.errors import FileError, naming
from texgeo.io.labels import open_labels
from texgeo.io.polygons import is_polygon_file
from texgeo.io.preview import MAX_PANELS, Preview
from texgeo.io.rasters import Band
from texgeo.io.streaming import OnError
from texgeo.io.tables import Row
from texgeo.io.volumes import Volume, open_label_volume
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.grey_layers import Scene, open_scene
from texgeo.workflows.measures import Measure, choose_measure
from texgeo.workflows.region_files import Pair, pair_files
from texgeo.workflows.region_windows import measure_regions

T = TypeVar("T")

_BYTES: Extremes = (np.array([0.0, 255.0]), 0)


def describe_regions(
    source: PathLike | Iterable[PathLike],
    regions: PathLike,
    *,
    band: Band = None,
    field: str | None = None,
    nodata: float | None = None,
    volume: bool = False,
    preview: PathLike | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
    **options: Any,
) -> list[Row]:
    """Return a row of texture features for each region and band of image files.

    Large images are read by windows. Several images share each band's range of grey levels: 0 to
    255 for 8 bits, and otherwise one that is found from all of them.

    Parameters
    ----------
    source : str, Path or a list of them
        Images or volumes, or folders of them.
    regions : str or Path
        A label image, a label volume or polygons; or a folder with one of these for each image,
        which has the image's name, perhaps with an ending such as ``_mask``.
    band : int, str or a list of them, optional
        Bands to describe one by one, by name or number from 1. By default the grey value of all.
    field : str, optional
        The polygons' field that holds their id. By default they are numbered from 1.
    nodata, volume, progress
        As in `map_raster`.
    preview : str or Path, optional
        A small ``.png`` of the regions of one image, coloured by each feature.
    on_error : callable, optional
        Takes the error of a file that cannot be used, and the others go on. By default it is
        raised.
    **options
        Those of `haralick_regions`, with ``directions`` and ``distance`` as in `map_raster`. If
        ``features`` names IBSI's tags or families, those of `grey_level_features`.

    Returns
    -------
    list of dict
        ``path``, ``label``, the features, and the settings ``band``, ``levels``, ``range_low`` and
        ``range_high``. The label of a colour is ``#rrggbb``, and that of a polygon its id.

    Examples
    --------
    >>> texgeo.write_image("image.png", np.array([[0, 3, 0, 1, 1, 1]], np.uint8))
    >>> texgeo.write_image("labels.png", np.array([[1, 1, 1, 2, 2, 2]], np.uint8))
    >>> rows = texgeo.describe_regions("image.png", "labels.png", levels=4, features="contrast")
    >>> [(row["label"], row["contrast"]) for row in rows]
    [(1, 9.0), (2, 0.0)]
    """
    job = RegionJob(options, band, field, nodata, volume, preview)
    return list(job.rows(pair_files(source, regions), on_error=on_error, progress=progress))


class _Described(NamedTuple):
    """The regions of one file."""

    labels: list[Any]
    values: Array
    """``(bands, labels, columns)``."""
    columns: list[str]
    settings: list[Row]
    """Of each band."""


@dataclass(frozen=True)
class RegionJob:
    """The options of `describe_regions`."""

    options: Mapping[str, Any]
    band: Band = None
    field: str | None = None
    nodata: float | None = None
    volume: bool = False
    preview: PathLike | None = None

    def rows(
        self, pairs: list[Pair], *, on_error: OnError = None, progress: Progress = silent
    ) -> Iterator[Row]:
        """Yield the rows of each pair of files in turn."""
        alone = len(pairs) == 1
        if self.preview:
            if not alone:
                raise ValueError("a preview shows one image; leave it out, or give only one")
            check_output(self.preview, [pairs[0].image, *pairs[0].candidates], [".png"])
        rule = self._measure(self._has_volume_offsets()).rule
        ranges = None
        if rule == "robust" and not alone:
            pairs, ranges = self._shared_ranges(pairs, on_error, progress)
        describe = partial(self._describe, ranges, progress if alone else silent)
        columns = None
        for pair, found in _each(
            describe, pairs, "Describing", None if alone else on_error, progress
        ):
            if not found.labels:
                if alone:
                    raise FileError(f"{pair.regions()} has no label above 0")
                warnings.warn(f"{pair.regions()} has no label above 0", stacklevel=2)
            if found.columns != (columns := columns or found.columns):
                raise FileError(
                    f"{pair.image}: images and volumes differ in directions; run them apart"
                )
            for label, of_label in zip(found.labels, found.values.swapaxes(0, 1), strict=True):
                for values, settings in zip(of_label.tolist(), found.settings, strict=True):
                    features = dict(zip(columns, values, strict=True))
                    yield {"path": str(pair.image), "label": label, **features, **settings}

    def _has_volume_offsets(self) -> bool:
        return np.shape(self.options.get("offsets", ()))[-1:] == (3,)

    def _measure(self, volume: bool) -> Measure:
        """Describe a few pixels too, so that bad options are refused before a file is read."""
        measure = choose_measure(self.options, volume, for_map=False)
        labels = np.ones((2,) * (3 if volume else 2), np.uint8)
        measure.regions(as_image(0 * labels[..., None], volume=volume), labels, measure.value_range)
        return measure

    def _shared_ranges(
        self, pairs: list[Pair], on_error: OnError, progress: Progress
    ) -> tuple[list[Pair], list[Any]]:
        """Return the pairs that can be read, and one range a band for all of them."""

        def survey(pair: Pair) -> tuple[np.dtype[Any], list[Extremes]]:
            pair.regions()
            with open_scene(pair.image, self.band, self.nodata, self.volume) as scene:
                is_bytes = scene.dtype == np.uint8
                return scene.dtype, [_BYTES] * len(scene.bands) if is_bytes else scene.extremes()

        usable: list[Pair] = []
        bands: list[Extremes] = []
        first = None
        for pair, (dtype, found) in _each(survey, pairs, "Finding the range", on_error, progress):
            first = first or (pair.image, dtype)
            if _depth(dtype) != _depth(first[1]):
                raise FileError(
                    f"{pair.image} holds {dtype} and {first[0]} holds {first[1]}, which cannot "
                    "share grey levels; save all at one depth, or give a range"
                )
            bands = list(map(merged, zip(bands, found, strict=True))) if usable else found
            usable.append(pair)
        return usable, [range_of([band]) for band in bands]

    def _describe(self, ranges: list[Any] | None, progress: Progress, pair: Pair) -> _Described:
        path = pair.regions()
        with (
            open_scene(pair.image, self.band, self.nodata, self.volume) as scene,
            _open_regions(path, scene, self.field) as (labels, names),
        ):
            measure = choose_measure(self.options, scene.volume, for_map=False)
            if ranges is None and (rule := measure.rule):
                ranges = [range_of([band], rule) for band in scene.extremes(progress)]
            ranges = ranges or [measure.value_range] * len(scene.bands)
            with naming(pair.image):
                found, values = measure_regions(measure, scene.bands, labels, ranges, progress)
            if self.preview and len(found):
                _draw(self.preview, labels, found, values, scene.names, measure.names)
        shown = [
            names.get(n, text) for n, text in zip(found.tolist(), label_names(found), strict=True)
        ]
        settings = [_settings(measure, *band) for band in zip(scene.names, ranges, strict=True)]
        return _Described(shown, values, measure.names, settings)


def _depth(dtype: np.dtype[Any]) -> str | int:
    """Types of one depth may well hold the same units, as CT does in int16 and in uint16."""
    return dtype.kind if dtype.kind == "f" or dtype.itemsize == 1 else dtype.itemsize


def _each(
    function: Callable[[Pair], T],
    pairs: list[Pair],
    description: str,
    on_error: OnError,
    progress: Progress,
) -> Iterator[tuple[Pair, T]]:
    """Yield each pair with its result. Files are worked on side by side."""

    def attempt(pair: Pair) -> T | Exception:
        try:
            return function(pair)
        except (ValueError, OSError) as error:
            return error

    results = side_by_side(attempt, pairs)
    if len(pairs) > 1:
        results = iter(progress(results, total=len(pairs), description=description))
    for result, pair in zip(results, pairs, strict=True):
        if not isinstance(result, Exception):
            yield pair, result
        elif on_error is None:
            raise result
        else:
            on_error(result)


@contextmanager
def _open_regions(
    path: PathLike, scene: Scene, field: str | None
) -> Iterator[tuple[Source, Mapping[int, str]]]:
    if isinstance(scene.like, Volume):
        if is_polygon_file(path, field):
            raise FileError(f"{path}: polygons are flat; give a label volume for {scene.like.path}")
        yield Source(open_label_volume(path, scene.like)[..., None], volume=True), {}
        return
    with open_labels(path, scene.like, field=field) as labels:
        yield Source(labels), labels.names


def _settings(measure: Measure, band: str, span: Any) -> Row:
    low, high = (span, span) if span is None or isinstance(span, str) else map(float, span)
    recorded = {key: value for key, value in measure.settings.items() if key != "offsets"}
    name = int(band) if band.isdecimal() else band
    return {"band": name, **recorded, "range_low": low, "range_high": high}


def _draw(
    path: PathLike, labels: Source, found: Array, values: Array, bands: list[str], names: list[str]
) -> None:
    """Colour each region by each of its features. A volume shows its middle slice."""
    titles = [f"{band}: {name}" if len(bands) > 1 else name for band in bands for name in names]
    picture = Preview(labels.shape[-2:], titles)
    table = np.vstack([np.hstack(list(values)), np.full(len(titles), np.nan)])[:, :MAX_PANELS]
    middle = [slice(depth // 2, depth // 2 + 1) for depth in labels.shape[:-2]]
    for row, top in enumerate(range(0, labels.shape[-2], picture.step)):
        line = labels.read((*middle, slice(top, top + 1), slice(0, labels.shape[-1])))
        shown = label_values(line).ravel()[:: picture.step]
        picture.values[row] = table[np.where(shown > 0, np.searchsorted(found, shown), -1)]
    picture.save(path)
