"""`texgeo similar` and `texgeo cluster`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import texgeo
from texgeo.cli import options
from texgeo.cli.terminal import tabulate

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "similar photos query.jpg --sheet matches.png",
        "similar slide.svs patch.png --tile 256 --count 50 -o matches.csv",
    )
)
def similar(
    source: Annotated[Path, Argument(help="The folder, or with --tile the image, to search.")],
    queries: Annotated[list[Path], Argument(help="The images to match, or folders of them.")],
    count: Annotated[
        int, Option("--count", "-n", min=1, metavar="N", help="Matches for each query.")
    ] = 10,
    tile: options.Tile = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    sheet: options.Sheet = None,
    output: options.TableOutput = None,
    form: options.Format = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Find the images whose texture is most like that of each query."""
    job = partial(
        texgeo.find_similar,
        source,
        queries,
        count=count,
        tile=tile,
        band=options.parse_bands(band),
        nodata=nodata,
        sheet=sheet,
        seed=seed,
    )
    tabulate(job, [source, *queries], output, form)


@commands.command(
    epilog=options.examples(
        "cluster photos --sheet clusters.png", "cluster scene.tif --tile 64 -k 8 -o tiles.csv"
    )
)
def cluster(
    sources: options.Sources,
    clusters: Annotated[
        int | None,
        Option("--clusters", "-k", min=1, metavar="N", help="By default what fits best, up to 50."),
    ] = None,
    tile: options.Tile = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    sheet: options.Sheet = None,
    output: options.TableOutput = None,
    form: options.Format = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Group images by texture, without labels."""
    job = partial(
        texgeo.cluster_files,
        sources,
        clusters,
        tile=tile,
        band=options.parse_bands(band),
        nodata=nodata,
        sheet=sheet,
        seed=seed,
    )
    tabulate(job, sources, output, form)
