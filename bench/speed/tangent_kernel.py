"""The tangent-kernel SVM, beside Woodbury's identity in NumPy and the same libsvm."""

from collections.abc import Iterator

import numpy as np
from bench.speed.harness import Case, textures
from scipy.linalg import cho_factor, cho_solve
from sklearn.svm import NuSVC

import texgeo

GAMMA, NU = 0.95, 0.2


def fit_and_predict(classes: int, each: int, levels: int) -> Case:
    count = classes * each
    labels = np.arange(2 * count) % classes
    images = textures(2 * count, 32, 32) * np.linspace(0.5, 1, classes)[labels, None, None]
    matrices = np.asarray(texgeo.Cooccurrence(levels).fit_transform(images))

    def ours() -> np.ndarray:
        model = texgeo.TangentKernelSVC(GAMMA, NU).fit(matrices[:count], labels[:count])
        return model.predict(matrices[count:])

    def peer() -> np.ndarray:
        roots = np.sqrt(matrices) * levels
        tangents = texgeo.gain_tangent(roots[:count], power=0.5).reshape(count, -1)
        vectors = roots.reshape(2 * count, -1)
        along = vectors @ tangents.T
        inner = cho_factor(tangents @ tangents.T + (1 - GAMMA) / GAMMA * np.eye(count))
        kernel = vectors @ vectors[:count].T - along @ cho_solve(inner, along[:count].T)
        svm = NuSVC(nu=NU, kernel="precomputed", break_ties=True).fit(
            kernel[:count], labels[:count]
        )
        return svm.predict(kernel[count:])

    return Case(
        f"TangentKernelSVC, fit and predict, {classes} classes of {each} + {each}, {levels} levels",
        "NumPy + scikit-learn",
        ours,
        peer,
        0.02,
        lambda ours, theirs: float(np.mean(ours != theirs)),
    )


def rows(tiny: bool) -> Iterator[Case]:
    yield fit_and_predict(3, 4, 8) if tiny else fit_and_predict(13, 20, 32)


def sweep(tiny: bool) -> Iterator[Case]:
    if not tiny:
        yield from (fit_and_predict(*size) for size in [(2, 50, 16), (13, 100, 32), (4, 5, 128)])
