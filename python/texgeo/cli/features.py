"""`texgeo features`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import texgeo
from texgeo.cli import options, rasters
from texgeo.cli import regions as by_region
from texgeo.cli.terminal import tabulate
from texgeo.evaluation.methods import DESCRIPTORS

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "features photos -o features.csv",
        "features photos --descriptor ggd --set levels=3 --tile 64",
        "features scans --features rlm,szm --bin-width 25",
        "features cells.tif --regions nuclei.png --preview regions.png",
        "features images --regions masks --band DAPI --band GFP --features rlm,szm -o cells.csv",
        "features scene.tif --regions parcels.gpkg --field id -o parcels.csv",
    )
)
def features(
    sources: options.Sources,
    descriptor: Annotated[
        str, Option("--descriptor", "-d", metavar="NAME", help=f"One of {', '.join(DESCRIPTORS)}.")
    ] = "haralick",
    tile: options.Tile = None,
    regions: Annotated[
        Path | None,
        Option(
            help="A label image or polygons, or a folder with one for each image: a row a region."
        ),
    ] = None,
    field: Annotated[
        str | None, Option(metavar="NAME", help="The field that holds a polygon's id.")
    ] = None,
    features: Annotated[
        list[str] | None,
        Option(metavar="NAME,NAME", help="Haralick's features, or IBSI's tags and families."),
    ] = None,
    bin_width: rasters.BinWidth = None,
    directions: rasters.Directions = None,
    volume: rasters.Volume = False,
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
    parameters = options.parse_settings(
        settings,
        levels=levels,
        value_range=value_range,
        features=options.split_list(features) or None,
        bin_width=bin_width,
        directions=options.split_list(directions) or None,
    )
    bands: Any = options.parse_bands(band)
    if regions is None:
        options.refuse_unused("goes with --regions", preview=preview, field=field)
        job = partial(
            texgeo.describe_files,
            sources,
            descriptor,
            parameters=parameters,
            tile=tile,
            band=bands,
            nodata=nodata,
            volume=volume,
        )
        tabulate(job, sources, output, form)
        return
    if tile or descriptor not in ("haralick", "grey-levels"):
        raise typer.BadParameter("--regions takes no --tile, and only haralick or grey-levels")
    if descriptor == "grey-levels":
        parameters.setdefault("features", None)
    by_region.features(
        sources,
        regions,
        parameters,
        output,
        form,
        band=bands,
        field=field,
        nodata=nodata,
        volume=volume,
        preview=preview,
    )
