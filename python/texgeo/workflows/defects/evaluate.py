"""Scores a defect detector on a data set in the layout of MVTec AD."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from texgeo.estimators.defects.detector import DefectDetector
from texgeo.evaluation.defect_scores import count_pixels, pixel_auroc
from texgeo.images.batches import Array, Window
from texgeo.io.atomic import PathLike
from texgeo.io.labels import open_labels
from texgeo.io.rasters import Band, Raster
from texgeo.io.tables import Row
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.defects.files import each_file, opener_for
from texgeo.workflows.defects.layout import GOOD, Case, find_cases
from texgeo.workflows.defects.train import find_good_images, train_detector


@dataclass(frozen=True)
class DefectEvaluation:
    """What `evaluate_detector` found.

    Attributes
    ----------
    detector : DefectDetector
        Fitted to the training images.
    training : list of Path
    cases : list of (path, kind, truth)
        Each test image, the name of its folder, and the path of its mask or None.
    scores : (cases,) array
        Above 1 where the image was called defective.
    pixel_counts : dict of (2, bins) arrays
        For each kind, histograms of the maps at good and at defective pixels.

    Examples
    --------
    >>> texgeo.write_example_data("example")
    >>> evaluation = texgeo.evaluate_detector("example/defects")
    >>> [row["defect"] for row in evaluation.summary()]
    ['all', 'hole', 'scratch', 'stain']
    """

    detector: DefectDetector
    training: list[Path]
    cases: list[Case]
    scores: Array
    pixel_counts: dict[str, Array]

    def summary(self) -> list[Row]:
        """Return a row for all defects, then one for each kind if there are several.

        Each holds ``defect``, its number of ``images``, ``image_auroc`` and ``pixel_auroc`` against
        all good test images, the share ``found``, and the ``false_alarm_rate`` of the good ones.
        """
        kinds = sorted(self.pixel_counts.keys() - {GOOD})
        each = [self._row(kind, [kind]) for kind in kinds] if len(kinds) > 1 else []
        return [self._row("all", kinds), *each]

    def _row(self, name: str, kinds: list[str]) -> Row:
        own = [case.kind for case in self.cases]
        good, bad = self.scores[np.isin(own, GOOD)], self.scores[np.isin(own, kinds)]
        truth = np.repeat([False, True], [len(good), len(bad)])
        return {
            "defect": name,
            "images": len(bad),
            "image_auroc": float(roc_auc_score(truth, np.concatenate([good, bad]))),
            "pixel_auroc": pixel_auroc(np.sum([self.pixel_counts[k] for k in (GOOD, *kinds)], 0)),
            "found": float(np.mean(bad > 1)),
            "false_alarm_rate": float(np.mean(good > 1)),
        }


def evaluate_detector(
    folder: PathLike,
    *,
    false_alarms: float = 0.05,
    band: Band = None,
    nodata: float | None = None,
    progress: Progress = silent,
) -> DefectEvaluation:
    """Fit a detector to a data set's good training images, and inspect its test images.

    Parameters
    ----------
    folder : str or Path
        It holds ``train/good``, ``test/good``, and ``test/KIND`` for each kind of defect. To score
        pixels, ``ground_truth/KIND/NAME_mask.png`` is nonzero at the defects of each image.
    false_alarms, band, nodata, progress
        As in `train_detector`.

    Returns
    -------
    DefectEvaluation

    Examples
    --------
    >>> texgeo.write_example_data("example")
    >>> texgeo.evaluate_detector("example/defects").summary()[0]["image_auroc"] > 0.9
    True
    """
    cases, training = find_cases(Path(folder)), find_good_images(folder)
    detector = train_detector(
        training, false_alarms=false_alarms, band=band, nodata=nodata, progress=progress
    )
    truths = {case.path: case.truth for case in cases}

    def inspect(path: Path, raster: Raster, tiles: Progress) -> tuple[float, Array]:
        counts, truth = count_pixels(np.empty(0), False), truths[path]
        with open_labels(truth, raster) if truth else nullcontext() as labels:

            def count(window: Window, anomalies: Array) -> None:
                counts[:] += count_pixels(anomalies, labels is not None and labels[window] != 0)

            return detector.inspect(raster, on_map=count, progress=tiles).score, counts

    scores: list[float] = []
    pixel_counts: dict[str, Array] = {}
    results = each_file(inspect, [*truths], opener_for(detector), progress)
    for case, (score, counts) in zip(cases, results, strict=True):
        scores.append(score)
        pixel_counts[case.kind] = pixel_counts.get(case.kind, 0) + counts
    return DefectEvaluation(detector, training, cases, np.array(scores), pixel_counts)
