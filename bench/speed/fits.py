"""Fits of distributions, divergences and the intrinsic-prior classifier."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from bench.speed.harness import Case, textures
from bench.speed.wavelets import pyriemann_tyler, signature_error
from tests.oracles import geometry
from tests.oracles import wavelets as numpy_peer

import texgeo

PHOTOGRAPHS = sorted((Path(texgeo.__file__).parent / "workflows/photographs").glob("*.png"))
# Ours, then the fastest peer at the loosest tolerance that keeps within 1e-3, then SciPy's law.
FITS = {
    "fit_weibull": (texgeo.fit_weibull, partial(numpy_peer.weibull, tol=3e-4), "weibull_min"),
    "fit_ggd by likelihood": (
        partial(texgeo.fit_ggd, method="ml"),
        partial(numpy_peer.ggd_likelihood, tol=3e-4),
        "gennorm",
    ),
    "fit_ggd by moments": (texgeo.fit_ggd, numpy_peer.ggd_moments, None),
}


def samples(fit: str, name: str, values: np.ndarray, *targets: float) -> Iterator[Case]:
    """Yield a fit beside NumPy, which takes the whole batch at once, and then beside SciPy."""
    ours, numpy_fit, law = FITS[fit]
    case = partial(Case, f"{fit}, {name}", ours=partial(ours, values), items=len(values))
    check = {"tolerance": 1e-3, "error": signature_error}
    yield case("NumPy", peer=partial(numpy_fit, values), target=(*targets, 1)[0], **check)
    if len(targets) > 1:
        scipy_fit = partial(numpy_peer.scipy_fit, law, values[:1])
        yield case("SciPy", peer=scipy_fit, target=targets[1], peer_items=1, **check)


def tyler(name: str, vectors: np.ndarray, target: float = 1) -> Iterator[Case]:
    """Yield fit_tyler beside two peers, which get the layout that suits them."""
    columns = np.ascontiguousarray(vectors[:48].mT, float)
    exact = numpy_peer.tyler(columns)[0]
    for peer_name, peer, least in [
        ("NumPy", partial(numpy_peer.tyler, tol=1e-4), 1),
        ("pyRiemann", pyriemann_tyler, target),
    ]:
        yield Case(
            f"fit_tyler, {name}",
            peer_name,
            partial(texgeo.fit_tyler, vectors),
            lambda peer=peer: [peer(sample) for sample in columns],
            1e-3,
            # pyRiemann judges convergence before whitening, and so stops short of our accuracy.
            lambda ours, _: numpy_peer.whitened_error(ours[: len(exact)], exact),
            least,
            len(vectors),
            len(columns),
        )


def jeffrey(family: str, left: int, right: int, side: int = 9, target: float = 1) -> Case:
    signatures = geometry.random_signatures(family, left + right, side=side)
    a, b = signatures[:left], signatures[left:]
    kind = "GGD" if family == "ggd" else f"SIRV of dimension {side}"
    return Case(
        f"jeffrey, {left} × {right} {kind}, a pair",
        "NumPy + gammaln",
        partial(texgeo.jeffrey, a, b),
        partial(geometry.jeffrey, a, b),
        1e-8,
        target=target,
        items=left * right,
    )


def split(classes: int, training: int, testing: int, target: float = 1) -> Case:
    signatures = geometry.random_signatures("sirv", classes * (training + testing))
    train, test = signatures[: classes * training], signatures[classes * training :]
    labels = np.repeat(np.arange(classes), training)

    def peer() -> np.ndarray:
        centroids, divergences = geometry.sirv_centroid(train.reshape(classes, training, -1))
        return geometry.costs(test, centroids, divergences / 46).argmin(axis=1)

    return Case(
        f"fit and predict from SIRV signatures, {classes} classes of {training} + {testing}",
        "NumPy",
        lambda: texgeo.IntrinsicPriorClassifier(shrinkage=0).fit(train, labels).predict(test),
        peer,
        0,
        lambda ours, theirs: float(np.mean(ours != theirs)),
        target,
    )


def tangents(count: int, side: int) -> Case:
    signatures = geometry.random_signatures("sirv", count, side=side)
    space = texgeo.TangentSpace().fit(geometry.random_signatures("sirv", 2, side=side, seed=1))
    upper = np.triu_indices(side)

    def peer() -> np.ndarray:
        white = geometry.matrix_function(lambda v: v**-0.5, space.reference_["covariance"])
        logs = geometry.matrix_function(np.log, white @ signatures["covariance"] @ white)
        cells = logs[..., *upper] * np.where(upper[0] == upper[1], 1, np.sqrt(2))
        shapes = np.log(signatures["shape"] / space.reference_["shape"])
        return np.concatenate([cells, shapes[..., None]], axis=-1).reshape(count, -1)

    job = f"tangent vectors, {count} of dimension {side}"
    return Case(job, "NumPy", partial(space.transform, signatures), peer, 1e-7, items=count)


def photographs(count: int) -> np.ndarray:
    """Return grey patches of 64×64: from VisTex if TEXGEO_DATA is set, else from the examples."""
    data = os.environ.get("TEXGEO_DATA")
    paths = texgeo.find_images(Path(data, "vistex40"))[::80] if data else PHOTOGRAPHS * 3
    images = [np.atleast_3d(texgeo.read_image(path)).mean(axis=2) for path in paths[:count]]
    return np.array([image[4 * i :, 4 * i :][:64, :64] for i, image in enumerate(images)])


def subband_samples(subbands: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the coefficients, neighbourhoods and multipliers of each subband."""
    columns = np.stack([numpy_peer.neighborhoods(subband, (3, 3)) for subband in subbands])
    multipliers = numpy_peer.tyler(columns, 1e-2)[1]
    return subbands.reshape(len(subbands), -1), np.ascontiguousarray(columns.mT), multipliers


