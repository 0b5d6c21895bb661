"""Chooses the amount of detail, and calibrates the probabilities, on strokes that are held out."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy import ndimage, optimize, spatial

from texgeo.descriptors.cells import CELL
from texgeo.estimators.segmenter.blend import DETAILS, Blend, blend_for, relax
from texgeo.estimators.segmenter.cell_model import fit_cell_model, score_cells
from texgeo.estimators.segmenter.samples import Samples
from texgeo.estimators.segmenter.strokes import FOLDS, StrokedTile, Strokes
from texgeo.images.batches import Array
from texgeo.learning.kernel_ridge import KernelRidge, evenly_by_class

_Cells: TypeAlias = tuple[Array, ...]
"""Their rows and their columns."""

_MOST_AREA, _MOST_TILES, _MOST_TRIALS = 2**21, 64, 3000
_FOLD_CELLS, _FOLD_LANDMARKS = 3000, 192
_CONTEXT = 12
"""Cells this near to a stroke are scored too, since smoothing draws on them."""
# Strokes keep away from borders, so held-out errors miss what smoothing loses there. At each of
# DETAILS, the cost is (error + least loss + a tenth of the strokes that have another class within
# the smoothing's width) · penalty.
_LEAST_LOSSES = (0.01, 0.008, 0.005, 0.005, 0.005)
_WIDTHS = (32, 26, 14, 14, 0)
_PENALTIES = (1.1, 1.25, 1.4, 1.6, 1)
_DOUBT = 0.02
"""Strokes lie on easy pixels, so this share of each held-out label is spread over all classes."""
_USUAL_DETAIL = 0.5


def trial_tiles(tiles: Sequence[StrokedTile], strokes: Strokes) -> list[int]:
    """Return the numbers of a few tiles that hold as much as they can of every class."""
    shares = np.zeros((len(tiles), strokes.classes.max() + 1))
    np.add.at(shares, (strokes.tiles, strokes.classes), 1)
    shares /= shares.sum(axis=0)
    chosen: list[int] = []
    area = 0
    while area < _MOST_AREA and len(chosen) < min(len(tiles), _MOST_TILES):
        gains = np.sqrt(shares[chosen].sum(axis=0) + shares).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        rows, cols = tiles[chosen[-1]].tile.window
        area += (rows.stop - rows.start) * (cols.stop - cols.start)
    return sorted(chosen)


class HeldOut:
    """The evidence at stroked pixels, from models that did not see their strokes."""

    def __init__(self, pixels: Strokes, logits: Array, tiles: Sequence[int]) -> None:
        rows = np.flatnonzero((pixels.folds >= 0) & np.isin(pixels.tiles, tiles))
        rows = rows[:: max(len(rows) // _MOST_TRIALS, 1)]
        self._pixels, self._pixel_logits = pixels.take(rows), logits[rows]
        self._weights = _class_weights(self._pixels)
        self._cell_scores: list[tuple[Array, Array]] = []
        self._shares: dict[tuple[float, bytes], Array] = {}
        error = self._error(self._pixel_logits)
        self._pixel_skill = max(1 - error / (1 - 1 / logits.shape[1]), 0)
        self.pixel_trust = self._calibrate(self._pixel_logits)
        """The factor that calibrates the network's logits on their own."""
        self._pixel_logits *= self.pixel_trust

    def add_cells(self, cells: Samples, described: Mapping[int, Array]) -> None:
        """Score the cells around each fold's strokes, by a model of the other folds' cells."""
        for fold in range(FOLDS):
            if not (held := self._pixels.folds == fold).any():
                continue
            others = np.flatnonzero(cells.strokes.folds != fold)
            others = others[evenly_by_class(cells.strokes.classes[others], _FOLD_CELLS)]
            model = fit_cell_model(cells, others, _FOLD_LANDMARKS)
            for number in np.unique(self._pixels.tiles[held]):
                rows = np.flatnonzero(held & (self._pixels.tiles == number))
                taught = cells.strokes.places[others[cells.strokes.tiles[others] == number]]
                scores = _score_around(
                    model, described[number], self._cells(rows), tuple(taught.T // CELL)
                )
                self._cell_scores.append((rows, scores))

    def best_detail(self) -> float:
        """Return the one of DETAILS that mislabels least, with equal weight for each class."""
        if not len(self._weights):
            return _USUAL_DETAIL
        blends = (blend_for(detail, self._pixel_skill) for detail in DETAILS)
        errors = np.array([self._error(self._logits(blend)) for blend in blends])
        losses = _LEAST_LOSSES + _crowding(self._pixels) / 10
        return float(DETAILS[np.argmin((errors + losses) * _PENALTIES)])

    def calibrated_blend(self, detail: float) -> Blend:
        confidence = self._calibrate(self._logits(blend_for(detail, self._pixel_skill)))
        return blend_for(detail, self._pixel_skill, confidence)

    def _error(self, logits: Array) -> float:
        return float(self._weights[logits.argmax(axis=1) != self._pixels.classes].sum())

    def _calibrate(self, logits: Array) -> float:
        """Return the likeliest factor for ``logits``. A prior draws it toward 1."""
        # Pixels of a stroke agree with each other, so each stroke counts as one observation.
        weights = self._weights * len(np.unique(self._pixels.groups))
        logits = np.ascontiguousarray(logits.T)
        logits = logits - logits.max(axis=0)
        own = logits[self._pixels.classes, np.arange(len(weights))]
        wanted = (1 - _DOUBT) * own + _DOUBT * logits.mean(axis=0)

        def cost(log_factor: float) -> float:
            factor = np.float32(np.exp(log_factor))
            losses = np.log(np.exp(factor * logits).sum(axis=0)) - factor * wanted
            return float(log_factor**2 + (weights * losses).sum())

        best = optimize.minimize_scalar(cost, bounds=(-3, 2), options={"xatol": 1e-3})
        return float(np.exp(best.x))

    def _logits(self, blend: Blend) -> Array:
        logits = blend["pixel_weight"] * self._pixel_logits
        if blend["cell_weight"]:
            logits += blend["cell_weight"] * np.log(self._relaxed(blend) + blend["cell_floor"])
        return logits

    def _relaxed(self, blend: Blend) -> Array:
        """Return the cells' probabilities. Several amounts of detail share a Potts model."""
        key = blend["coupling"], blend["neighbours"].tobytes()
        if key not in self._shares:
            self._shares[key] = np.empty_like(self._pixel_logits)
            for rows, scores in self._cell_scores:
                self._shares[key][rows] = relax(blend, scores)[self._cells(rows)]
        return self._shares[key]

    def _cells(self, rows: Array) -> _Cells:
        return tuple(self._pixels.places[rows].T // CELL)


def _crowding(pixels: Strokes) -> Array:
    """Return the share of a class's strokes that has another class within each of _WIDTHS."""
    cells = pixels.one_a_cell()
    places = np.column_stack([cells.places, cells.tiles * max(_WIDTHS)])
    first, second = spatial.KDTree(places).query_pairs(max(_WIDTHS) - 1, output_type="ndarray").T
    differ = cells.classes[first] != cells.classes[second]
    first, second = first[differ], second[differ]
    nearest = np.full(len(places), np.inf)
    distances = np.linalg.norm(places[first] - places[second], axis=1)
    np.minimum.at(nearest, np.append(first, second), np.tile(distances, 2))
    return (np.less.outer(nearest, _WIDTHS) * _class_weights(cells)[:, None]).sum(axis=0)


def _class_weights(strokes: Strokes) -> Array:
    """Return weights of sum 1, of which each class has an equal share."""
    sizes = np.bincount(strokes.classes)
    return 1 / (sizes[strokes.classes] * np.count_nonzero(sizes))


def _score_around(model: KernelRidge, vectors: Array, held: _Cells, taught: _Cells) -> Array:
    """Return the scores of the ``held`` cells, and of their context from every second cell.

    Cells that overlap those which ``taught`` the model have no say, since it knows them by heart.
    """
    stroked, known = np.zeros((2, *vectors.shape[:2]), bool)
    stroked[held], known[taught] = True, True
    near = ndimage.maximum_filter(stroked, 2 * _CONTEXT + 1) & ~ndimage.maximum_filter(known, 3)
    near = near[::2, ::2]
    coarse = np.full((*near.shape, model["weights"].shape[1]), np.nan, np.float32)
    coarse[near] = score_cells(model, vectors[::2, ::2][near])
    rows, cols = (np.arange(side) // 2 for side in stroked.shape)
    scores: Array = coarse.take(rows, axis=0).take(cols, axis=1)
    scores[stroked] = score_cells(model, vectors[stroked])
    return scores
