"""One self-contained HTML page about an evaluation."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from texgeo.evaluation.curves import LearningCurve, summarize_curves
from texgeo.evaluation.figures import as_png, thumbnail
from texgeo.evaluation.plots import plot_class_spread, plot_confusion, plot_learning_curves
from texgeo.images.batches import Array
from texgeo.images.patches import apply_gain
from texgeo.images.streams import chunks
from texgeo.io.atomic import PathLike, check_output
from texgeo.io.rasters import open_raster
from texgeo.io.samples import read_sample
from texgeo.wavelets.transformers import WaveletSIRV
from texgeo.workflows.evaluate import Evaluation
from texgeo.workflows.pages import REPORT_SUFFIXES, address, figure_address, write_page

_MISTAKES = 12
_SPREAD_SAMPLES = 30


def write_report(evaluation: Evaluation, path: PathLike) -> None:
    """Write learning curves, confusion, scores by class, mistakes and the classes' spread.

    Parameters
    ----------
    evaluation : Evaluation
        Its files are read again, for the pictures.
    path : path
        An ``.html`` file, which needs no other file and runs no script.

    Examples
    --------
    >>> import pathlib, texgeo
    >>> texgeo.write_example_data("example")
    >>> texgeo.write_report(texgeo.evaluate("example/photos", "ggd", runs=1), "report.html")
    >>> "3 classes, 42 files" in pathlib.Path("report.html").read_text(encoding="utf-8")
    True
    """
    files = {origin.path for origin in evaluation.origins}
    check_output(path, files, REPORT_SUFFIXES)
    first = next(iter(evaluation.curves.values()))
    side = min(4.5 + len(first.classes) / 8, 11)
    methods = [
        {
            "name": name,
            "confusion": figure_address(partial(plot_confusion, curve), (side + 1, side)),
            "classes": _class_scores(curve),
            "mistakes": _worst_mistakes(evaluation, curve),
        }
        for name, curve in evaluation.curves.items()
    ]
    write_page(
        "report.html",
        path,
        evaluation=evaluation,
        first=first,
        files=len(files),
        scores=summarize_curves(evaluation.curves),
        curves=figure_address(partial(plot_learning_curves, evaluation.curves), (6.5, 4.2)),
        spread=_spread(evaluation, first),
        methods=methods,
    )


def _reread(evaluation: Evaluation, samples: Iterable[int]) -> Iterator[Array]:
    origins = (evaluation.origins[sample] for sample in samples)
    for path, own in groupby(origins, attrgetter("path")):
        with open_raster(path, evaluation.band, nodata=evaluation.nodata) as raster:
            for _, row, column, gain in own:
                yield apply_gain(read_sample(raster, row, column, evaluation.tile), gain)


def _spread(evaluation: Evaluation, curve: LearningCurve) -> str:
    members = (np.flatnonzero(curve.truth == code) for code in range(len(curve.classes)))
    samples = np.concatenate([own[:: -(-len(own) // _SPREAD_SAMPLES)] for own in members])
    images = chunks(map(np.ma.copy, _reread(evaluation, samples)), lambda image: image)
    signatures = np.concatenate([WaveletSIRV().transform(chunk) for chunk in images])
    labels = curve.classes[curve.truth[samples]]
    return figure_address(partial(plot_class_spread, signatures, labels), (9, 6))


def _class_scores(curve: LearningCurve) -> list[dict[str, Any]]:
    """Return a row a class, the least well recognised first. Untested ones have none."""
    counts = curve.confusion
    right = np.diag(counts)
    wrong = counts - np.diag(right)
    actual, predicted = counts.sum(axis=1), counts.sum(axis=0)
    samples = np.bincount(curve.truth, curve.votes.any(axis=1)).astype(int)
    return [
        {
            "name": curve.classes[code],
            "samples": samples[code],
            "recall": right[code] / actual[code],
            "precision": right[code] / predicted[code] if predicted[code] else np.nan,
            "f1": 2 * right[code] / (actual[code] + predicted[code]),
            "taken_for": curve.classes[wrong[code].argmax()] if wrong[code].any() else "",
        }
        for code in np.argsort(right / np.maximum(actual, 1), kind="stable")
        if actual[code]
    ]


def _worst_mistakes(evaluation: Evaluation, curve: LearningCurve) -> list[dict[str, Any]]:
    """Return the samples that were wrong in the largest share of their tests."""
    tests = curve.votes.sum(axis=1)
    wrong = curve.votes.copy()
    wrong[np.arange(len(wrong)), curve.truth] = 0
    errors = wrong.sum(axis=1)
    # Ties go to a fixed shuffle, or the first class would fill the page.
    ties = np.random.default_rng(0).permutation(len(errors))
    order = np.lexsort((ties, -errors, -errors / np.maximum(tests, 1)))[:_MISTAKES]
    worst = order[errors[order] > 0]
    return [
        {
            "picture": address(as_png(thumbnail(pixels))),
            "origin": evaluation.origins[sample],
            "truth": curve.classes[curve.truth[sample]],
            "taken_for": curve.classes[wrong[sample].argmax()],
            "errors": errors[sample],
            "tests": tests[sample],
        }
        for sample, pixels in zip(worst, _reread(evaluation, worst), strict=True)
    ]