def rows(tiny: bool) -> Iterator[Case]:
    real = texgeo.swt2(photographs(1 if tiny else 8)).reshape(-1, 64, 64)
    coefficients, vectors, multipliers = subband_samples(real)
    yield from tyler("3844 × 9 of real subbands", vectors, 20)
    synthetic = texgeo.swt2(textures(1 if tiny else 16, 64, 64, np.float64))[:, 3]
    yield from tyler("3844 × 9", subband_samples(synthetic)[1], 20)
    yield from samples("fit_weibull", "3844 values", multipliers[::3].copy(), 10, 500)
    yield from samples("fit_ggd by likelihood", "4096 values", coefficients[::3].copy(), 1, 200)
    yield from samples("fit_ggd by moments", "4096 values", coefficients[::3].copy())
    yield jeffrey("sirv", *((20, 10) if tiny else (2560, 640)), target=6)
    yield split(4 if tiny else 40, 32, 32, target=10)


def sweep(tiny: bool) -> Iterator[Case]:
    for count, side in [(1, 12), (3, 9)] if tiny else [(1, 12), (2000, 9), (1, 64), (1, 1000)]:
        subbands = texgeo.swt2(textures(count, side, side, np.float64))[:, 3]
        coefficients, vectors, multipliers = subband_samples(subbands)
        yield from tyler(f"{count} of {vectors.shape[1]} × 9", vectors)
        for fit in FITS:
            values = multipliers if fit == "fit_weibull" else coefficients
            if fit != "fit_ggd by likelihood" or side > 12:  # The peer's shape has no bound.
                yield from samples(fit, f"{count} of {values.shape[1]} values", values)
    rng = np.random.default_rng(0)
    size, many = (300, 10) if tiny else (4000, 1000)
    for p in (2, 4, 25, 100):
        yield from tyler(f"{size} × {p}", rng.standard_t(3, (1, size, p)))
    yield from tyler(
        f"{size} × 9 float32 by columns", rng.standard_t(3, (1, 9, size)).astype("f").mT
    )
    for family in ("ggd", "sirv"):
        for left, right in [(1, 1), (1, 20 * many), (many, 3), (many, many)]:
            yield jeffrey(family, left, right)
    yield from (jeffrey("sirv", many // 2, many // 2, side) for side in (2, 25, 49))
    yield from (split(2, 2, 1), split(many // 2, 2, 1), split(3, 5 * many, many))
    yield from (tangents(count, side) for count in (1, many) for side in (4, 9, 25))
