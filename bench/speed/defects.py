"""The defect detector beside DINOv2-small.

The peer uses another method, so the error is 1 if our map does not peak at the scratch.
"""

import time
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from bench.speed.harness import Case, textures, with_threads

import texgeo


def surfaces(count: int, rows: int, cols: int, bands: int = 1, seed: int = 0) -> np.ndarray:
    images = textures(count * bands, rows, cols, seed=seed).reshape(count, bands, rows, cols)
    return images[:, 0] if bands == 1 else np.moveaxis(images, 1, -1).copy()


@cache
def detector(bands: int) -> Any:
    return texgeo.DefectDetector().fit(surfaces(16, 256, 256, bands, seed=1))


@cache
def network() -> Any:
    """Return the network in the faster of single precision and bfloat16."""
    import torch
    from bench.defect_peers import NearestPatch

    good = surfaces(14, 256, 256, seed=1)

    def seconds(dtype: Any) -> float:
        peer = NearestPatch("DINOv2-small", dtype).fit(good[:1])
        start = time.process_time()
        peer.fit(good[:2])
        return time.process_time() - start

    return NearestPatch("DINOv2-small", min(torch.float32, torch.bfloat16, key=seconds)).fit(good)


def mapping(rows: int, cols: int, bands: int = 1, masked: bool = False, **case: Any) -> Case:
    image = surfaces(1, rows, cols, bands)[0]
    image[rows // 2, cols // 4 : 3 * cols // 4] = 0
    mask = np.hypot(*np.indices((rows, cols))) > rows / 4 if masked else None
    ours = partial(detector(bands).anomaly_map, image, mask)
    job = (
        f"DefectDetector.anomaly_map, {rows}×{cols}" + " colour" * (bands > 1) + " masked" * masked
    )
    if case.get("threads", 1) > 1:
        job, name, peer = f"{job}, two threads", "one thread", with_threads(1, ours)
    else:
        name, peer = "DINOv2-small at 336 pixels", partial(network().inspect, image)

    def misplaced(anomalies: np.ndarray, _: Any) -> float:
        return float(abs(np.nanargmax(anomalies) // cols - rows // 2) > 4)

    return Case(job, name, ours, peer, 0, misplaced, **case)


def fitting(count: int, side: int) -> Case:
    good = surfaces(count, side, side)

    def fit() -> list[float]:
        return [texgeo.DefectDetector().fit(good).threshold(side**2)]

    job = f"DefectDetector.fit, {count} of {side}×{side}, two threads"
    return Case(job, "one thread", fit, with_threads(1, fit), 0, threads=2, target=1.9)


def rows(tiny: bool) -> Iterator[Case]:
    side = 128 if tiny else 2048
    yield mapping(side, side, threads=2, target=1.9)
    if not tiny:
        yield mapping(256, 256, target=20)


def sweep(tiny: bool) -> Iterator[Case]:
    if tiny:
        return
    yield fitting(16, 1024)
    yield mapping(16384, 1024, threads=2, target=1.9)
    yield mapping(256, 256, 3, target=20)
    yield mapping(256, 256, masked=True, target=20)
    yield mapping(63, 50)
    yield mapping(333, 517)
    yield mapping(1024, 1024)
