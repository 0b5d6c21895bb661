"""Learns what good cells look like in one feature, and how far from that they stray."""

import math
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.cluster.vq import vq
from sklearn.cluster import kmeans_plusplus

from texgeo import _core
from texgeo.images.batches import Array
from texgeo.runtime.state import Axes

Feature: TypeAlias = Literal[
    "fine_texture",
    "medium_texture",
    "coarse_texture",
    "weave",
    "grain",
    "wide_grain",
    "lines",
    "thin_cracks",
    "wide_cracks",
    "spots",
    "tone",
    "colour",
]


class Comparison(NamedTuple):
    """How the vectors of one feature are compared with good ones."""

    feature: Feature
    prototypes: int
    """For each fold."""
    shrinkage: float
    """Of the correlations toward 0. At 1 each value is only standardised."""
    weight: float = 1
    """Above 1 for a feature whose defects no other one sees."""
    one_sided: bool = False
    """Only values above the mean count. Paths are weaker where an edge or a gap cuts them short."""
    least_side: int = 0
    """Good images that are all smaller hold no whole path, so every larger one would stand out."""


# Whitening finds faint faults in a regular surface, but also magnifies the harmless variety of an
# irregular one, so only some features have it.
COMPARISONS = (
    Comparison("fine_texture", 32, 0.05),
    Comparison("medium_texture", 32, 1),
    Comparison("coarse_texture", 32, 1),
    Comparison("weave", 32, 0.05),
    Comparison("grain", 16, 0.02),
    Comparison("wide_grain", 16, 0.02, weight=1.3),
    Comparison("lines", 32, 1),
    Comparison("thin_cracks", 8, 1, weight=1.6, one_sided=True, least_side=52),
    Comparison("wide_cracks", 8, 1, one_sided=True, least_side=104),
    Comparison("spots", 8, 1, weight=1.6),
    Comparison("tone", 2, 1),
    Comparison("colour", 8, 0.05),
)

_ZONE_SHAPE = _core.GAP_ZONES, _core.EDGE_ZONES, _core.EDGE_ZONES
ZONES = math.prod(_ZONE_SHAPE)

# Features are shares of the light. Smaller deviations than these are rounding, or what remains of
# uneven light in the tone and in the slope over a pixel, even if no good image showed any.
_LEAST_DEVIATION = 3e-3
_LEAST_TONE_DEVIATION = 0.04
# Those features that are logarithms or roots of shares have their own.
_LEAST_DEVIATIONS = {"weave": 0.05, "grain": 0.1, "wide_grain": 0.1} | dict.fromkeys(
    ["lines", "thin_cracks", "wide_cracks"], 0.01
)
# Focus and noise move these from image to image, which few images cannot show. So with n images
# their least deviations grow by the factor hypot(1, _UNSEEN_DEVIATIONS / n).
_UNSEEN_DEVIATIONS = 6
_LEAST_SLOPE_DEVIATION = 1.5e-3
_PIXEL_SIDES = {"fine_texture": 1, "medium_texture": 2, "coarse_texture": 4}
# In deviations. A few prototypes cover a short vector so closely that its tail would dominate.
_LEAST_SPREAD = 1.0
# The score of a typical cell. Those that are more typical still can then score less.
_TYPICAL_SCORE = 0.5

_RARE_BY_EDGES, _RARE_BY_GAPS = 0.995, 0.999
_LEAST_CELLS_IN_ZONE = 50
# Corners are mirrored twice, and too few to show how far they stray.
_CORNER_FACTOR = 1.25
_CLUSTERED_CELLS = 3000
# Edges often show the belt or the holder, whose contrast would swamp that of the surface.
_FIRST_INNER_ZONE = 3


class CellSample(NamedTuple):
    """Some cells of the good images."""

    vectors: Array
    """``(cells, depth)``."""
    zones: Array
    folds: Array

    @property
    def places(self) -> tuple[Array, ...]:
        """The zones of each cell: by gaps, by the top and bottom, and by the sides."""
        return np.unravel_index(self.zones, _ZONE_SHAPE)


class CellModel(NamedTuple):
    """The fields of ``texgeo::CellModel``, and the fold that each prototype came from."""

    feature: Feature
    one_sided: bool
    mean: Annotated[Array, Axes("depth", kinds="f")]
    whitening: Annotated[Array, Axes("depth", "depth", kinds="f")]
    prototypes: Annotated[Array, Axes("prototypes", "depth", kinds="f")]
    folds: Annotated[Array, Axes("prototypes", kinds="iu")]
    centres: Annotated[Array, Axes(ZONES, kinds="f")]
    spreads: Annotated[Array, Axes(ZONES, kinds="f")]

    def without(self, fold: int) -> "CellModel":
        """Return the model less the prototypes of one fold, unless no others are there."""
        keep = self.folds != fold
        if not keep.any():
            return self
        return self._replace(prototypes=self.prototypes[keep], folds=self.folds[keep])


