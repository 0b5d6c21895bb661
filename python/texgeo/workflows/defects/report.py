"""One self-contained HTML page about a defect detector's evaluation."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator
from sklearn.metrics import roc_curve

from texgeo.evaluation.defect_scores import pixel_roc
from texgeo.evaluation.figures import as_png
from texgeo.images.batches import Array
from texgeo.images.tiles import tiles
from texgeo.io.atomic import PathLike, check_output
from texgeo.io.labels import open_labels
from texgeo.workflows.defects.evaluate import DefectEvaluation
from texgeo.workflows.defects.files import opener_for
from texgeo.workflows.defects.layout import GOOD, Case
from texgeo.workflows.defects.overlay import Overlay
from texgeo.workflows.pages import REPORT_SUFFIXES, address, figure_address, write_page

_SHOWN, _SHOWN_FOUND = 8, 4
_PICTURE_PIXELS = 400 * 400
_GOOD_COLOUR, _DEFECT_COLOUR = "#2a78b5", "#d9532c"


def write_defect_report(evaluation: DefectEvaluation, path: PathLike) -> None:
    """Write the scores, the ROC curves, and the worst misses and false alarms with their maps.

    Parameters
    ----------
    evaluation : DefectEvaluation
        From `evaluate_detector`. Its files are read again.
    path : str or Path
        An ``.html`` file, which needs no other.

    Examples
    --------
    >>> texgeo.write_example_data("example")
    >>> texgeo.write_defect_report(texgeo.evaluate_detector("example/defects"), "report.html")
    """
    cases, scores = evaluation.cases, evaluation.scores
    check_output(path, [*evaluation.training, *(case.path for case in cases)], REPORT_SUFFIXES)
    is_good, flagged = np.array([case.kind == GOOD for case in cases]), scores > 1
    rising = np.argsort(scores, kind="stable")

    def gallery(chosen: Array, order: Array, most: int = _SHOWN) -> dict[str, Any]:
        shown = [_pictures(evaluation, cases[i]) for i in order[chosen[order]][:most]]
        return {"count": int(chosen.sum()), "shown": shown}

    write_page(
        "defects/report.html",
        path,
        evaluation=evaluation,
        good=int(is_good.sum()),
        summary=evaluation.summary(),
        roc=figure_address(partial(_plot_roc, evaluation, is_good), (4.8, 4.2)),
        spread=figure_address(partial(_plot_scores, scores, is_good), (4.8, 4.2)),
        misses=gallery(~is_good & ~flagged, rising),
        alarms=gallery(is_good & flagged, rising[::-1]),
        found=gallery(~is_good & flagged, rising, _SHOWN_FOUND),
    )


def _plot_roc(evaluation: DefectEvaluation, is_good: Array, ax: Any) -> None:
    scores, counts = evaluation.scores, np.sum([*evaluation.pixel_counts.values()], axis=0)
    ax.plot(*roc_curve(~is_good, scores)[:2], color=_DEFECT_COLOUR, label="images")
    if counts[1].any():
        ax.plot(*pixel_roc(counts), color="0.45", label="pixels")
    point = np.mean(scores[is_good] > 1), np.mean(scores[~is_good] > 1)
    ax.plot(*point, "o", color="black", label="the threshold")
    ax.plot([0, 1], [0, 1], ":", color="0.7")
    ax.set(xlabel="share of good ones flagged", ylabel="share of defective ones found", title="ROC")
    ax.legend(loc="lower right")


def _plot_scores(scores: Array, is_good: Array, ax: Any) -> None:
    edges = np.geomspace(min(scores.min(), 0.9), max(scores.max(), 1.1), 30)
    ax.hist(scores[is_good], edges, color=_GOOD_COLOUR, alpha=0.7, label="good")
    ax.hist(scores[~is_good], edges, color=_DEFECT_COLOUR, alpha=0.7, label="defective")
    ax.axvline(1, color="black", label="the threshold")
    ax.set(xscale="log", xlabel="score", ylabel="images", title="Scores")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("")
    ax.yaxis.get_major_locator().set_params(integer=True)
    ax.legend()


def _pictures(evaluation: DefectEvaluation, case: Case) -> dict[str, Any]:
    with opener_for(evaluation.detector)(case.path) as raster:
        overlay, truth = Overlay(raster, _PICTURE_PIXELS), Overlay(raster, _PICTURE_PIXELS)
        inspection = evaluation.detector.inspect(raster, on_map=overlay.add)
        picture = overlay.picture()
        if case.truth:
            with open_labels(case.truth, raster) as labels:
                for window, _ in tiles(labels.shape, 2048):
                    truth.add(window, labels[window] != 0)
    return {
        "case": case,
        "score": inspection.score,
        "image": address(as_png(truth.outline(picture))),
        "map": address(as_png(overlay.draw(picture, inspection))),
    }
