"""Segmentation from strokes, beside a random forest.

``python -m bench.accuracy.segmentation DATA`` needs ``strokes`` and ``sipi-mosaic`` in DATA.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bench import forest

import texgeo

SETS = ("membranes", "flood", "radar-city", *(f"prague-{n}" for n in (1, 2, 3, 4)), "sipi-mosaic")


class Test(NamedTuple):
    image: np.ndarray
    truth: np.ndarray
    """0 where it is unknown, and under the strokes."""


def load(data: Path, name: str) -> tuple[np.ndarray, np.ndarray, list[Test]]:
    """Return the training image, its strokes, and the images to score."""
    if name == "sipi-mosaic":
        image, greys, strokes = (
            texgeo.read_image(data / name / f"texmos2.{part}")
            for part in ("p512.tiff", "s512.tiff", "strokes.png")
        )
        truth = np.searchsorted(np.unique(greys), greys) + 1
        return image, strokes, [Test(image, truth * (strokes == 0))]
    folder = data / "strokes" / name
    image = texgeo.read_image(next(folder.glob("image.*")))
    strokes = texgeo.read_labels(folder / "strokes.png")
    others = [
        Test(texgeo.read_image(str(path).replace("-truth", "")), texgeo.read_labels(path))
        for path in sorted(folder.glob("other-*-truth.png"))
    ]
    own = [] if others else [Test(image, texgeo.read_labels(folder / "truth.png") * (strokes == 0))]
    return image, strokes, others + own


def scores(labels: list[np.ndarray], tests: list[Test]) -> tuple[float, float]:
    """Return the mean intersection over union and the share right, in per cent."""
    agreement = texgeo.Agreement()
    for given, (_, truth) in zip(labels, tests, strict=True):
        agreement.add(truth[truth > 0], given[truth > 0])
    confusion = agreement.confusion
    return 100 * agreement.iou.mean(), 100 * confusion.trace() / confusion.sum()


def calibration_error(model: texgeo.TextureSegmenter, tests: list[Test]) -> float:
    """Return the mean gap between confidence and accuracy, over ten bins of confidence."""
    shares = np.concatenate([model.predict_proba(image)[truth > 0] for image, truth in tests])
    right = model.classes_[shares.argmax(axis=1)] == np.concatenate([t[t > 0] for _, t in tests])
    sure = shares.max(axis=1)
    return np.abs(np.bincount((9.999 * sure).astype(int), sure - right)).sum() / len(sure)


def forest_scores(image: np.ndarray, strokes: np.ndarray, tests: list[Test]) -> tuple[float, float]:
    """Return those of the forest, with the smoothing that suits the truth best."""
    described = forest.features(image)
    trees = forest.train(described, strokes)
    shares = [
        forest.probabilities(trees, described if other is image else forest.features(other))
        for other, _ in tests
    ]
    return max(
        scores([forest.labels(trees, each, smoothing) for each in shares], tests)
        for smoothing in forest.SMOOTHINGS
    )


def table(data: Path, names: list[str], with_forest: bool) -> Iterator[str]:
    yield "| set | detail | mean IoU | % right | calibration error | forest: IoU | % right |"
    yield "|" + " --- |" * 7
    for name in names:
        image, strokes, tests = load(data, name)
        model = texgeo.TextureSegmenter().fit(image, strokes)
        iou, right = scores([model.predict(test.image) for test in tests], tests)
        peer = forest_scores(image, strokes, tests) if with_forest else (np.nan, np.nan)
        yield (
            f"| {name} | {model.detail_:g} | {iou:.1f} | {right:.1f} "
            f"| {calibration_error(model, tests):.3f} | {peer[0]:.1f} | {peer[1]:.1f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", choices=SETS, help="default: all")
    parser.add_argument("--no-forest", action="store_true")
    options = parser.parse_args()
    for line in table(options.data, options.set or list(SETS), not options.no_forest):
        print(line, flush=True)
