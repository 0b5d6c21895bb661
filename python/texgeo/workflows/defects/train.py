"""Fits a defect detector to files."""

from collections.abc import Iterable
from functools import partial
from os import PathLike as OsPath
from pathlib import Path

from texgeo.estimators.defects.detector import DefectDetector
from texgeo.estimators.defects.training import GoodImage
from texgeo.images.errors import ImageError
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import find_images
from texgeo.io.model_bands import shared_bands
from texgeo.io.models import keep_reading
from texgeo.io.outcomes import name_file
from texgeo.io.rasters import Band, open_raster
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.defects.layout import sub_folder


def find_good_images(sources: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return the images given, but of a folder in MVTec's layout only those for training."""
    given = [sources] if isinstance(sources, str | OsPath) else sources
    return find_images([sub_folder(Path(each), "train", "good") or each for each in given])


def train_detector(
    sources: PathLike | Iterable[PathLike],
    *,
    false_alarms: float = 0.05,
    band: Band = None,
    nodata: float | None = None,
    progress: Progress = silent,
) -> DefectDetector:
    """Return a `DefectDetector` fitted to files of good samples, which are read by windows.

    Parameters
    ----------
    sources : str, Path or a list of them
        Image files, or folders to search at any depth. Of a folder that has ``train/good``, only
        that is used.
    false_alarms : float
        The share of good images that may be called defective.
    band, nodata : optional
        As in `read_image`. The detector keeps them for the files that it inspects.
    progress : callable, optional
        Wraps each pass over the images, as ``rich.progress.track`` does.

    Returns
    -------
    DefectDetector

    Examples
    --------
    >>> texgeo.write_example_data("example")
    >>> detector = texgeo.train_detector("example/defects/train/good")
    >>> detector.predict([texgeo.read_image("example/defects/test/hole/00.png")])
    array([-1])
    """
    paths, images = find_good_images(sources), []
    band_names = shared_bands(paths, band)
    for path in paths:
        opener = partial(open_raster, path, band, nodata=nodata)
        with opener() as raster:
            images.append(GoodImage(raster.shape[:2], opener))
    try:
        detector = DefectDetector(false_alarms).fit_images(images, progress)
    except ImageError as error:
        raise name_file(paths[error.index], error) from None
    keep_reading(detector, band=band, nodata=nodata, band_names=band_names)
    return detector
