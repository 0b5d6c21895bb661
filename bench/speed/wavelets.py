"""Transforms, signatures and binary patterns, from pixels."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from bench.speed.harness import Case, textures
from pyriemann.geometry.covariance import covariance_mest
from tests.oracles import wavelets as numpy_peer

import texgeo

PIXELS_FOR_A_PEER = 2**15


def pyriemann_tyler(columns: np.ndarray, tol: float = 1e-4) -> np.ndarray:
    return covariance_mest(
        columns, "tyl", tol=tol, n_iter_max=200, assume_centered=True, norm="trace"
    )


def library_sirv(image: np.ndarray) -> np.ndarray:
    records = []
    for subband in numpy_peer.standardized_subbands(image, boundary="periodic"):
        columns = numpy_peer.neighborhoods(subband, (3, 3))
        scatter = pyriemann_tyler(columns)
        multipliers = np.einsum("ij,ij->j", columns, np.linalg.inv(scatter) @ columns) / 9
        law = numpy_peer.scipy_fit("weibull_min", multipliers)
        records.append(numpy_peer.sirv_record(scatter, law))
    return np.array(records)


def each(
    job: str,
    peer_name: str,
    images: Any,
    ours: Callable[..., Any],
    peer: Callable[..., Any],
    **case,
) -> Case:
    """Return a case in which the peer loops over the first images, which keeps it in the cache."""
    few = images[: max(1, PIXELS_FOR_A_PEER // images[0].size)]
    return Case(
        job,
        peer_name,
        lambda: ours(images),
        lambda: np.array([peer(image) for image in few]),
        items=len(images),
        peer_items=len(few),
        **case,
    )


def signature_error(ours: np.ndarray, theirs: np.ndarray) -> float:
    return numpy_peer.record_error(ours[: len(theirs)], theirs)


# Periodic borders spare the peer a padded copy, and cost us the same as symmetric ones.
def sirv(name: str, images: Any, target: float = 1, **settings: Any) -> Case:
    settings = {"boundary": "periodic", **settings}
    ours = texgeo.WaveletSIRV(**settings).transform
    peer = partial(numpy_peer.sirv_signature, tol=1e-4, **settings)
    check = {"tolerance": 1e-3, "error": signature_error, "target": target}
    return each(f"SIRV signature, {name}", "PyWavelets + NumPy", images, ours, peer, **check)


def ggd(name: str, images: Any, target: float = 1, **settings: Any) -> Case:
    settings = {"boundary": "periodic", **settings}
    ours = texgeo.WaveletGGD(**settings).transform
    peer = partial(numpy_peer.ggd_signature, **settings)
    check = {"tolerance": 1e-3, "error": signature_error, "target": target}
    return each(f"GGD signature, {name}", "PyWavelets + NumPy", images, ours, peer, **check)


def swt2(name: str, images: Any, target: float = 1, **settings: Any) -> Case:
    settings = {"boundary": "periodic", **settings}
    ours, peer = partial(texgeo.swt2, **settings), partial(numpy_peer.swt2, **settings)
    tolerance = 1e-5 if images[0].dtype == np.float32 else 1e-12
    return each(
        f"swt2, {name}", "PyWavelets", images, ours, peer, tolerance=tolerance, target=target
    )


def patterns(name: str, images: Any, target: float = 1) -> Case:
    # Where an interpolated neighbour equals the centre, scikit-image's answer is rounding noise.
    ours, peer = texgeo.LocalBinaryPatterns().transform, numpy_peer.binary_patterns
    job = f"binary patterns, 3 radii, {name}"
    return each(job, "scikit-image", images, ours, peer, tolerance=0.05, target=target)


def two_threads(job: str, run: Callable[[], Any], items: int) -> Case:
    def differs(a: np.ndarray, b: np.ndarray) -> float:
        return float(a.tobytes() != b.tobytes())

    name = f"two threads, {job}"
    return Case(name, "texgeo, one thread", run, run, 0, differs, 1.8, items, threads=2)


def rows(tiny: bool) -> Iterator[Case]:
    patches = textures(2 if tiny else 256, 64, 64)
    yield sirv("64×64", patches, 25)
    yield Case(
        "SIRV signature, 64×64",
        "PyWavelets + pyRiemann + SciPy",
        partial(texgeo.WaveletSIRV(boundary="periodic").transform, patches),
        lambda: library_sirv(patches[0])[None],
        1e-2,  # pyRiemann judges convergence before whitening, and so stops early
        signature_error,
        target=150,
        items=len(patches),
        peer_items=1,
    )
    yield ggd("64×64", patches, 20)
    yield swt2("64×64", patches[:1], 10)
    yield swt2("64×64 float32", patches[:1].astype(np.float32), 10)
    yield patterns("64×64", patches, 30)

    side = 64 if tiny else 2048
    large = textures(1, side, side)
    for name, transformer in {
        "SIRV": texgeo.WaveletSIRV(),
        "GGD": texgeo.WaveletGGD(),
        "binary patterns": texgeo.LocalBinaryPatterns(),
    }.items():
        yield two_threads(f"{name}, batch", partial(transformer.transform, patches), len(patches))
        yield two_threads(f"{name}, {side}×{side}", partial(transformer.transform, large), 1)


def sweep(tiny: bool) -> Iterator[Case]:
    count, many, side = (2, 20, 80) if tiny else (32, 100_000, 4096)
    patches = textures(count, 64, 64)
    inputs = {
        "one 64×64": patches[:1],
        "one 16×16": textures(1, 16, 16),
        f"{many} of 16×16": np.resize(textures(20, 16, 16), (many, 16, 16)),
        "63×50": textures(count, 63, 50),
        "12×1000": textures(2, 12, 1000),
        "1000×12": textures(2, 1000, 12),
        "201×199": textures(2, 201, 199),
        f"{side}×{side}": textures(1, side, side),
        "uint16": patches * np.uint16(257),
        "float32": textures(count, 64, 64, np.float32),
        "float64": textures(count, 64, 64, np.float64),
        "strided": textures(count, 128, 128)[:, ::2, ::2],
        "transposed": patches.transpose(0, 2, 1),
        "white noise": np.random.default_rng(0).integers(256, size=patches.shape, dtype=np.uint8),
    }
    for name, images in inputs.items():
        yield from (job(name, images) for job in (sirv, ggd, patterns))
        yield swt2(name, images[:1000])
    for name, settings in {
        "haar": {"wavelet": "haar"},
        "sym8": {"wavelet": "sym8"},
        "bior4.4": {"wavelet": "bior4.4"},
        "1 level": {"levels": 1},
        "4 levels": {"levels": 4},
        "symmetric": {"boundary": "symmetric"},
    }.items():
        yield from (job(name, patches, **settings) for job in (sirv, ggd, swt2))
    for size in [(1, 2), (2, 2), (3, 5), (5, 5), (7, 7)]:
        yield sirv(f"{size[0]}×{size[1]} neighbourhood", patches, neighborhood=size)
    mixed = [textures(1, 32 + 4 * (i % 9), 64 - 4 * (i % 7), seed=i)[0] for i in range(8)]
    yield from (job("list of mixed sizes", mixed) for job in (sirv, ggd, patterns))
    yield from awkward(patches)


def awkward(patches: np.ndarray) -> Iterator[Case]:
    """Yield inputs that the peers cannot take, timed beside their work on the plain images."""
    extra = np.zeros((len(patches), 64, 16), np.uint8)
    framed = np.concatenate([patches, extra], axis=2)
    inputs = {
        "masked margin": np.ma.array(
            framed, mask=np.broadcast_to(np.arange(80) >= 64, framed.shape)
        ),
        "saturated margin": framed,
        "grey as RGB": np.repeat(patches[..., None], 3, axis=-1),
        "among flat images": np.concatenate([patches, 0 * patches]),
    }
    for name, images in inputs.items():
        for job, kind in ((sirv, texgeo.WaveletSIRV), (ggd, texgeo.WaveletGGD)):
            case = job(name, patches, boundary="symmetric")
            case.ours = partial(kind().transform, images)
            yield case
