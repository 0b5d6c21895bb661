"""The segmenter's steps from pixels to probabilities, in plain double-precision NumPy."""

import numpy as np
from scipy import ndimage, special

from oracles.descriptors import smooth

MARGIN = 24


def blur(values, spacing):
    taps = np.zeros(4 * spacing + 1)
    taps[::spacing] = np.array([1, 4, 6, 4, 1]) / 16
    return smooth(values, taps)


def at(values, down, right):
    return np.roll(values, (-down, -right), (0, 1))


def curvatures(values, step):
    xx = at(values, 0, step) + at(values, 0, -step) - 2 * values
    yy = at(values, step, 0) + at(values, -step, 0) - 2 * values
    x = at(values, 0, step) - at(values, 0, -step)
    xy = (at(x, step, 0) - at(x, -step, 0)) / 4
    low, high = np.linalg.eigvalsh(np.array([[xx, xy], [xy, yy]]).T).T
    return high, low, np.hypot(x, at(values, step, 0) - at(values, -step, 0))


def pixel_features(grey, bands):
    """Return (h, w, features) of grey values and of a list of bands."""
    grey, *bands = (np.pad(plane, MARGIN, "symmetric") for plane in (grey, *bands))
    fine = blur(grey, 1)
    middle = blur(fine, 2)
    coarse = blur(middle, 4)
    contrast = blur(np.abs(grey - fine), 1)
    planes = [*curvatures(fine, 1), *curvatures(middle, 1), *curvatures(coarse, 2), coarse]
    planes += [np.sqrt(contrast + 1e-4), np.sqrt(blur(contrast, 2) + 1e-4)]
    for band in bands or [grey]:
        planes += [band, blur(band, 1), blur(blur(band, 1), 2)]
    return np.dstack(planes)[MARGIN:-MARGIN, MARGIN:-MARGIN]


def network_logits(features, hidden, output):
    active = np.maximum(features @ hidden[:, :-1].T + hidden[:, -1], 0)
    return active @ output[:, :-1].T + output[:, -1]


def relax(logits, coupling, steps, neighbours, finish):
    shares = special.softmax(logits, axis=-1)
    for _ in range(steps):
        shares = special.softmax(logits + coupling * smooth(shares, neighbours), axis=-1)
    shares = smooth(shares, finish)
    return shares / shares.sum(axis=-1, keepdims=True)


def interpolate(cells, shape):
    places = (np.indices(shape) + 0.5) / 4 - 0.5
    planes = np.moveaxis(cells, -1, 0)
    return np.dstack([ndimage.map_coordinates(p, places, order=1, mode="nearest") for p in planes])


def follow_edges(logits, grey, contrast):
    guide = np.pad(smooth(grey, [0.25, 0.5, 0.25], "reflect"), 2)[..., None]
    inside = np.pad(np.ones(grey.shape), 2)[..., None]
    logits = np.pad(logits, [(2, 2), (2, 2), (0, 0)])
    for step in (1, 2):
        total, weights = logits.copy(), np.ones(guide.shape)
        for down, right in {*np.ndindex(3, 3)} - {(1, 1)}:
            shift = (step * (down - 1), step * (right - 1))
            weight = at(inside, *shift) / (1 + ((at(guide, *shift) - guide) / contrast) ** 2)
            weight /= np.count_nonzero(shift)
            total += weight * at(logits, *shift)
            weights += weight
        logits = total / weights
    return logits[2:-2, 2:-2]
