"""`texgeo predict`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import texgeo
from texgeo.cli import defects, options
from texgeo.cli.terminal import tabulate

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "predict model.texgeo new-photos", "predict model.texgeo a.jpg b.png -o labels.csv"
    )
)
def predict(
    model: Annotated[Path, Argument(help="A file from `texgeo train`.")],
    sources: options.Sources,
    tile: options.Tile = None,
    output: options.TableOutput = None,
    form: options.Format = None,
    threads: options.Threads = None,
) -> None:
    """Label images. A novelty above 0.95 suggests a texture of no known class."""
    estimator = texgeo.load(model)
    if defects.is_detector(estimator):
        defects.predict(estimator, sources, [model, *sources], output, form)
        return
    job = partial(texgeo.predict_files, estimator, sources, tile=tile)
    tabulate(job, [model, *sources], output, form)
