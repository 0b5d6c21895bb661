"""`texgeo train`, `texgeo predict` and `texgeo features`."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import texgeo
from texgeo.cli import options
from texgeo.cli.terminal import Failures, check_table, emit, note, progress_bars
from texgeo.evaluation.methods import DESCRIPTORS, METHODS, check_parameters
from texgeo.io.atomic import check_output
from texgeo.io.tables import Row

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "train photos -o model.texgeo",
        "train labels.csv --tile 128 --invariances rotation,mirror -o model.texgeo",
    )
)
def train(
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    method: Annotated[
        str, Option("--method", "-m", metavar="NAME", help=f"One of {', '.join(METHODS)}.")
    ] = "texture",
    tile: options.Tile = None,
    invariances: options.Invariances = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Learn from labelled images, and save the model."""
    parameters = options.parse_settings(settings, invariances)
    dataset = texgeo.read_dataset(data, file_classes=tile is not None)
    check_output(output, [data, *dataset.paths])
    with progress_bars() as progress:
        model = texgeo.train(
            dataset, method, parameters=parameters, tile=tile, seed=seed, progress=progress
        )
    texgeo.save(model, output)
    classes = "1 class" if len(model.classes_) == 1 else f"{len(model.classes_)} classes"
    note(f"wrote {output}: {classes} from {len(dataset.paths)} files")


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
    job = partial(texgeo.predict_files, texgeo.load(model), sources, tile=tile)
    _tabulate(job, [model, *sources], output, form)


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
    band: options.Band = None,
    preview: options.Preview = None,
    settings: options.Settings = None,
    output: options.TableOutput = None,
    form: options.Format = None,
    threads: options.Threads = None,
) -> None:
    """Write a row of features for each image, tile or region."""
    parameters = options.parse_settings(settings)
    if regions is None:
        if preview:
            raise typer.BadParameter("--preview goes with --regions")
        job = partial(
            texgeo.describe_files, sources, descriptor, parameters=parameters, tile=tile, band=band
        )
        _tabulate(job, sources, output, form)
        return
    if tile or descriptor != "haralick" or len(sources) > 1 or sources[0].is_dir():
        raise typer.BadParameter("--regions takes one image, and no --tile or --descriptor")
    check_parameters(parameters, ("features", "levels", "offsets", "value_range"), "--regions")
    check_table(output, form, [*sources, regions])
    rows = texgeo.describe_regions(sources[0], regions, band=band, preview=preview, **parameters)
    emit(rows, output, form)


def _tabulate(
    job: Callable[..., Iterable[Row]],
    inputs: list[Path],
    output: Path | None,
    form: str | None,
) -> None:
    check_table(output, form, inputs)
    failures = Failures()
    with progress_bars() as progress:
        emit(failures.guard(job(on_error=failures, progress=progress)), output, form)
    failures.finish()
