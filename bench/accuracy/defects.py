"""Image and pixel AUROC of the defect detector, and of two networks, on sets in MVTec's layout."""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import texgeo
from texgeo.evaluation.defect_scores import count_pixels, pixel_auroc
from texgeo.workflows.defects.layout import GOOD, find_cases

NETWORKS = ("ResNet-50", "DINOv2-small")


def network_scores(name: str, folder: Path) -> list[float]:
    from bench.defect_peers import NearestPatch

    good = texgeo.find_images(folder / "train" / GOOD)
    detector = NearestPatch(name).fit([*map(texgeo.read_image, good)])
    cases, scores, counts = find_cases(folder), [], []
    for case in cases:
        score, anomalies = detector.inspect(texgeo.read_image(case.path))
        scores.append((score, anomalies.max()))
        counts.append(
            count_pixels(anomalies, bool(case.truth) and texgeo.read_labels(case.truth) > 0)
        )
    # The network gets the better of two scores for an image: before and after smoothing.
    truth = [case.kind != GOOD for case in cases]
    images = max(roc_auc_score(truth, each) for each in np.transpose(scores))
    return [images, pixel_auroc(np.sum(counts, axis=0))]


def cached_network_scores(name: str, folder: Path, cache: Path | None) -> list[float]:
    if cache is None:
        return network_scores(name, folder)
    file = cache / f"{folder.name} {name}.json"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(network_scores(name, folder)))
    return json.loads(file.read_text())


def show(name: str, row: np.ndarray) -> None:
    found, flagged, *areas = 100 * row
    pairs = [f"{image:.1f} / {pixel:.1f}" for image, pixel in np.reshape(areas, (-1, 2))]
    print("|", " | ".join([name, *pairs, f"{found:.0f}%", f"{flagged:.1f}%"]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds defects/SET")
    parser.add_argument("--set", default="*", help="a pattern for the sets' names")
    parser.add_argument("--network", action="store_true", help="add networks (extra: network)")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the networks' scores")
    options = parser.parse_args()

    networks = NETWORKS if options.network else ()
    columns = ["set", "texgeo", *networks, "defects found", "false alarms"]
    print("|", " | ".join(columns), "|\n|" + " --- |" * len(columns))
    rows = []
    for folder in sorted((options.data / "defects").glob(f"{options.set}/")):
        ours = texgeo.evaluate_detector(folder).summary()[0]
        row = [ours[key] for key in ("found", "false_alarm_rate", "image_auroc", "pixel_auroc")]
        for name in networks:
            row += cached_network_scores(name, folder, options.cache)
        rows.append(np.array(row))
        show(folder.name, rows[-1])
    show("mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
