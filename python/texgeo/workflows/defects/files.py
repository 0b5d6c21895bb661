"""Runs a job on each of some image files, small or larger than memory."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from texgeo.estimators.defects.detector import DefectDetector
from texgeo.images.errors import ImageError
from texgeo.images.tasks import side_by_side
from texgeo.io.model_bands import open_for_model
from texgeo.io.models import reading_of
from texgeo.io.outcomes import name_file
from texgeo.io.rasters import Band, Raster
from texgeo.io.streaming import OnError
from texgeo.runtime.progress import Progress, silent

T = TypeVar("T")
Opener = Callable[[Path], Raster]

# A thread holds some 30 bytes a pixel, so larger files take turns and the threads share each.
_LARGE_PIXELS = 2**21
_LARGE = object()


def opener_for(detector: Any, band: Band = None, nodata: float | None = None) -> Opener:
    """Return a function that opens files as the detector's good ones were opened."""
    if not isinstance(detector, DefectDetector):
        raise ValueError(
            f"the model is a {type(detector).__name__}, which finds no defects; "
            "use one from `texgeo train --method defects`"
        )
    reading = reading_of(detector, band=band, nodata=nodata)
    return lambda path: open_for_model(path, reading)


def each_file(
    job: Callable[[Path, Raster, Progress], T],
    paths: Sequence[Path],
    opener: Opener,
    progress: Progress,
    on_error: OnError = None,
) -> Iterator[T]:
    """Yield the result of each file in order. One that fails raises, or goes to ``on_error``."""

    def attempt(path: Path, most: float = _LARGE_PIXELS, tiles: Progress = silent) -> Any:
        try:
            with opener(path) as raster:
                return job(path, raster, tiles) if math.prod(raster.shape[:2]) <= most else _LARGE
        except ImageError as error:
            return name_file(path, error)
        except (ValueError, OSError, MemoryError) as error:
            return error

    results = progress(side_by_side(attempt, paths), total=len(paths), description="Inspecting")
    for path, first in zip(paths, results, strict=True):
        result = attempt(path, math.inf, progress) if first is _LARGE else first
        if not isinstance(result, Exception):
            yield result
        elif on_error:
            on_error(result)
        else:
            raise result
