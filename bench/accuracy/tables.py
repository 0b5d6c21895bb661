"""Each function yields the header and the rows of one table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from bench.accuracy.heads import predict_unweighted, predict_weighted
from bench.accuracy.sets import REAL_WORK, Sets, grey, tiles
from scipy.spatial.distance import cdist
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import texgeo
from texgeo import TextureClassifier
from texgeo.descriptors.augmentation import plan_copies
from texgeo.descriptors.recipes import DEFAULT_RECIPE, Columns, columns_of, describe
from texgeo.images.batches import as_batch

Table = Iterator[list[Any]]
Predict = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
SIZES = (5, 15)


def _classes(sets: Sets, name: str) -> np.ndarray:
    return np.unique(sets.labels(name), return_inverse=True)[1]


def _kappa(sets: Sets, name: str, size: int, predict: Predict) -> float:
    """``predict`` takes the places and classes of the training images, and the test places."""
    classes = _classes(sets, name)
    scores = [
        cohen_kappa_score(classes[test], predict(train, classes[train], test))
        for train, test in sets.splits(name, size)
    ]
    return 100 * float(np.mean(scores))


@cache
def _ours(sets: Sets, name: str, size: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the true classes and the probabilities of each split."""
    records, classes = sets.records(name), _classes(sets, name)
    models = (
        (test, TextureClassifier().fit(records[train], classes[train]))
        for train, test in sets.splits(name, size)
    )
    return [(classes[test], model.predict_proba(records[test])) for test, model in models]


def _our_kappa(sets: Sets, name: str, size: int) -> float:
    scores = [cohen_kappa_score(true, p.argmax(axis=1)) for true, p in _ours(sets, name, size)]
    return 100 * float(np.mean(scores))


def _network_kappa(sets: Sets, network: str, name: str, size: int) -> float:
    """A network gets whichever form of our metric scores better on the test images."""
    rows = sets.features(name, network)
    columns = Columns(np.zeros(rows.shape[1], int), np.zeros(rows.shape[1], bool))
    heads: list[Predict] = [
        lambda train, y, test: predict_weighted(rows[train, None], y, rows[test], columns),
        lambda train, y, test: predict_unweighted(rows[train], y, rows[test]),
    ]
    return max(_kappa(sets, name, size, head) for head in heads)


def classes(sets: Sets) -> Table:
    """Kappa × 100 with 5 / 15 training images a class."""
    yield ["method", *REAL_WORK, "mean"]
    methods = {"TextureClassifier": partial(_our_kappa, sets)}
    methods |= {Path(net).name: partial(_network_kappa, sets, net) for net in sets.networks}
    for method, kappa in methods.items():
        kappas = np.array([[kappa(name, size) for size in SIZES] for name in REAL_WORK])
        yield [method, *(f"{a:.1f} / {b:.1f}" for a, b in [*kappas, kappas.mean(axis=0)])]


def vistex(sets: Sets) -> Table:
    """Kappa × 100 on patches of 64×64, by training images a class."""
    tasks = [("VisTex grey", 5), ("VisTex grey", 32), ("VisTex colour", 5)]
    yield [f"{name}, {size}" for name, size in tasks]
    yield [_our_kappa(sets, name, size) for name, size in tasks]


def calibration(sets: Sets) -> Table:
    """Per cent, with 15 training images a class, over all splits. The error is over 15 bins."""
    yield ["data", "right", "mean confidence", "expected calibration error"]
    ample = replace(sets, runs=4 * sets.runs)  # with fewer, sampling noise is most of the error
    for name in REAL_WORK:
        true, probabilities = map(np.concatenate, zip(*_ours(ample, name, 15), strict=True))
        right, confidence = probabilities.argmax(axis=1) == true, probabilities.max(axis=1)
        gaps = np.bincount(np.minimum(15 * confidence, 14).astype(int), right - confidence)
        yield [
            name,
            *100 * np.array([right.mean(), confidence.mean(), abs(gaps).sum() / len(true)]),
        ]


def retrieval(sets: Sets) -> Table:
    """Per cent of an image's class among its nearest, as many as the class has, itself included."""
    names = ["VisTex tiles", *REAL_WORK]
    yield ["vectors", *names]

    def precision(name: str, vectors: np.ndarray) -> float:
        classes = _classes(sets, name)
        nearest = np.argsort(cdist(vectors, vectors, "cosine"))[:, : np.bincount(classes).min()]
        return 100 * float(np.mean(classes[nearest] == classes[:, None]))

    transform = texgeo.TextureDescriptor().fit_transform
    yield ["TextureDescriptor", *(precision(name, transform(sets.images(name))) for name in names)]
    for network in sets.networks:
        rows = ((name, sets.features(name, network)) for name in names)
        yield [Path(network).name, *(precision(name, x - x.mean(axis=0)) for name, x in rows)]


def parts(sets: Sets) -> Table:
    """Mean kappa × 100 on the six sets, with 5 images a class, as a part leaves or joins."""
    yield ["recipe", "kappa"]
    extras, copies = ("sirv", "derivatives"), plan_copies(["scale"])
    recipe = DEFAULT_RECIPE._replace(parts=extras + DEFAULT_RECIPE.parts)
    columns = columns_of(recipe)
    variants = {"the default": extras}
    variants |= {f"without `{part}`": (*extras, part) for part in DEFAULT_RECIPE.parts[:-1]}
    variants |= {f"with `{part}`": tuple({*extras} - {part}) for part in extras}
    kappas = np.empty((len(variants), len(REAL_WORK)))
    for column, name in enumerate(REAL_WORK):
        views = np.nan_to_num(describe(as_batch(sets.images(name)), recipe, copies))
        for row, left_out in enumerate(variants.values()):
            allowed = np.flatnonzero(~np.isin(np.array(recipe.parts)[columns.parts], left_out))

            def predict(train, y, test, views=views, allowed=allowed):
                return predict_weighted(views[train], y, views[test, 0], columns, copies, allowed)

            kappas[row, column] = _kappa(sets, name, 5, predict)
    yield from map(list, zip(variants, kappas.mean(axis=1), strict=True))


def novelty(sets: Sets) -> Table:
    """Per cent, with 30% of the classes held out and 10 training images of each other class."""
    yield ["data", "area under the ROC curve", "unknown above 0.95", "known above 0.95"]
    for name in ("VisTex grey", "VisTex colour", "KTH-TIPS", "leaves"):
        rows, labels, results = sets.records(name), sets.labels(name), []
        names, random = np.unique(labels), np.random.default_rng(0)
        for train, test in sets.splits(name, 10):
            unknown = np.isin(labels, random.permutation(names)[: len(names) * 3 // 10])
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
