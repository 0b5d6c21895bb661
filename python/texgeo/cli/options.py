"""Arguments and options that several commands share."""

import ast
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import texgeo


def _limit_threads(count: int | None) -> None:
    if count:
        # The linear algebra libraries read this when they load, which they have not done yet.
        os.environ["OMP_NUM_THREADS"] = str(count)
        texgeo.set_num_threads(count)


Data = Annotated[
    Path, Argument(help="A folder with a sub-folder a class, or a CSV table of path and label.")
]
Sources = Annotated[list[Path], Argument(help="Image files, or folders to search at any depth.")]
Tile = Annotated[
    int | None,
    Option(min=1, metavar="SIDE", help="Cut each image into square tiles of this many pixels."),
]
Seed = Annotated[
    int, Option(min=0, max=2**32 - 1, metavar="N", help="The seed of every random choice.")
]
Threads = Annotated[
    int | None,
    Option(
        min=1,
        max=1024,
        metavar="N",
        help="Threads; by default one a core.",
        callback=_limit_threads,
    ),
]
TableOutput = Annotated[
    Path | None, Option("--output", "-o", help="Write a .csv or .json file, in place of stdout.")
]
Format = Annotated[
    Literal["table", "csv", "json"] | None,
    Option("--format", help="The form of stdout; by default a table on a terminal, else CSV."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Set a parameter, such as levels=3. Repeatable."),
]
Invariances = Annotated[
    str | None,
    Option(metavar="NAME,NAME", help="For the method texture: rotation, scale, mirror, or none."),
]
Band = Annotated[int | None, Option(min=1, metavar="N", help="The band to read, counted from 1.")]
Preview = Annotated[Path | None, Option(help="Also draw a small picture of the result (.png).")]


def split_list(values: list[str] | None) -> list[str]:
    """Accept both a repeated option and a list with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def parse_settings(settings: list[str] | None, invariances: str | None = None) -> dict[str, Any]:
    """Read each value as a Python literal, or else as text."""
    parameters: dict[str, Any] = {}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise typer.BadParameter(f"{setting!r} is not NAME=VALUE", param_hint="--set")
        try:
            parameters[name] = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            parameters[name] = text
    if invariances is not None:
        parameters["invariances"] = tuple(n for n in split_list([invariances]) if n != "none")
    return parameters


def examples(*lines: str) -> str:
    """Lay out the end of a command's help."""
    return "\b\nExamples:\n" + "\n".join(f"  texgeo {line}" for line in lines)
