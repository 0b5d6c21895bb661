"""`texgeo features --regions`."""

from functools import partial
from pathlib import Path
from typing import Any

from texgeo.cli.terminal import tabulate


def features(
    sources: list[Path],
    regions: Path,
    parameters: dict[str, Any],
    output: Path | None,
    form: str | None,
    **reading: Any,
) -> None:
    """Write a row of features for each region. ``reading`` holds the fields of a `RegionJob`."""
    from texgeo.workflows.region_files import pair_files
    from texgeo.workflows.regions import RegionJob

    pairs = pair_files(sources, regions)
    inputs = [path for pair in pairs for path in (pair.image, *pair.candidates)]
    tabulate(partial(RegionJob(parameters, **reading).rows, pairs), inputs, output, form)
