"""Co-occurrence matrices and Haralick features, straight from their definitions."""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

DIRECTIONS = [(0, 1), (1, 1), (1, 0), (1, -1)]


def quantize(image, levels, low, high):
    return np.clip(np.floor((image.astype(float) - low) * levels / (high - low)), 0, levels - 1)


def counts(image, offset, levels, valid=None, symmetric=False):
    valid = np.ones(image.shape, bool) if valid is None else valid
    first = np.argwhere(valid)
    second = first + offset
    inside = ((second >= 0) & (second < image.shape)).all(1)
    first, second = tuple(first[inside].T), tuple(second[inside].T)
    kept = valid[second]
    cells = image[first][kept].astype(int) * levels + image[second][kept].astype(int)
    matrix = np.bincount(cells, minlength=levels**2).reshape(levels, levels)
    return matrix + matrix.T if symmetric else matrix


def entropy(p):
    return -np.sum(p[p > 0] * np.log2(p[p > 0]))


def features(matrix):
    p = matrix / matrix.sum()
    i, j = np.indices(p.shape)

    def covariance(a, b):
        return np.sum(p * (a - np.sum(p * a)) * (b - np.sum(p * b)))

    def marginal_entropy(bins):
        return entropy(np.bincount(bins.ravel(), p.ravel()))

    spread = np.sqrt(covariance(i, i) * covariance(j, j))
    independent = np.outer(p.sum(1), p.sum(0))
    hxy1 = -np.sum(p[p > 0] * np.log2(independent[p > 0]))
    shared = entropy(independent) - entropy(p)
    most = max(marginal_entropy(i), marginal_entropy(j))
    return {
        "asm": np.sum(p**2),
        "contrast": np.sum(p * (i - j) ** 2),
        "correlation": covariance(i, j) / spread if spread > 1e-10 else 1,
        "variance": covariance(i, i),
        "homogeneity": np.sum(p / (1 + (i - j) ** 2)),
        "sum_average": np.sum(p * (i + j)),
        "sum_variance": covariance(i + j, i + j),
        "sum_entropy": marginal_entropy(i + j),
        "entropy": entropy(p),
        "difference_variance": covariance(abs(i - j), abs(i - j)),
        "difference_entropy": marginal_entropy(abs(i - j)),
        "imc1": (entropy(p) - hxy1) / most if most > 1e-12 else 0,
        "imc2": np.sqrt(1 - np.exp(-2 * shared)) if shared > 1e-12 else 0,
        "dissimilarity": np.sum(p * abs(i - j)),
        "energy": np.sqrt(np.sum(p**2)),
        "mean": np.sum(p * i),
        "std": np.sqrt(covariance(i, i)),
    }


FEATURES = list(features(np.ones((1, 1))))


def mean_features(image, offsets, levels, valid=None):
    """All features of the symmetric matrices, averaged over the offsets that have pairs."""
    matrices = [counts(image, offset, levels, valid, symmetric=True) for offset in offsets]
    rows = [list(features(matrix).values()) for matrix in matrices if matrix.any()]
    return np.mean(rows, axis=0) if rows else np.full(len(FEATURES), np.nan)


def feature_map(image, window, offsets, levels, valid=None):
    result = np.empty((*image.shape, len(FEATURES)))
    for pixel in np.ndindex(image.shape):
        box = tuple(slice(max(0, x - window // 2), x + window // 2 + 1) for x in pixel)
        mask = None if valid is None else valid[box]
        result[pixel] = mean_features(image[box], offsets, levels, mask)
    return result


def table(records):
    """The features of records, along a last axis."""
    return structured_to_unstructured(records[[n for n in records.dtype.names if n != "label"]])


def assert_features(records, expected):
    np.testing.assert_allclose(table(records), expected, rtol=1e-9, atol=1e-9)