def learn_cell_model(
    comparison: Comparison, sample: CellSample, masked: CellSample, images: int
) -> CellModel:
    """Cluster the cells of each fold, then scale the distances of cells to the other folds.

    ``masked`` comes from the same ``images`` with gaps cut into them, and shows what those do.
    """
    mean, whitening = _whitening(comparison, sample, images)

    def cluster(fold: int) -> Array:
        centred = _thinned(sample.vectors[sample.folds == fold]) - mean
        centred = centred.clip(min=0) if comparison.one_sided else centred
        return _cluster(_core.multiply(centred, whitening.T), comparison.prototypes)

    clusters = {fold: cluster(fold) for fold in np.unique(sample.folds).tolist()}
    prototypes = np.concatenate([*clusters.values()])
    folds = np.repeat([*clusters], [len(each) for each in clusters.values()])
    unscaled = np.zeros(ZONES), np.ones(ZONES)
    model = CellModel(
        comparison.feature, comparison.one_sided, mean, whitening, prototypes, folds, *unscaled
    )
    median, by_edges = _limits_by_edges(_held_out_distances(model, sample), sample)
    by_gaps = _limits_by_gaps(_held_out_distances(model, masked), masked)
    spreads = np.maximum(np.maximum.outer(by_gaps, by_edges).ravel() - median, _LEAST_SPREAD)
    # Colour adds nothing where it is as usual, so grey stored as RGB maps as grey does.
    typical = 0 if comparison.feature == "colour" else _TYPICAL_SCORE
    return model._replace(centres=median - typical * spreads, spreads=spreads / comparison.weight)


def _least_deviations(feature: Feature, depth: int, images: int) -> Array:
    least = np.full(depth, _LEAST_DEVIATIONS.get(feature, _LEAST_DEVIATION))
    if feature in _LEAST_DEVIATIONS:
        least *= math.hypot(1, _UNSEEN_DEVIATIONS / images)
    if feature in _PIXEL_SIDES:
        # Each of 3 scales starts with 4 slopes, which span 2, 2 and 4 pixels of its resolution.
        spans = _PIXEL_SIDES[feature] * np.array([[2], [2], [4]])
        least[:-1].reshape(3, -1)[:, :4] = _LEAST_SLOPE_DEVIATION * spans
    if feature in (*_PIXEL_SIDES, "tone"):
        least[-1] = _LEAST_TONE_DEVIATION
    return least


def _whitening(comparison: Comparison, sample: CellSample, images: int) -> tuple[Array, Array]:
    vectors = _thinned(sample.vectors[_is_inner(np.minimum(*sample.places[1:]))], 4)
    mean = vectors.mean(axis=0, dtype=float)
    centred = vectors - mean
    covariance = centred.T @ centred / len(centred)
    least = _least_deviations(comparison.feature, len(mean), images)
    variances = np.maximum(covariance.diagonal(), least**2)
    shrunk = (1 - comparison.shrinkage) * covariance
    np.fill_diagonal(shrunk, variances)
    whitening = np.linalg.inv(np.linalg.cholesky(shrunk))
    return mean.astype(np.float32), whitening.astype(np.float32)


def _thinned(vectors: Array, multiple: int = 1) -> Array:
    order = np.random.default_rng(0).permutation(len(vectors))
    return vectors[order[: multiple * _CLUSTERED_CELLS]]


def _cluster(vectors: Array, count: int) -> Array:
    """Return k-means centres, seeded as in k-means++ so that rare kinds of cell get their own."""
    seeds, _ = kmeans_plusplus(vectors, min(count, len(vectors)), n_local_trials=1, random_state=0)
    for _ in range(3):
        nearest = vq(vectors, seeds, check_finite=False)[0]
        members = nearest == np.unique(nearest)[:, None]
        seeds = _core.multiply(members / members.sum(axis=1, keepdims=True), vectors)
    return seeds


def _held_out_distances(model: CellModel, sample: CellSample) -> Array:
    distances = np.empty(len(sample.vectors))
    for fold in np.unique(sample.folds):
        own = sample.folds == fold
        distances[own] = _core.nearest_distances(sample.vectors[own].T, model.without(fold))
    return distances


def _is_inner(edge_zones: Array) -> Array:
    """Tell which cells are far from the edges, or in small images among the farther half."""
    return edge_zones >= min(_FIRST_INNER_ZONE, np.median(edge_zones) if len(edge_zones) else 0)


def _limits_by_edges(distances: Array, sample: CellSample) -> tuple[float, Array]:
    """Return the median distance far from the edges, and a rare one for each pair of edge zones.

    Each axis has its own limits, since a web has borders at its sides but not at its ends.
    """
    _, down, across = sample.places

    def along(zones: Array, chosen: Array) -> Array:
        limits, rare = [], np.quantile(distances[chosen], _RARE_BY_EDGES)
        for zone in range(_core.EDGE_ZONES):
            own = distances[chosen & (zones == zone)]
            if len(own) >= _LEAST_CELLS_IN_ZONE:  # otherwise the zone outside it stands in
                rare = np.quantile(own, _RARE_BY_EDGES)
            limits.append(rare)
        # No zone is stricter than one farther in.
        return np.maximum.accumulate(limits[::-1])[::-1]

    limits = np.maximum.outer(along(down, _is_inner(across)), along(across, _is_inner(down)))
    limits[0, 0] *= _CORNER_FACTOR
    return float(np.median(distances[_is_inner(np.minimum(down, across))])), limits


def _limits_by_gaps(distances: Array, masked: CellSample) -> Array:
    """Return a rare distance for each gap zone, and 0 for cells far from any gap."""
    gaps, down, across = masked.places
    inner, limits = _is_inner(np.minimum(down, across)), np.zeros(_core.GAP_ZONES)
    for zone in range(1, _core.GAP_ZONES):
        if len(own := distances[inner & (gaps == zone)]):
            limits[zone] = np.quantile(own, _RARE_BY_GAPS)
    return np.maximum.accumulate(limits)
