"""`texgeo map`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import texgeo
from texgeo.cli import options
from texgeo.cli.terminal import note, progress_bars

commands = typer.Typer()
Source = Annotated[Path, Argument(help="An image file. A TIFF is read by windows.")]
Volume = Annotated[bool, Option("--volume", help="Read .npy files as (slices, h, w).")]
BinWidth = Annotated[
    float | None, Option(metavar="WIDTH", help="For IBSI's features: levels of this width.")
]
Directions = Annotated[
    list[str] | None,
    Option(
        metavar="NAME,NAME",
        help="average (the default), each or merge; and any of the angles 0, 45, 90, 135.",
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Compute on this Dask scheduler's workers.")
]


@commands.command(
    "map",
    epilog=options.examples(
        "map photo.png -o map.tif --preview map.png",
        "map scene.tif --band 4 --window 11 --features contrast,entropy -o texture.tif",
        "map scene.tif --band red --band nir --window 5 --window 15 --directions each -o all.tif",
        "map ct.nii.gz --window 3 --features rlm,ngt_coarseness --bin-width 25 -o map.nii.gz",
    ),
)
def map_(
    source: Source,
    output: Annotated[
        Path,
        Option("--output", "-o", help="A .tif or .npy file, or NIfTI, with one band a feature."),
    ],
    window: Annotated[
        list[str] | None,
        Option(metavar="SIDE", help="The odd side of the window; by default 7. Repeatable."),
    ] = None,
    features: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,NAME",
            help="By default contrast, dissimilarity, homogeneity, energy, correlation, entropy. "
            "Or IBSI's tags and families, such as cm_contrast or rlm.",
        ),
    ] = None,
    levels: Annotated[
        int | None, Option(min=1, metavar="N", help="Grey levels; by default 32.")
    ] = None,
    bin_width: BinWidth = None,
    value_range: Annotated[
        tuple[float, float] | None,
        Option(
            "--range",
            metavar="LOW HIGH",
            help="What the levels span; by default each band, without far pixels.",
        ),
    ] = None,
    directions: Directions = None,
    distance: Annotated[
        int | None, Option(min=1, metavar="N", help="Between the pixels of a pair; by default 1.")
    ] = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    volume: Volume = False,
    settings: options.Settings = None,
    preview: options.Preview = None,
    scheduler: Scheduler = None,
    threads: options.Threads = None,
) -> None:
    """Compute texture features in a window around every pixel or voxel."""
    sides = options.split_list(window or ["7"])
    if not all(side.isdecimal() for side in sides):
        raise typer.BadParameter("give odd numbers, such as 7", param_hint="--window")
    parameters = options.parse_settings(
        settings,
        features=options.split_list(features) or None,
        levels=levels,
        bin_width=bin_width,
        value_range=value_range,
        directions=options.split_list(directions) or None,
        distance=distance,
    )
    arguments: dict[str, Any] = {
        "band": options.parse_bands(band),
        "window": list(map(int, sides)),
        "nodata": nodata,
        "volume": volume,
        "preview": preview,
        "scheduler": scheduler,
    }
    if own := sorted(set(parameters) & {*arguments, "source", "output", "progress"}):
        raise typer.BadParameter(f"{own[0]} is no setting; see --help", param_hint="--set")
    with progress_bars() as progress:
        texgeo.map_raster(source, output, progress=progress, **arguments, **parameters)
    note(f"wrote {output}")
