"""Inspects files for defects."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from texgeo.estimators.defects.boxes import Defect
from texgeo.estimators.defects.detector import DefectDetector
from texgeo.estimators.defects.inspection import Inspection
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.io.datasets import find_images
from texgeo.io.rasters import Band, Raster
from texgeo.io.streaming import OnError
from texgeo.io.tables import Row
from texgeo.io.writers import create_raster
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.defects.files import each_file, opener_for

# A PNG is held whole, so larger masks are TIFF.
_PNG_PIXELS = 2**26
_DEFECT_COLUMNS = [*Defect._fields[:-1], "defect_score"]


def inspect_files(
    detector: DefectDetector,
    sources: PathLike | Iterable[PathLike],
    *,
    overlays: PathLike | None = None,
    masks: PathLike | None = None,
    band: Band = None,
    nodata: float | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Yield a row for each defect in some image files, and one for each good image.

    Files are read by windows, so a TIFF or ``.npy`` file may be larger than memory.

    Parameters
    ----------
    detector : DefectDetector
    sources : str, Path or a list of them
        Image files, or folders to search at any depth.
    overlays, masks : str or Path, optional
        Folders for ``NAME_overlay.png``, the image under its map, and for ``NAME_mask.png``, which
        is 255 at defects. They mirror the folders of the images. The mask of a positioned or very
        large image is a TIFF.
    band, nodata : optional
        As in `read_image`; by default as in training.
    on_error : callable, optional
        Takes the error of a file that cannot be used, which is then passed over.
    progress : callable, optional
        Wraps the loops over files and tiles, as ``rich.progress.track`` does.

    Yields
    ------
    dict
        The image's ``path``, ``verdict`` (``"good"`` or ``"defective"``), ``score`` (above 1 if
        defective) and number of ``defects``. Then a defect's ``top``, ``left``, ``bottom``,
        ``right``, ``pixels`` and ``defect_score``, which are None for a good image.

    Examples
    --------
    >>> texgeo.write_example_data("example")
    >>> detector = texgeo.train_detector("example/defects")
    >>> next(texgeo.inspect_files(detector, "example/defects/test/hole"))["verdict"]
    'defective'
    """
    opener, paths = opener_for(detector, band, nodata), find_images(sources)
    names = _output_names(paths) if overlays or masks else {}
    _check_folder(overlays, names, "_overlay.png")
    _check_folder(masks, names, "_mask.png", "_mask.tif")

    def inspect(path: Path, raster: Raster, tiles: Progress) -> list[Row]:
        outputs: dict[str, Any] = {}
        with ExitStack() as stack:
            if masks:
                streams = raster.position or math.prod(raster.shape[:2]) > _PNG_PIXELS
                target = _place(masks, names[path], "_mask.tif" if streams else "_mask.png")
                write = stack.enter_context(create_raster(target, raster, np.uint8, ["defects"]))
                outputs["on_defects"] = lambda window, found: write(window, found * np.uint8(255))
            if overlays:
                from texgeo.evaluation.figures import as_png  # loads Matplotlib
                from texgeo.workflows.defects.overlay import Overlay

                overlay = Overlay(raster)
                outputs["on_map"] = overlay.add
            inspection = detector.inspect(raster, progress=tiles, **outputs)
        if overlays:
            with atomic_output(_place(overlays, names[path], "_overlay.png")) as draft:
                draft.write_bytes(as_png(overlay.draw(overlay.picture(), inspection)))
        return _rows(path, inspection)

    for rows in each_file(inspect, paths, opener, progress, on_error):
        yield from rows


def _rows(path: Path, inspection: Inspection) -> list[Row]:
    image = {
        "path": str(path),
        "verdict": "defective" if inspection.defective else "good",
        "score": inspection.score,
        "defects": len(inspection.defects),
    }
    boxes: list[Row] = [
        dict(zip(_DEFECT_COLUMNS, defect, strict=True)) for defect in inspection.defects
    ]
    return [image | box for box in boxes or [dict.fromkeys(_DEFECT_COLUMNS)]]


def _output_names(paths: list[Path]) -> dict[Path, Path]:
    """Return each path from the images' common folder, with its suffix only if that is needed."""
    places = {path: path.parent.resolve() / path.name for path in paths}
    common = os.path.commonpath([place.parent for place in places.values()])
    stems = Counter(str(place.with_suffix("")).casefold() for place in set(places.values()))
    return {
        path: (place if stems[str(stem).casefold()] > 1 else stem).relative_to(common)
        for path, place in places.items()
        for stem in [place.with_suffix("")]
    }


def _check_folder(folder: PathLike | None, names: dict[Path, Path], *endings: str) -> None:
    if not folder:
        return
    if Path(folder).exists() and not Path(folder).is_dir():
        raise ValueError(f"{folder} is not a folder; name one, which may be new")
    inputs = set(map(os.path.realpath, names))
    for target in (Path(folder, f"{name}{end}") for name in names.values() for end in endings):
        if os.path.realpath(target) in inputs:
            raise ValueError(f"{target} is also an input; choose a folder apart from the images")


def _place(folder: PathLike, name: Path, ending: str) -> Path:
    target = Path(folder, f"{name}{ending}")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target
