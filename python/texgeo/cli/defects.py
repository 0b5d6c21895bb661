"""What `texgeo train`, `predict` and `evaluate` do with the method defects."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import texgeo
from texgeo.cli.terminal import check_table, emit, note, progress_bars, tabulate
from texgeo.io.atomic import check_output

METHOD = "defects"
UNUSED = "does not go with the method defects"
ONLY = "goes only with the method defects"

FalseAlarms = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="For the method defects: the share of good images to flag; by default 0.05.",
    ),
]
Overlays = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="For a defect detector: draw each image under its heat map."),
]
Masks = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="For a defect detector: write each image's mask of defects."),
]


def is_detector(model: Any) -> bool:
    from sklearn.base import OutlierMixin  # Naming the detector would import all that it needs.

    return isinstance(model, OutlierMixin)


def train(data: Path, output: Path, parameters: dict[str, Any], **reading: Any) -> None:
    from texgeo.workflows.defects.train import find_good_images

    _check_parameters(parameters)
    paths = find_good_images(data)
    check_output(output, paths)
    with progress_bars() as progress:
        detector = texgeo.train_detector(paths, progress=progress, **parameters, **reading)
    texgeo.save(detector, output)
    images = "1 good image" if len(paths) == 1 else f"{len(paths)} good images"
    note(f"wrote {output}: a defect detector from {images}")


def predict(
    detector: Any,
    sources: list[Path],
    inputs: list[Path],
    output: Path | None,
    form: str | None,
    **options: Any,
) -> None:
    tabulate(partial(texgeo.inspect_files, detector, sources, **options), inputs, output, form)


def evaluate(
    data: Path,
    parameters: dict[str, Any],
    report: Path | None,
    output: Path | None,
    form: str | None,
    **reading: Any,
) -> None:
    _check_parameters(parameters)
    check_table(output, form, [data])
    if report:
        check_output(report, [data], (".html", ".htm"))
    with progress_bars() as progress:
        evaluation = texgeo.evaluate_detector(data, progress=progress, **parameters, **reading)
    emit(evaluation.summary(), output, form)
    if report:
        texgeo.write_defect_report(evaluation, report)
        note(f"wrote {report}")


def _check_parameters(parameters: dict[str, Any]) -> None:
    if unknown := sorted(parameters.keys() - {"false_alarms"}):
        raise typer.BadParameter(f"the method defects has no {unknown[0]}, only false_alarms")
