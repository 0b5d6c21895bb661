"""An image or volume file, opened as the grey layers that are measured one by one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from texgeo.greylevel.ranges import Extremes, extremes, merged
from texgeo.images.batches import Batch
from texgeo.images.streams import one_by_one
from texgeo.images.tiler import plan, scan
from texgeo.images.tiles import Layers, Source, Tile
from texgeo.io.atomic import PathLike
from texgeo.io.rasters import Band, Raster, open_raster
from texgeo.io.volumes import Volume, is_volume, open_volume
from texgeo.runtime.progress import Progress, silent

_SCAN_SIDE = 2048


@dataclass(frozen=True)
class Scene:
    """Each chosen band of a file or, if none is chosen, the grey value of all."""

    bands: list[Source]
    names: list[str]
    """Each band's name or number, or ``"all"``."""
    dtype: np.dtype[Any]
    like: Raster | Volume
    """The grid that labels and outputs share."""

    @property
    def volume(self) -> bool:
        return self.bands[0].volume

    def extremes(self, progress: Progress = silent) -> list[Extremes]:
        """Read the scene once, and return what each band's range depends on."""
        layers = Layers(self.bands)
        parts = plan(layers, _SCAN_SIDE)
        found = [merged([])] * len(self.bands)
        steps = scan(_extremes, layers, parts)
        for part in progress(steps, total=len(parts), description="Finding the range"):
            found = list(map(merged, zip(found, part, strict=True)))
        return found


@contextmanager
def open_scene(path: PathLike, band: Band, nodata: float | None, volume: bool) -> Iterator[Scene]:
    """Open a file. ``volume`` says that it is one, where its format cannot."""
    chosen: list[Any] = (
        [band] if band is None or isinstance(band, int | str | np.integer) else [*band]
    )
    if not chosen:
        raise ValueError("band is empty; give a number from 1, or a name")
    volume = volume or is_volume(path)
    with ExitStack() as stack:
        files: list[Any] = [
            open_volume(path, one, nodata=nodata)
            if volume
            else stack.enter_context(open_raster(path, one, nodata=nodata))
            for one in chosen
        ]
        names = ["all"] if band is None else [file.names[0].removeprefix("band ") for file in files]
        if len(set(names)) < len(names):
            if not volume and len({file.numbers[0] for file in files}) == len(files):
                names = [str(file.numbers[0]) for file in files]
            else:
                raise ValueError(f"{path}: a band is chosen twice; give each once")
        if volume:
            pixels = [
                file.values if file.values.ndim == 4 else file.values[..., None] for file in files
            ]
        else:
            pixels = files
        sources = [Source(layer, volume=volume) for layer in pixels]
        yield Scene(sources, names, pixels[0].dtype, files[0])


def _extremes(pixels: Batch, _: Tile) -> list[Extremes]:
    return list(map(extremes, one_by_one(pixels)))
