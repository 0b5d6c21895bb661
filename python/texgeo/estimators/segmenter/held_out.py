"""Chooses the amount of detail, and calibrates the probabilities, on strokes that are held out."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage, optimize

from texgeo.descriptors.cells import CELL
from texgeo.estimators.segmenter.blend import DETAILS, Blend, blend_for, relax
from texgeo.estimators.segmenter.evidence import Samples, fit_cell_model, score_cells
from texgeo.estimators.segmenter.strokes import FOLDS, StrokedTile, Strokes
from texgeo.images.batches import Array
from texgeo.learning.kernel_ridge import KernelRidge, evenly_by_class

_MOST_AREA, _MOST_TILES, _MOST_TRIALS = 2**21, 64, 3000
_FOLD_CELLS, _FOLD_LANDMARKS = 3000, 192
_CONTEXT = 12
"""Cells this near to a stroke are scored too, since smoothing draws on them."""
# The errors at each of DETAILS are multiplied by these before they are compared. Strokes keep away
# from borders, so they hide what cells lose there, and what noise a blend lets into wide regions.
_PENALTIES = (1.25, 1.25, 1.3, 1.5, 1)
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
        sizes = np.bincount(self._pixels.classes)
        self._weights = 1 / (sizes[self._pixels.classes] * np.count_nonzero(sizes))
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
                scores = _score_around(model, described[number], self._cells(rows))
                self._cell_scores.append((rows, scores))

    def best_detail(self) -> float:
        """Return the one of DETAILS that mislabels least, with equal weight for each class."""
        if not len(self._weights):
            return _USUAL_DETAIL
        blends = (blend_for(detail, self._pixel_skill) for detail in DETAILS)
        errors = np.array([self._error(self._logits(blend)) + 0.005 for blend in blends])
        return float(DETAILS[np.argmin(errors * _PENALTIES)])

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

    def _cells(self, rows: Array) -> tuple[Array, ...]:
        return tuple(self._pixels.places[rows].T // CELL)


def _score_around(model: KernelRidge, vectors: Array, cells: tuple[Array, ...]) -> Array:
    """Return the scores of ``cells``, and of their context from every second row and column."""
    stroked = np.zeros(vectors.shape[:2], bool)
    stroked[cells] = True
    near = ndimage.maximum_filter(stroked, 2 * _CONTEXT + 1)[::2, ::2]
    coarse = np.full((*near.shape, model["weights"].shape[1]), np.nan, np.float32)
    coarse[near] = score_cells(model, vectors[::2, ::2][near])
    rows, cols = (np.arange(side) // 2 for side in stroked.shape)
    scores: Array = coarse.take(rows, axis=0).take(cols, axis=1)
    scores[stroked] = score_cells(model, vectors[stroked])
    return scores
