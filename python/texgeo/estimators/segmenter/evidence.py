"""The segmenter's two kinds of evidence: a kernel model of cells, and a network for pixels."""

from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from scipy import special

from texgeo import _core
from texgeo.descriptors.cells import CELL, CellCache, cell_shape
from texgeo.estimators.segmenter.strokes import FOLDS, StrokedTile, Strokes
from texgeo.images.batches import Array
from texgeo.learning.kernel_ridge import (
    KernelRidge,
    Settings,
    class_scores,
    evenly_by_class,
    fit_kernel_ridge,
)
from texgeo.learning.metric import mean_scatter, residuals, whitening
from texgeo.runtime.state import Axes

LANDMARKS = 640
_MOST_CELLS, _MOST_PIXELS = 20_000, 16_000
_GREY_FEATURES, _MIXING = 12, 0.6
_GRID, _RAREST = 13, 0.1
_RIDGE = 0.01
_AMPLE_CELLS, _SCARCITY_POWER = 300, 0.4


class Network(NamedTuple):
    """Logits are ``output @ [max(hidden @ [features, 1], 0), 1]``."""

    hidden: Annotated[Array, Axes("units", "inputs", kinds="f")]
    output: Annotated[Array, Axes("classes", "units and bias", kinds="f")]
    bounds: Annotated[Array, Axes("features", 2, kinds="f")]
    """Features are clamped to their range under the strokes. An edge may lie far outside it."""

    def logits(self, features: Array) -> Array:
        active = _layer(self.hidden, np.clip(features, *self.bounds.T))
        return _layer(self.output, np.maximum(active, 0))


class Samples(NamedTuple):
    """Stroked places, and the vector that describes each."""

    strokes: Strokes
    vectors: Array


def describe_tiles(
    tiles: Sequence[StrokedTile], numbers: Sequence[int], cache: CellCache
) -> dict[int, Array]:
    """Describe all cells of some tiles, and keep them in the cache."""
    chosen = {number: tiles[number] for number in numbers}
    return {n: cache.describe(t.read(), t.levels, t.tile, keep=True) for n, t in chosen.items()}


