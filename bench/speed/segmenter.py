"""The segmenter beside a random forest, and beside itself."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from bench import forest
from bench.speed.harness import Case, with_threads
from scipy.ndimage import gaussian_filter

import texgeo

BLURS = [(0.5, 0.5), (0.5, 1.2), (1.2, 0.5), (0.9, 0.9)]


def mosaic(side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return an image of four textures, strokes on a twentieth of 512×512 pixels, and the truth."""
    rows, cols = np.indices((side, side))
    truth = (rows * 4 // side + 2 * (cols * 3 // side)) % len(BLURS)
    noise = np.random.default_rng(3).standard_normal((side, side), np.float32)
    grains = [gaussian_filter(noise, blur) for blur in BLURS]
    image = np.choose(truth, [128 + 30 * grain / grain.std() for grain in grains])
    strokes = (truth + 1) * (np.abs(rows % (side // 8) - side // 16) <= 1)
    return image.clip(0, 255).astype(np.uint8), strokes.astype(np.uint8), truth + 1


def fit_and_predict(side: int, **case) -> Case:
    image, strokes, truth = mosaic(side)
    return Case(
        f"TextureSegmenter, {side}×{side}, fit and predict",
        "scikit-image + random forest",
        lambda: texgeo.TextureSegmenter().fit(image, strokes).predict(image),
        partial(forest.segment, image, strokes),
        0.2,
        lambda ours, _: np.mean(ours != truth),
        **case,
    )


def refit(side: int) -> Case:
    image, strokes, _ = mosaic(side)
    model = texgeo.TextureSegmenter().fit(image, strokes * (np.arange(side) > 20))
    return Case(
        f"TextureSegmenter, {side}×{side}, after one more stroke",
        "a new segmenter",
        lambda: model.fit(image, strokes).predict(image),
        lambda: texgeo.TextureSegmenter().fit(image, strokes).predict(image),
        0,
    )


def two_threads(repeats: int) -> Iterator[Case]:
    """Label a scene of ``repeats`` × ``repeats`` mosaics, from file to file."""
    image, strokes, _ = mosaic(512)
    model = texgeo.TextureSegmenter(0.5).fit(image, strokes)
    with tempfile.TemporaryDirectory() as folder:
        scene, labels = Path(folder, "scene.npy"), Path(folder, "labels.npy")
        np.save(scene, np.tile(image, (repeats, repeats)))

        def job() -> np.ndarray:
            texgeo.segment_raster(model, scene, labels)
            return np.load(labels, mmap_mode="r")[::64, ::64].copy()

        name = f"segment_raster, {512 * repeats}×{512 * repeats}, two threads"
        yield Case(name, "one thread", job, with_threads(1, job), 0, target=1.9, threads=2)


def rows(tiny: bool) -> Iterator[Case]:
    yield fit_and_predict(128 if tiny else 512, target=10)
    yield refit(128 if tiny else 512)
    yield from two_threads(1 if tiny else 10)


def sweep(tiny: bool) -> Iterator[Case]:
    for side in () if tiny else (128, 1024):
        yield fit_and_predict(side)
