"""Each function yields the header and the rows of one table."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from bench.accuracy.sets import Sets, grey, load, records, tiles
from bench.peers import ShrunkDiscriminant, dino_features, resnet_features
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from threadpoolctl import threadpool_limits

import texgeo
from texgeo import TextureClassifier

Table = Iterator[list[Any]]
TASKS = [
    ("VisTex grey", 5),
    ("VisTex grey", 32),
    ("VisTex colour", 5),
    ("KTH-TIPS", 5),
    ("KTH-TIPS", 40),
]
OFFSETS = [(d * row, d * col) for d in (1, 2, 4) for row, col in ((0, 1), (1, 1), (1, 0), (1, -1))]
SHRINKAGES = [(0.002, 1e-9), (0.03, 1e-9), (0.2, 1e-3), (0.2, 3)]
FEW = [task for task in TASKS if task[1] == 5]


def _header(first: str, tasks: list[tuple[str, int]]) -> list[str]:
    return [first, *(f"{name}, {size}" for name, size in tasks)]


def _kappa(sets: Sets, model: Any, rows: np.ndarray, name: str, size: int) -> float:
    labels = load(sets.folder, name)[1]
    scores = [
        cohen_kappa_score(labels[test], model.fit(rows[train], labels[train]).predict(rows[test]))
        for train, test in sets.splits(name, size)
    ]
    return 100 * float(np.mean(scores))


def _time_an_image(function: Any, images: list[np.ndarray]) -> str:
    texgeo.set_num_threads(1)
    with threadpool_limits(1):
        function(images[:16])
        start = time.perf_counter()
        function(images[:64])
    texgeo.set_num_threads(None)
    milliseconds = 1e3 * (time.perf_counter() - start) / len(images[:64])
    return f"{milliseconds:.3g} ms"


def peers(sets: Sets) -> Table:
    """Kappa × 100 by training images a class, and the time for a 64×64 image on one thread."""
    yield [*_header("method", TASKS), "time"]
    patches, labels = load(sets.folder, "VisTex grey")
    describers = {
        "Haralick features": texgeo.HaralickFeatures(32, OFFSETS, "image", average=False).transform,
        "binary patterns": lambda images: np.sqrt(texgeo.LocalBinaryPatterns().transform(images)),
    }
    if sets.network:
        describers["ResNet-50"] = lambda images: np.sqrt(resnet_features(images, 224))
        describers["DINOv2-small"] = dino_features
    for method, describe in describers.items():
        rows = {name: describe(load(sets.folder, name)[0]) for name in dict(TASKS)}
        # A peer gets whichever shrinkage scores best on the test images.
        kappas = [
            max(_kappa(sets, ShrunkDiscriminant(*s), rows[name], name, size) for s in SHRINKAGES)
            for name, size in TASKS
        ]
        yield [method, *kappas, _time_an_image(describe, patches)]
    model = TextureClassifier()
    kappas = [_kappa(sets, model, records(sets.folder, name), name, size) for name, size in TASKS]
    model.fit(records(sets.folder, "VisTex grey")[::2], labels[::2])
    yield ["TextureClassifier", *kappas, _time_an_image(model.predict, patches)]


def ablation(sets: Sets) -> Table:
    """Kappa × 100 with one part taken out, or other invariances."""
    yield _header("variant", FEW)

    def row(
        invariances: tuple[str, ...], field: str = "grey", part: slice = slice(0)
    ) -> Iterator[float]:
        for name, size in FEW:
            rows = records(sets.folder, name, invariances).copy()
            rows[field][..., part] = np.nan if field == "colour" else 0
            yield _kappa(sets, TextureClassifier(invariances), rows, name, size)

    default = partial(row, ("scale",))
    yield ["the default", *default()]
    yield ["no derivative covariance", *default("grey", slice(0, 349))]
    yield ["no SIRV signature", *default("grey", slice(349, 625))]
    yield ["no binary patterns", *default("grey", slice(625, None))]
    yield ["no colour", *default("colour", slice(None))]
    for invariances in ((), ("scale", "mirror"), ("rotation",)):
        yield [f"`invariances={invariances}`".replace("'", '"'), *row(invariances)]


def calibration(sets: Sets) -> Table:
    """Per cent, with 10 training images a class. The calibration error is over 15 equal bins."""
    yield ["data", "right", "mean confidence", "expected calibration error"]
    for name in dict(TASKS):
        rows, labels, results = records(sets.folder, name), load(sets.folder, name)[1], []
        for train, test in sets.splits(name, 10):
            model = TextureClassifier().fit(rows[train], labels[train])
            confidence = model.predict_proba(rows[test]).max(axis=1)
            right = model.predict(rows[test]) == labels[test]
            gaps = np.bincount(np.minimum(15 * confidence, 14).astype(int), right - confidence)
            results.append([right.mean(), confidence.mean(), np.abs(gaps).sum() / len(test)])
        yield [name, *100 * np.mean(results, axis=0)]


def novelty(sets: Sets) -> Table:
    """Per cent, with 30% of the classes held out and 10 training images of each other class."""
    yield ["data", "area under the ROC curve", "unknown above 0.95", "known above 0.95"]
    for name in dict(TASKS):
        rows, labels, results = records(sets.folder, name), load(sets.folder, name)[1], []
        classes, random = np.unique(labels), np.random.default_rng(0)
        for train, test in sets.splits(name, 10):
            unknown = np.isin(labels, random.permutation(classes)[: len(classes) * 3 // 10])
            known = train[~unknown[train]]
            scores = TextureClassifier().fit(rows[known], labels[known]).novelty(rows[test])
            flags = [np.mean(scores[side] > 0.95) for side in (unknown[test], ~unknown[test])]
            results.append([roc_auc_score(unknown[test], scores), *flags])
        yield [name, *100 * np.mean(results, axis=0)]


def rotation(sets: Sets) -> Table:
    """Per cent right on 128×128 tiles of the rotated Brodatz textures, after training at 0°."""
    yield ["`invariances`", "right at the six other angles"]
    dataset = texgeo.read_dataset(sets.folder / "sipi-rotated")
    images = np.concatenate([tiles(grey(texgeo.read_image(path)), 128) for path in dataset.paths])
    labels = np.repeat(dataset.labels, 16)
    upright = np.repeat([".000." in path.name for path in dataset.paths], 16)
    for invariances in (("scale",), ("rotation",), ("rotation", "scale", "mirror")):
        model = TextureClassifier(invariances).fit(images[upright], labels[upright])
        yield [
            f"`{invariances}`".replace("'", '"'),
            100 * float(model.score(images[~upright], labels[~upright])),
        ]
