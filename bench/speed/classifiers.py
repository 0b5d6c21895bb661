"""The default classifier beside a pretrained network.

The peers use other methods, so the error is the share of our labels that are wrong.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from bench.peers import DINO, RESNET, network_features
from bench.speed.harness import Case, textures, with_threads
from scipy.ndimage import gaussian_filter

import texgeo

BLURS = [(0, 0), (1.2, 0), (0, 1.2), (1.5, 1.5)]


def labelled(count: int, side: int, seed: int, channels: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return images of four textures, in turn."""
    labels = np.arange(count) % len(BLURS)
    images = textures(count * max(channels, 1), side, side, seed=seed).reshape(
        count, -1, side, side
    )
    images = np.array(
        [gaussian_filter(a, (0, *BLURS[k])) for a, k in zip(images, labels, strict=True)]
    )
    return np.moveaxis(images, 1, -1).copy() if channels else images[:, 0], labels


def prediction(job: str, trained: int, count: int, side: int, channels: int = 0, **case) -> Case:
    model = texgeo.TextureClassifier().fit(*labelled(trained, min(side, 224), 1, channels))
    images, labels = labelled(count, side, 2, channels)
    ours = partial(model.predict, images)
    if case.get("threads", 1) > 1:
        peer, name, few = with_threads(1, ours), "one thread", count
    else:
        few, seen = min(count, 16 if side <= 224 else 1), max(side, 112)
        network, name = (DINO, "DINOv2-small") if side == 224 else (RESNET, "ResNet-50")
        peer, name = (
            partial(network_features, network, images[:few], seen),
            f"{name} at {seen} pixels",
        )
    return Case(
        job,
        name,
        ours,
        peer,
        0.1,
        lambda ours, _: np.mean(ours != labels),
        items=count,
        peer_items=few,
        **case,
    )


def many_classes(few: int, many: int) -> Case:
    """Times are for one class, so ten times as many may take 12 times as long at a ratio of 5/6."""

    def fit(classes: int) -> Callable[[], texgeo.TextureClassifier]:
        random = np.random.default_rng(0)
        filters = np.fft.rfft2(random.normal(size=(classes, 1, 5, 5)), (64, 64))
        images = np.fft.irfft2(filters * np.fft.rfft2(random.normal(size=(classes, 4, 64, 64))))
        unseen[classes] = images[:, 3]
        training = images[:, :3].reshape(-1, 64, 64).astype(np.float32)
        return partial(texgeo.TextureClassifier().fit, training, np.arange(classes).repeat(3))

    unseen: dict[int, np.ndarray] = {}
    return Case(
        f"TextureClassifier.fit, {many} classes of 3",
        f"{few} classes",
        fit(many),
        fit(few),
        0.1,
        lambda model, _: 1 - model.score(unseen[many], np.arange(many)),
        target=5 / 6,
        items=many,
        peer_items=few,
    )


def rows(tiny: bool) -> Iterator[Case]:
    job, trained, count = (
        "TextureClassifier.predict, 64×64",
        8 if tiny else 1280,
        8 if tiny else 512,
    )
    if not tiny and find_spec("transformers"):
        yield prediction(
            "TextureClassifier.predict, 224×224 colour", trained, 64, 224, 3, target=20
        )
        yield prediction(job, trained, count, 64, target=30)
    yield prediction(f"{job}, two threads", trained, count, 64, threads=2, target=1.8)


def sweep(tiny: bool) -> Iterator[Case]:
    if tiny:
        return
    yield many_classes(200, 2000)
    job = "TextureClassifier.predict"
    if find_spec("transformers"):
        yield prediction(f"{job}, one 64×64 image", 200, 1, 64)
        yield prediction(f"{job}, one 224×224 colour image", 200, 1, 224, 3)
        yield prediction(f"{job}, 64×64 colour", 200, 256, 64, 3)
        yield prediction(f"{job}, 24×24", 200, 2048, 24)
        yield prediction(f"{job}, 199×199", 200, 64, 199)
        yield prediction(f"{job}, 1024×1024", 200, 1, 1024)
    yield prediction(
        f"{job}, one 2048×2048 image, two threads", 200, 1, 2048, threads=2, target=1.8
    )
