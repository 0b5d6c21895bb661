"""Arguments and options that several commands share."""

import ast
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option
from typer.core import TyperCommand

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
    list[str] | None,
    Option(metavar="NAME,NAME", help="For the method texture: rotation, scale, mirror, or none."),
]
Band = Annotated[int | None, Option(min=1, metavar="N", help="The band to read, counted from 1.")]
Bands = Annotated[
    list[str] | None,
    Option("--band", metavar="BAND", help="A band to read, by name or number from 1. Repeatable."),
]
Nodata = Annotated[
    float | None, Option(metavar="VALUE", help="Leave out the pixels that hold this value.")
]
Group = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="The label table's column of groups, such as patients, that are held out whole.",
    ),
]
Sheet = Annotated[Path | None, Option(help="Also draw a contact sheet (.png).")]
Preview = Annotated[Path | None, Option(help="Also draw a small picture of the result (.png).")]


class Command(TyperCommand):
    """Refuses a second value for an option that takes one, where the parser would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if given.count(option) > 1 and not option.multiple:
                ctx.fail(f"{option.opts[0]} is given twice; give it once")
        return super().parse_args(ctx, args)


def refuse_unused(reason: str, **given: Any) -> None:
    """Refuse the first of these options that has a value, since it would have no effect."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise typer.BadParameter(f"--{name.replace('_', '-')} {reason}")


def split_list(values: list[str] | None) -> list[str]:
    """Accept both a repeated option and a list with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def parse_bands(values: list[str] | None) -> int | str | list[int | str] | None:
    """Return one band's number or name, or a list if several are given."""
    bands: list[int | str] = [
        int(name) if name.isdecimal() else name for name in split_list(values)
    ]
    if values and not bands:
        raise typer.BadParameter("give a band's number or name", param_hint="--band")
    return bands[0] if len(bands) == 1 else bands or None


def parse_settings(
    settings: list[str] | None, invariances: list[str] | None = None, **named: Any
) -> dict[str, Any]:
    """Read each value as a Python literal, or else as text.

    ``named`` are the parameters that have options of their own, or None where those are not given.
    """
    if invariances is not None:
        named["invariances"] = tuple(name for name in split_list(invariances) if name != "none")
    parameters = {name: value for name, value in named.items() if value is not None}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise typer.BadParameter(f"{setting!r} is not NAME=VALUE", param_hint="--set")
        if name in parameters:
            raise typer.BadParameter(f"{name} is set twice; set it once", param_hint="--set")
        try:
            parameters[name] = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            parameters[name] = text
    return parameters


def examples(*lines: str) -> str:
    """Lay out the end of a command's help."""
    return "\b\nExamples:\n" + "\n".join(f"  texgeo {line}" for line in lines)
