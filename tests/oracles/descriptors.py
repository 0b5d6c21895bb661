"""The classifier's and the segmenter's descriptors, in plain double-precision NumPy."""

import numpy as np
from scipy import ndimage

WINDOW = [0.0152, 0.2188, 0.532, 0.2188, 0.0152]


def smooth(values, taps, mode="constant"):
    for axis in (0, 1):
        values = ndimage.correlate1d(values, taps, axis, mode=mode)
    return values


def shifted(image, down, right):
    padded = np.pad(image, 2, "symmetric")
    return padded[2 + down :, 2 + right :][: image.shape[0], : image.shape[1]]


def channels(image):
    """Return ``(h, w, 24)``."""
    planes = []
    for taps, step in (([1, 2, 1], 1), ([1, 4, 6, 4, 1], 1), ([1, 0, 4, 0, 6, 0, 4, 0, 1], 2)):
        image = smooth(image, np.divide(taps, sum(taps)), "reflect")
        at = {(i, j): shifted(image, i * step, j * step) for i in (-1, 0, 1) for j in (-1, 0, 1)}
        x, y = at[0, 1] - at[0, -1], at[1, 0] - at[-1, 0]
        xx, yy = at[0, 1] + at[0, -1] - 2 * image, at[1, 0] + at[-1, 0] - 2 * image
        xy = (at[1, 1] + at[-1, -1] - at[1, -1] - at[-1, 1]) / 2
        planes += [x, y, (x + y) / 2**0.5, (x - y) / 2**0.5]
        planes += [np.maximum(xx + yy, 0), np.minimum(xx + yy, 0), xx - yy, xy]
    return np.sqrt(np.abs(np.dstack(planes)) + 1e-4)


def logarithm(covariances):
    size = covariances.shape[-1]
    values, vectors = np.linalg.eigh(covariances + 1e-4 * np.eye(size))
    logs = vectors * np.log(values)[..., None, :] @ vectors.swapaxes(-1, -2)
    return logs[(..., *np.triu_indices(size))]


def derivative_descriptor(image):
    image = (image - image.mean()) / image.std()
    values = channels(image).reshape(-1, 24)
    samples = np.column_stack([image.ravel(), values / values.mean(axis=0)])
    return np.concatenate([np.log(values.mean(axis=0)), logarithm(np.cov(samples.T, bias=True))])


def colour_descriptor(image):
    bands = image.reshape(-1, image.shape[-1]).T.astype(float)
    cuts = np.arange(4) * len(bands) // 3
    red, green, blue = (bands[cuts[k] : cuts[k + 1]].mean(axis=0) for k in range(3))
    grey = 0.299 * red + 0.587 * green + 0.114 * blue if len(bands) == 3 else bands.mean(axis=0)
    samples = np.array([grey, red - green, blue - (red + green) / 2])
    mean, covariance = samples[1:].mean(axis=1), np.cov(samples, bias=True)
    contrast = np.trace(covariance) + 1e-4 * mean @ mean
    direction = mean / np.sqrt(mean @ mean + 0.01 * contrast)
    return np.r_[logarithm(covariance / contrast), np.arcsinh(mean / contrast**0.5), direction]


def local_descriptors(grey, bands=()):
    def total(values):
        for axis in (0, 1):
            values = np.add.reduceat(values, np.arange(0, grey.shape[axis], 4), axis)
        return smooth(values, WINDOW)

    def mean(values):
        return total(values) / total(np.ones_like(values))

    def covariance(values):
        products = mean(values[..., None] * values[..., None, :])
        products *= 1 + 1e-5 * np.eye(values.shape[-1])
        return products - mean(values)[..., None] * mean(values)[..., None, :]

    derived = channels(grey)
    neighbourhood = np.dstack([shifted(grey, i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)])
    parts = [mean(grey), np.log(mean(derived)), logarithm(covariance(neighbourhood))]
    parts += [logarithm(covariance(np.dstack([grey, derived[..., k : k + 8]]))) for k in (0, 8)]
    for band in bands:
        parts += [mean(band), logarithm(covariance(band[..., None]))]
    return np.dstack(parts)
