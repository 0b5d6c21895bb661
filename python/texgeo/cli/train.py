"""`texgeo train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import texgeo
from texgeo.cli import defects, options
from texgeo.cli.terminal import note, progress_bars
from texgeo.evaluation.methods import METHODS
from texgeo.io.atomic import check_output

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "train photos -o model.texgeo",
        "train labels.csv --tile 128 --invariances rotation,mirror -o model.texgeo",
        "train good-parts --method defects -o detector.texgeo",
    )
)
def train(
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    method: Annotated[
        str, Option("--method", "-m", metavar="NAME", help=f"One of {', '.join(METHODS)}, defects.")
    ] = "texture",
    tile: options.Tile = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    group: options.Group = None,
    invariances: options.Invariances = None,
    false_alarms: defects.FalseAlarms = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Learn from labelled images, or for defects from a folder of good ones, and save the model."""
    parameters = options.parse_settings(settings, invariances, false_alarms=false_alarms)
    if method == defects.METHOD:
        options.refuse_unused(defects.UNUSED, tile=tile, group=group)
        defects.train(data, output, parameters, band=options.parse_bands(band), nodata=nodata)
        return
    options.refuse_unused(defects.ONLY, false_alarms=false_alarms)
    dataset = texgeo.read_dataset(data, file_classes=tile is not None, group=group)
    check_output(output, [data, *dataset.paths])
    with progress_bars() as progress:
        model = texgeo.train(
            dataset,
            method,
            parameters=parameters,
            tile=tile,
            band=options.parse_bands(band),
            nodata=nodata,
            seed=seed,
            progress=progress,
        )
    texgeo.save(model, output)
    classes = "1 class" if len(model.classes_) == 1 else f"{len(model.classes_)} classes"
    note(f"wrote {output}: {classes} from {len(dataset.paths)} files")
