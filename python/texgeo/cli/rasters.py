"""`texgeo map`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import texgeo
from texgeo.cli import options
from texgeo.cli.terminal import note, progress_bars

commands = typer.Typer()
Source = Annotated[Path, Argument(help="An image. With the geo extra, a TIFF is read by windows.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Compute on this Dask scheduler's workers.")
]


@commands.command(
    "map",
    epilog=options.examples(
        "map photo.png -o map.tif --preview map.png",
        "map scene.tif --band 4 --window 11 --features contrast,entropy -o texture.tif",
    ),
)
def map_(
    source: Source,
    output: Annotated[
        Path, Option("--output", "-o", help="A .tif or .npy file, with one band a feature.")
    ],
    window: Annotated[
        int, Option(min=1, metavar="SIDE", help="The odd side of the sliding window.")
    ] = 7,
    levels: Annotated[int, Option(min=1, metavar="N", help="Grey levels.")] = 32,
    value_range: Annotated[
        tuple[float, float] | None,
        Option("--range", metavar="LOW HIGH", help="What the levels span; by default the image."),
    ] = None,
    features: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,NAME",
            help="By default contrast, dissimilarity, homogeneity, energy, correlation, entropy.",
        ),
    ] = None,
    band: options.Band = None,
    preview: options.Preview = None,
    scheduler: Scheduler = None,
    threads: options.Threads = None,
) -> None:
    """Compute Haralick features in a window around every pixel."""
    chosen: dict[str, Any] = {"features": options.split_list(features)} if features else {}
    with progress_bars() as progress:
        texgeo.map_raster(
            source,
            output,
            band=band,
            window=window,
            levels=levels,
            value_range=value_range or "image",
            preview=preview,
            scheduler=scheduler,
            progress=progress,
            **chosen,
        )
    note(f"wrote {output}")
