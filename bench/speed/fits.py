"""Fits of distributions, divergences and the intrinsic-prior classifier."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bench.speed.harness import Case, textures
from bench.speed.wavelets import pyriemann_tyler, signature_error
from tests.oracles import geometry
from tests.oracles import wavelets as numpy_peer

import texgeo


def samples(name: str, law: str, values: np.ndarray, target: float = 1) -> Case:
    ours = texgeo.fit_weibull if law == "weibull_min" else partial(texgeo.fit_ggd, method="ml")
    return Case(
        f"{'fit_weibull' if law == 'weibull_min' else 'fit_ggd by likelihood'}, {name}",
        "SciPy",
        partial(ours, values),
        partial(numpy_peer.scipy_fit, law, values[:1]),
        1e-3,
        signature_error,
        target,
        len(values),
        1,
    )


def tyler(name: str, vectors: np.ndarray, target: float = 1) -> Case:
    columns = np.ascontiguousarray(vectors[0].T, float)
    exact = numpy_peer.tyler(columns)[0]
    return Case(
        f"fit_tyler, {name}",
        "pyRiemann",
        partial(texgeo.fit_tyler, vectors),
        partial(pyriemann_tyler, columns),
        1e-3,
        # pyRiemann judges convergence before whitening, and so stops short of our accuracy.
        lambda ours, _: numpy_peer.whitened_error(ours[0], exact),
        target,
        len(vectors),
        1,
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


def subband_samples(count: int, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the coefficients, neighbourhoods and multipliers of one subband of some textures."""
    subbands = texgeo.swt2(textures(count, side, side, np.float64))[:, 3]
    columns = np.stack([numpy_peer.neighborhoods(subband, (3, 3)) for subband in subbands])
    multipliers = numpy_peer.tyler(columns, 1e-2)[1]
    return subbands.reshape(count, -1), np.ascontiguousarray(columns.mT), multipliers


def rows(tiny: bool) -> Iterator[Case]:
    coefficients, vectors, multipliers = subband_samples(1 if tiny else 16, 64)
    yield tyler("3844 × 9", vectors, 20)
    yield samples("3844 values", "weibull_min", multipliers, 500)
    yield samples("4096 values", "gennorm", coefficients, 200)
    yield jeffrey("sirv", *((20, 10) if tiny else (2560, 640)), target=6)
    yield split(4 if tiny else 40, 32, 32, target=10)


def sweep(tiny: bool) -> Iterator[Case]:
    for count, side in [(1, 12), (3, 9)] if tiny else [(1, 12), (2000, 9), (1, 64), (1, 1000)]:
        coefficients, vectors, multipliers = subband_samples(count, side)
        yield tyler(f"{count} of {vectors.shape[1]} × 9", vectors)
        yield samples(f"{count} of {multipliers.shape[1]} values", "weibull_min", multipliers)
        yield samples(f"{count} of {side * side} values", "gennorm", coefficients)
    rng = np.random.default_rng(0)
    size, many = (300, 10) if tiny else (4000, 1000)
    for p in (2, 4, 25, 100):
        yield tyler(f"{size} × {p}", rng.standard_t(3, (1, size, p)))
    yield tyler(f"{size} × 9 float32 by columns", rng.standard_t(3, (1, 9, size)).astype("f").mT)
    for family in ("ggd", "sirv"):
        for left, right in [(1, 1), (1, 20 * many), (many, 3), (many, many)]:
            yield jeffrey(family, left, right)
    yield from (jeffrey("sirv", many // 2, many // 2, side) for side in (2, 25, 49))
    yield from (split(2, 2, 1), split(many // 2, 2, 1), split(3, 5 * many, many))
    yield from (tangents(count, side) for count in (1, many) for side in (4, 9, 25))
