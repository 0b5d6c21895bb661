"""False alarms and defects found by detectors from few or small good images, drawn at random."""

import argparse
from pathlib import Path

import numpy as np

import texgeo
from texgeo.workflows.defects.layout import GOOD, find_cases

# The number of good images, and the side to which they are cropped.
TRAINING = ((1, None), (2, None), (4, None), (16, None), (1, 128), (16, 64))
TESTED_GOOD, TESTED_DEFECTIVE = 16, 8


def flagged_shares(good: list, defective: list, count: int, side: int | None, seed: int) -> list:
    random = np.random.default_rng([seed, count, side or 0, 1])

    def shuffled(images: list) -> list:
        return [images[index] for index in random.permutation(len(images))]

    def crop(image: np.ndarray) -> np.ndarray:
        top, left = (random.integers(max(size - side, 0) + 1) for size in image.shape[:2])
        return image[top : top + side, left : left + side]

    good = shuffled(good)
    detector = texgeo.DefectDetector().fit([crop(a) if side else a for a in good[:count]])
    tests = good[count:][:TESTED_GOOD], shuffled(defective)[:TESTED_DEFECTIVE]
    return [np.mean(detector.predict(images) == -1) for images in tests]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds defects/SET")
    parser.add_argument("--set", default="*", help="a pattern for the sets' names")
    parser.add_argument("--splits", type=int, default=8)
    options = parser.parse_args()

    columns = [f"{count} of {side}²" if side else str(count) for count, side in TRAINING]
    print("| set |", " | ".join(columns), "|\n|" + " --- |" * (len(columns) + 1))
    rows = []
    for folder in sorted((options.data / "defects").glob(f"{options.set}/")):
        good = [*map(texgeo.read_image, texgeo.find_images(folder / "train" / GOOD))]
        defective: list[np.ndarray] = []
        for case in find_cases(folder):
            (good if case.kind == GOOD else defective).append(texgeo.read_image(case.path))
        shares = [
            [flagged_shares(good, defective, *training, seed) for training in TRAINING]
            for seed in range(options.splits)
        ]
        rows.append(np.mean(shares, axis=0))
        show(folder.name, rows[-1])
    show("mean", np.mean(rows, axis=0))


def show(name: str, row: np.ndarray) -> None:
    pairs = [f"{alarms:.0f} / {found:.0f}" for alarms, found in 100 * row]
    print("|", " | ".join([name, *pairs]), "|", flush=True)


if __name__ == "__main__":
    main()
