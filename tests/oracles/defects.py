"""The defect detector's features and map, in plain double-precision NumPy, for whole images."""

import itertools

import numpy as np
from scipy import ndimage, special
from scipy.interpolate import make_interp_spline
from scipy.spatial.distance import cdist

from oracles.descriptors import channels, smooth

STEPS = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]


def blocks(values, side, combine=np.add):
    for axis in (0, 1):
        values = combine.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values


def means(values, side):
    total, count = (smooth(blocks(a, side), [1, 2, 1]) for a in (values, np.ones_like(values)))
    return total / count


def enlarged(cells, factor, shape, extrapolate=False):
    for axis in (0, 1):
        places, size = (np.arange(shape[axis]) + 0.5) / factor - 0.5, cells.shape[axis]
        if size == 1:
            cells = cells.repeat(shape[axis], axis)
        else:
            line = make_interp_spline(np.arange(size), cells, k=1, axis=axis)
            cells = line(places if extrapolate else places.clip(0, size - 1))
    return cells


def fitted_planes(values, counts):
    result = np.empty_like(values)
    for place in np.ndindex(values.shape):
        offsets = np.indices(values.shape).reshape(2, -1) - np.array(place)[:, None]
        weights = special.comb(8, offsets + 4).prod(axis=0) * counts.ravel()
        mean, centre = (np.average(a, -1, weights) for a in (values.ravel(), offsets))
        moments = np.cov([*offsets, values.ravel()], aweights=weights, bias=True)
        slope = np.linalg.solve(moments[:2, :2] + 0.02 * np.eye(2), moments[:2, 2])
        result[place] = mean - np.clip(slope @ centre, -0.2 * mean, 0.2 * mean)
    return result


def light(grey):
    counts = blocks(np.ones_like(grey), 16)
    first = fitted_planes(blocks(grey, 16) / counts, counts)
    return first * np.clip(first / fitted_planes(first, counts), 0.9, 1.1)


def halved(y):
    return ndimage.correlate(y, np.outer(*[[1, 3, 3, 1]] * 2) / 64, origin=-1)[::2, ::2]


def extremes(y, response):
    """Cells that pass the image's edge see it mirrored."""
    padded = np.pad(y, 12, "symmetric")
    rows, cols = (-(-side // 4) * 4 for side in y.shape)
    values = response(padded)[12 : 12 + rows, 12 : 12 + cols]
    return [blocks(values, 4, np.maximum), blocks(values, 4, np.minimum)]


def lines(y):
    def response(values, direction):
        axis = 1 if 2 < direction < 6 else 0
        depth = np.median([np.roll(values, shift, axis) for shift in (-2, 0, 2)], axis=0) - values
        depth *= np.pad(np.ones_like(y), 12) / np.sqrt(abs(depth) + 0.02)
        step = np.array([np.sin(direction * np.pi / 8), np.cos(direction * np.pi / 8)])
        offsets = np.rint(np.arange(-5, 6)[:, None] * step / abs(step).max()).astype(int)
        return np.mean([np.roll(depth, offset, (0, 1)) for offset in offsets], axis=0)

    return np.dstack([a for d in range(8) for a in extremes(y, lambda v, d=d: response(v, d))])


def cracks(line_cells):
    def best_path(own, way):
        best = own
        for _ in range(6):
            steps = (STEPS[(way + turn) % 8] for turn in (-1, 0, 1))
            around = [ndimage.shift(best, np.negative(step), order=0) for step in steps]
            best = own + np.max(around, axis=0)
        return best

    planes = []
    for course, bright in itertools.product(range(4), (0, 1)):
        near = [2 * ((2 * course + turn) % 8) + bright for turn in (-1, 0, 1)]
        own = ((-1) ** bright * line_cells[..., near]).max(axis=2)
        planes.append((best_path(own, course) + best_path(own, course + 4) - own) / 13)
    return np.dstack(planes)


def surface_features(image):
    """Return each feature as ``(rows, cols, depth)``, for a grey or RGB image."""
    grey = image if image.ndim == 2 else image @ [0.299, 0.587, 0.114]
    lit = light(grey)
    y = np.log(grey / enlarged(lit, 16, grey.shape, extrapolate=True) + 0.25)
    pyramid = {"fine": y, "medium": halved(y), "coarse": halved(halved(y))}
    factors = np.array([[1, 2, 1], [-2, 0, 2], [-1, 2, -1]]) / 4
    masks = [np.outer(down, across) for across in factors for down in factors][1:]
    squares = np.dstack([ndimage.correlate(y, mask) ** 2 for mask in masks])
    features = {
        **{f"{k}_texture": means(np.dstack([channels(a) ** 2, a]), 4) for k, a in pyramid.items()},
        "weave": np.log(means(channels(y) ** 2, 16) + 5e-3),
        "grain": np.log(means(squares, 8) + 2e-5),
        "wide_grain": np.log(means(squares, 16) + 2e-5),
        "lines": lines(y),
        "thin_cracks": cracks(lines(y)),
        "wide_cracks": cracks(lines(pyramid["medium"])),
        "spots": np.dstack(extremes(y, lambda v: (v - ndimage.uniform_filter(v, 3)) * 9 / 8)),
        "tone": means(y, 4)[..., None],
    }
    if image.ndim == 3:
        bands = means(image, 4)
        mean = bands.mean(axis=2, keepdims=True)
        features["colour"] = (bands - mean) / (mean + enlarged(lit, 4, bands.shape)[..., None] / 4)
    return features


def zones(valid, side):
    counts = blocks(valid.astype(int), side)
    clear = []
    for pixels, cells in zip(valid.shape, counts.shape, strict=True):
        starts = side * np.arange(cells)
        depths = np.minimum(starts, -(-pixels // 4) * 4 - starts - side)
        clear.append(np.digitize(depths, [8, 16, 32, 48]))
    edges = 5 * clear[0][:, None] + clear[1]
    gaps = sum(ndimage.maximum_filter(counts < side**2, 2 * reach + 1) for reach in (1, 3))
    return np.where(counts > 0, edges + 25 * gaps, 255)


def anomaly_map(features, models, shape):
    """``features`` holds the side, the ``(depth, rows, cols)`` vectors and the zones of each."""
    total = 0
    for model in models:
        side, vectors, zone = features[model.feature]
        centred = vectors.reshape(len(vectors), -1).T - model.mean
        whitened = centred.clip(0 if model.one_sided else -np.inf) @ model.whitening.T
        distances = cdist(whitened, model.prototypes).min(axis=1).reshape(zone.shape)
        scores = np.maximum((distances - model.centres[zone]) / model.spreads[zone], 0)
        total += enlarged(scores, side // 4, [-(-size // 4) for size in shape]) ** 2
    return enlarged(np.sqrt(total), 4, shape)