def cell_samples(
    tiles: Sequence[StrokedTile], strokes: Strokes, described: Mapping[int, Array], cache: CellCache
) -> Samples:
    """Describe the stroked cells, where their tile is not ``described`` already."""
    cells = _at_most(strokes.one_a_cell(), _MOST_CELLS)
    vectors = []
    for number in np.unique(cells.tiles).tolist():
        part, places = tiles[number], tuple(cells.places[cells.in_tile(number)].T // CELL)
        grid = described.get(number)
        if grid is None:
            wanted = np.zeros(cell_shape([s.stop - s.start for s in part.tile.window]), bool)
            wanted[places] = True
            grid = cache.describe(part.read(), part.levels, part.tile, keep=False, wanted=wanted)
        vectors.append(grid[places])
    return Samples(cells, np.concatenate(vectors))


def pixel_samples(
    tiles: Sequence[StrokedTile], strokes: Strokes, whole: Sequence[int]
) -> tuple[Samples, Array]:
    """Describe the stroked pixels, and a sparse grid over the tiles numbered in ``whole``."""
    pixels = _at_most(strokes, _MOST_PIXELS)
    stroked, everywhere = [], []
    for number in np.union1d(pixels.tiles, whole):
        part, outer = tiles[number], tiles[number].read()
        rows, cols = (np.arange(side.start, side.stop) for side in part.tile.inner)
        starts, places = rows * outer.shape[1], pixels.places[pixels.in_tile(number)]
        own = starts[places[:, 0]] + cols[places[:, 1]]
        grid = np.add.outer(starts[::_GRID], cols[::_GRID]) if number in whole else own[:0]
        vectors = _core.pixel_features(outer, part.levels, np.append(own, grid))
        stroked.append(vectors[: len(own)])
        everywhere.append(vectors[len(own) :])
    return Samples(pixels, np.concatenate(stroked)), np.concatenate(everywhere)


def fit_cell_model(cells: Samples, rows: Array, landmarks: int = LANDMARKS) -> KernelRidge:
    """Fit kernel ridge regression to ``rows`` of the cells."""
    classes = cells.strokes.classes[rows]
    within = mean_scatter(residuals(cells.vectors, rows, classes))
    # The length of a stroke says nothing about how common its class is.
    counts = np.bincount(classes)
    ridges = _RIDGE * counts[classes] / counts.mean()
    settings = Settings(sharpness=1, landmarks=landmarks)
    model = fit_kernel_ridge(
        cells.vectors, rows, classes, ridges, whitening(within, shrinkage=0.2), settings
    )
    # A short stroke shows little of its texture, whose other cells then score low.
    seen = np.minimum(counts, _AMPLE_CELLS)
    model["weights"] *= (seen.max() / seen) ** _SCARCITY_POWER
    return model


def score_cells(model: KernelRidge, vectors: Array) -> Array:
    """Return ``(..., classes)`` scores of ``(..., values)`` descriptors, and NaN for NaN."""
    known = ~np.isnan(vectors[..., 0])
    if known.all():
        return class_scores(model, vectors.reshape(known.size, -1)).reshape(*known.shape, -1)
    scores = np.full((*known.shape, model["weights"].shape[1]), np.nan, np.float32)
    scores[known] = class_scores(model, vectors[known])
    return scores


def fit_network(pixels: Samples) -> tuple[Network, Array]:
    """Train a network for each fold. Return their mean as one network, and the held-out logits."""
    folds = pixels.strokes.folds
    some = np.sort(pixels.vectors[:: -(-len(folds) // 1000)], axis=0)
    ranks = (np.array([0.003, 0.07, 0.5, 0.93, 0.997]) * len(some)).astype(int)
    least, low, centre, high, largest = some[ranks]
    spread, bounds = np.maximum((high - low) / 3, 1e-2), np.column_stack([least, largest])
    standard = (np.clip(pixels.vectors, least, largest) - centre) / spread
    # Strokes keep away from borders. Mixing other surroundings into a pixel's shows the networks
    # some. The last features are each band as it is, slightly blurred, and blurred.
    surroundings = np.append(
        np.ones(_GREY_FEATURES), np.resize([0, 0.5, 1], len(centre) - _GREY_FEATURES)
    )
    members = _core.train_pixel_networks(
        standard,
        classes=pixels.strokes.classes,
        folds=folds,
        fold_count=FOLDS,
        mixing=_MIXING * surroundings,
    )
    held_out = np.zeros((len(folds), len(members[0][1])), np.float32)
    for fold, (hidden, output) in enumerate(members):
        hidden[:, :-1] /= spread
        hidden[:, -1] -= (hidden[:, :-1] * centre).sum(axis=1)
        held = folds == fold
        held_out[held] = Network(hidden, output, bounds).logits(pixels.vectors[held])

    hiddens, outputs = zip(*members, strict=True)
    bias = sum(output[:, -1:] for output in outputs)
    output = np.hstack([*(output[:, :-1] for output in outputs), bias]) / FOLDS
    return Network(np.vstack(hiddens), output, bounds), held_out


def weigh_network(network: Network, trust: float, everywhere: Array) -> Network:
    """Multiply the logits by ``trust``, and favour the classes that are common ``everywhere``.

    Training gave the classes equal shares. The shift goes only half way to their apparent shares,
    and is bounded, so that a rare class is kept.
    """
    network = network._replace(output=np.float32(trust) * network.output)
    features = everywhere[~np.isnan(everywhere[:, 0])]
    if len(features):
        shares = special.softmax(network.logits(features), axis=1).mean(axis=0)
        network.output[:, -1] += np.log(np.maximum(shares / shares.max(), _RAREST)) / 2
    return network


def _layer(weights: Array, inputs: Array) -> Array:
    return _core.multiply(inputs, weights[:, :-1].T) + weights[:, -1]


def _at_most(strokes: Strokes, count: int) -> Strokes:
    """Keep ``count`` places, and hold out no class whose places all fall in one fold."""
    if len(strokes.classes) > count:
        strokes = strokes.take(evenly_by_class(strokes.classes, count))
    used = np.zeros((strokes.classes.max() + 1, FOLDS + 1), bool)
    used[strokes.classes, strokes.folds] = True
    is_spread = (used.sum(axis=1) > 1)[strokes.classes]
    return strokes._replace(folds=np.where(is_spread, strokes.folds, -1))
