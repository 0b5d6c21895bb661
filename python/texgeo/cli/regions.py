"""`texgeo features --regions`."""

from pathlib import Path
from typing import Any

import typer

import texgeo
from texgeo.cli.terminal import check_table, emit
from texgeo.evaluation.methods import check_parameters


def features(
    sources: list[Path],
    regions: Path,
    band: int | None,
    preview: Path | None,
    parameters: dict[str, Any],
    output: Path | None,
    form: str | None,
) -> None:
    """Write a row of features for each region."""
    if len(sources) > 1 or sources[0].is_dir():
        raise typer.BadParameter("--regions takes one image")
    check_parameters(parameters, ("features", "levels", "offsets", "value_range"), "--regions")
    check_table(output, form, [*sources, regions])
    rows = texgeo.describe_regions(sources[0], regions, band=band, preview=preview, **parameters)
    emit(rows, output, form)
