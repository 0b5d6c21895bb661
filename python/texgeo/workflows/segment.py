"""Label the pixels of image files, stacks and folders."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from texgeo.estimators.segmenter.segmenter import TextureSegmenter
from texgeo.evaluation.agreement import Agreement
from texgeo.images.tasks import connect
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Paths, as_paths, find_images, stem
from texgeo.io.models import reading_of
from texgeo.io.rasters import Band
from texgeo.io.streaming import OnError
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.segment_file import FileLabeller
from texgeo.workflows.segment_inputs import pair_files
from texgeo.workflows.segment_outputs import Outputs


def segment_raster(
    segmenter: Any,
    source: Paths,
    output: PathLike,
    *,
    band: Band = None,
    nodata: float | None = None,
    probabilities: PathLike | None = None,
    preview: PathLike | None = None,
    truth: Paths | None = None,
    field: str | None = None,
    scheduler: Any = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Agreement | None:
    """Write the label of each pixel of image files, and 0 where a pixel is left out.

    Parameters
    ----------
    segmenter : TextureSegmenter
    source : path, or several
        An image or a stack. For a folder or a list, the three outputs are folders, which get a
        file named after each image.
    output : path
        A ``.tif``, ``.png`` or ``.npy`` file; for a stack, TIFF, NIfTI or ``.npy``.
    band, nodata : optional
        As in `train_segmenter`; by default the model's.
    probabilities : path, optional
        A second output, with one float32 band a class.
    preview : path, optional
        A small ``.png`` of the labels over the image, or over the middle slice.
    truth : path, or several, optional
        True labels or polygons, paired with the images as strokes are. 0 is unknown.
    field : str, optional
        The field of those polygons that holds their class.
    scheduler : str or distributed.Client, optional
        Computes on a Dask cluster.
    on_error : callable, optional
        Takes the error of one file among several, and lets the others finish.
    progress : callable, optional
        Wraps the steps, as `rich.progress.track` does.

    Returns
    -------
    Agreement or None
        With ``truth``, the scores over all of its pixels.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> model = texgeo.train_segmenter("example/mosaic.png", "example/strokes.png")
    >>> truth = "example/regions.png"
    >>> texgeo.segment_raster(model, "example/mosaic.png", "labels.png", truth=truth).kappa > 0.9
    True
    """
    _check_segmenter(segmenter)
    reading = reading_of(segmenter, band=band, nodata=nodata)
    outputs, sources = Outputs(output, probabilities, preview), as_paths(source)
    is_one = isinstance(source, str | os.PathLike) and not sources[0].is_dir()
    truths = pair_files(find_images(sources), truth) if truth else {}
    with connect(scheduler) as client:
        files = FileLabeller(segmenter, reading, field, client)
        if is_one:
            total = files.label(sources[0], outputs, truths.get(sources[0]), progress)
            return total if truth else None
        total, plans = Agreement(), _in_folders(sources, outputs, list(truths.values()))
        for path in progress(plans, total=len(plans), description="Labelling"):
            try:
                total.pairs += files.label(path, plans[path], truths.get(path)).pairs
            except (ValueError, OSError) as error:
                if on_error is None:
                    raise
                on_error(error)
    return total if truth else None


def _check_segmenter(segmenter: Any) -> None:
    if not isinstance(segmenter, TextureSegmenter):
        raise ValueError(
            f"the model is a {type(segmenter).__name__}, which does not label pixels; "
            "use one from `texgeo segment --save-model`"
        )
    if "classes_" not in vars(segmenter):
        raise ValueError("the segmenter is not fitted; give it strokes first")


def _in_folders(
    sources: Sequence[Path], folders: Outputs, others: Sequence[Path]
) -> dict[Path, Outputs]:
    """Name the outputs of each image, at its place within its source, and make their folders."""
    folders.check_folders()
    plans = {}
    for source in sources:
        for path in find_images(source):
            place = path.parent.relative_to(source) if source.is_dir() else Path()
            kind = ".nii.gz" if ".nii" in path.suffixes else ".tif"
            names = [place / f"{stem(path)}{suffix}" for suffix in (kind, kind, ".png")]
            plans[path] = Outputs._make(
                folder and Path(folder, name) for folder, name in zip(folders, names, strict=True)
            )
    inputs = {os.path.realpath(path) for path in (*plans, *others)}
    owners: dict[str, Path] = {}
    for path, outputs in plans.items():
        for output in filter(None, outputs):
            if (real := os.path.realpath(output)) in inputs:
                raise ValueError(f"{output} is also an input; choose another folder")
            if owners.setdefault(real, path) != path:
                raise ValueError(f"{owners[real]} and {path} would both give {output}; rename one")
    for real in owners:
        Path(real).parent.mkdir(parents=True, exist_ok=True)
    return plans
