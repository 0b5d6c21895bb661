"""`texgeo features`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import texgeo
from texgeo.cli import options
from texgeo.cli import regions as by_region
from texgeo.cli.terminal import tabulate
from texgeo.evaluation.methods import DESCRIPTORS

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "features photos -o features.csv",
        "features photos --descriptor ggd --set levels=3 --tile 64",
        "features cells.tif --regions nuclei.png --preview regions.png",
    )
)
def features(
    sources: options.Sources,
    descriptor: Annotated[
        str, Option("--descriptor", "-d", metavar="NAME", help=f"One of {', '.join(DESCRIPTORS)}.")
    ] = "haralick",
    tile: options.Tile = None,
    regions: Annotated[
        Path | None, Option(help="A label image: give Haralick features for each label but 0.")
    ] = None,
    levels: Annotated[int | None, Option(min=1, metavar="N", help="Grey levels.")] = None,
    value_range: Annotated[
        tuple[float, float] | None,
        Option("--range", metavar="LOW HIGH", help="What the levels span, in every row."),
    ] = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    preview: options.Preview = None,
    settings: options.Settings = None,
    output: options.TableOutput = None,
    form: options.Format = None,
    threads: options.Threads = None,
) -> None:
    """Write a row of features for each image, tile or region."""
    parameters = options.parse_settings(settings, levels=levels, value_range=value_range)
    bands: Any = options.parse_bands(band)
    if regions is None:
        if preview:
            raise typer.BadParameter("--preview goes with --regions")
        job = partial(
            texgeo.describe_files,
            sources,
            descriptor,
            parameters=parameters,
            tile=tile,
            band=bands,
            nodata=nodata,
        )
        tabulate(job, sources, output, form)
        return
    if tile or descriptor != "haralick":
        raise typer.BadParameter("--regions takes no --tile or --descriptor")
    by_region.features(sources, regions, bands, preview, parameters, output, form)
