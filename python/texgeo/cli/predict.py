"""`texgeo predict`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import texgeo
from texgeo.cli import defects, options
from texgeo.cli.terminal import check_table, emit, progress_bars, tabulate

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "predict model.texgeo new-photos",
        "predict model.texgeo a.jpg b.png --all-probabilities -o labels.csv",
        "predict model.texgeo slide.svs --tile 256 --blank 4 --raster map.tif --preview map.png",
        "predict detector.texgeo parts --overlays overlays --masks masks -o defects.csv",
    )
)
def predict(
    model: Annotated[Path, Argument(help="A file from `texgeo train`.")],
    sources: options.Sources,
    tile: options.Tile = None,
    overlap: Annotated[
        int | None, Option(min=0, metavar="PIXELS", help="What neighbouring tiles share.")
    ] = None,
    blank: Annotated[
        float | None,
        Option(
            min=0,
            metavar="DEVIATION",
            help="Skip tiles of at most this standard deviation; by default those of one value.",
        ),
    ] = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    all_probabilities: Annotated[
        bool, Option("--all-probabilities", help="Add a column for each class.")
    ] = False,
    raster: Annotated[
        Path | None, Option(help="Also write the tiles' classes as a .tif, .png or .npy file.")
    ] = None,
    probabilities: Annotated[
        Path | None, Option(help="Also write a .tif or .npy file with one band a class.")
    ] = None,
    preview: options.Preview = None,
    overlays: defects.Overlays = None,
    masks: defects.Masks = None,
    output: options.TableOutput = None,
    form: options.Format = None,
    threads: options.Threads = None,
) -> None:
    """Label images or tiles, or find defects. A novelty above 0.95 suggests an unknown texture."""
    estimator, inputs = texgeo.load(model), [model, *sources]
    reading: dict[str, Any] = {"band": options.parse_bands(band), "nodata": nodata}
    for_classes: dict[str, Any] = {"tile": tile, "overlap": overlap, "blank": blank}
    for_classes["all_probabilities"] = all_probabilities
    rasters: dict[str, Any] = {"raster": raster, "probabilities": probabilities, "preview": preview}
    if defects.is_detector(estimator):
        options.refuse_unused(defects.UNUSED, **for_classes, **rasters)
        pictures = {"overlays": overlays, "masks": masks}
        defects.predict(estimator, sources, inputs, output, form, **reading, **pictures)
        return
    options.refuse_unused(defects.ONLY, overlays=overlays, masks=masks)
    settings: dict[str, Any] = reading | for_classes | {"overlap": overlap or 0}
    if not any(rasters.values()):
        tabulate(
            partial(texgeo.predict_files, estimator, sources, **settings), inputs, output, form
        )
        return

    from texgeo.workflows.scenes import check_scene_outputs, label_scene

    if len(sources) > 1 or sources[0].is_dir():
        options.refuse_unused("takes one image", **rasters)
    check_table(output, form, inputs)
    check_scene_outputs(inputs, raster, probabilities, preview)
    with progress_bars() as progress:
        scene = partial(label_scene, estimator, sources[0], raster, probabilities, preview)
        emit(scene(progress=progress, **settings), output, form)
