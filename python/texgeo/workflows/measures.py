"""The features that `map` and `features --regions` compute, as named columns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured as as_columns

from texgeo.greylevel.maps import haralick_map, haralick_regions
from texgeo.greylevel.matrices import haralick
from texgeo.greylevel.pairing import DIRECTIONS, VOLUME_DIRECTIONS, as_pairing, select_features
from texgeo.greylevel.scene_regions import HELD_PIXELS, count_pairs, find_groups, label_values
from texgeo.images.batches import Array, Batch
from texgeo.images.streams import one_by_one
from texgeo.images.tiler import scan
from texgeo.images.tiles import Layers, Source, Tile
from texgeo.runtime.arguments import whole_number
from texgeo.runtime.progress import Progress

# In degrees, anticlockwise from the rows as the image is shown.
ANGLES = dict(zip(("0", "135", "90", "45"), DIRECTIONS, strict=True))


class Measure(ABC):
    """Features of windows or of regions, with every option settled but the range."""

    parameters: ClassVar[tuple[str, ...]]
    names: list[str]
    """Of the columns."""
    value_range: Any
    """As it was given, or the default."""
    settings: dict[str, Any]
    """What an output records."""

    @abstractmethod
    def map(self, image: Batch, window: int, value_range: Any) -> list[Array]:
        """Return the columns at each pixel, in one or more arrays of ``(*shape, k)``."""

    @abstractmethod
    def regions(self, image: Batch, labels: Array, value_range: Any) -> tuple[Array, Array]:
        """Return the labels above 0, rising, and a row of the columns for each."""

    def vast_regions(self, layers: Source, labels: Array, ranges: list[Any]) -> Array | None:
        """Return ``(bands, labels, columns)`` without holding a region, if that can be done."""
        return None


class Haralick(Measure):
    """The features of `haralick`, averaged over chosen directions or for each."""

    parameters = ("features", "levels", "value_range", "offsets", "directions", "distance")

    def __init__(
        self,
        volume: bool,
        features: Sequence[str],
        levels: int = 32,
        value_range: Any = "robust",
        offsets: Any = None,
        directions: Any = "average",
        distance: int = 1,
    ) -> None:
        offsets, each = choose_offsets(volume, offsets, directions, distance)
        self._offsets = as_pairing(offsets, levels, None).offsets
        if self._offsets.shape[1] != (3 if volume else 2):
            raise ValueError(f"the image needs offsets of {3 if volume else 2} steps each")
        self._features = select_features(features)[1].names or ()
        self._levels, self.value_range = levels, value_range
        self._groups, self.names = [np.arange(len(self._offsets))], list(self._features)
        if each:
            self._groups = list(self._groups[0][:, None])
            self.names = for_each_direction(self._features, self._offsets.tolist())
        self.settings = {"levels": levels, "offsets": self._offsets.tolist()}

    def map(self, image: Batch, window: int, value_range: Any) -> list[Array]:
        maps = [haralick_map(image, window=window, **one) for one in self._options(value_range)]
        return list(map(as_columns, maps))

    def regions(self, image: Batch, labels: Array, value_range: Any) -> tuple[Array, Array]:
        found = [haralick_regions(image, labels, **one) for one in self._options(value_range)]
        return found[0]["label"], np.hstack([as_columns(f[list(self._features)]) for f in found])

    def vast_regions(self, layers: Source, labels: Array, ranges: list[Any]) -> Array:
        counts = count_pairs(layers, labels, self._offsets, self._levels, ranges)
        values = np.ma.masked_invalid(as_columns(haralick(counts, self._features)))
        means = [values[:, :, group].mean(axis=2).filled(np.nan) for group in self._groups]
        return np.concatenate(means, axis=-1)

    def _options(self, value_range: Any) -> list[dict[str, Any]]:
        shared = {"features": self._features, "levels": self._levels, "value_range": value_range}
        return [shared | {"offsets": self._offsets[group]} for group in self._groups]


def choose_measure(options: Mapping[str, Any], volume: bool, default: Sequence[str]) -> Measure:
    """Return the measure that the ``features`` among ``options`` belong to."""
    features = as_words(options.get("features", default))
    kind = Haralick
    if unknown := sorted(set(options) - set(kind.parameters)):
        raise ValueError(
            f"{unknown[0]!r} is not a parameter of these features; "
            f"choose from {', '.join(kind.parameters)}"
        )
    return kind(volume, **{**options, "features": features})


def choose_offsets(
    volume: bool, offsets: Any = None, directions: Any = "average", distance: int = 1
) -> tuple[Any, bool]:
    """Return the offsets that these options stand for, and whether each has columns of its own."""
    words = as_words(directions)
    angles = [word for word in words if word not in ("average", "each")]
    if offsets is None:
        offsets = _unit_steps(angles, volume) * whole_number("distance", distance)
    elif angles or distance != 1:
        raise ValueError("offsets fixes the directions and the distance; give only one of them")
    if {"average", "each"} <= set(words):
        raise ValueError("directions holds both 'average' and 'each'; choose one")
    return offsets, "each" in words


def as_words(value: Any) -> list[str]:
    """Accept one name or number, several, or text with commas."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [word.strip() for item in items for word in str(item).split(",")]


def for_each_direction(features: Sequence[str], offsets: Sequence[Sequence[int]]) -> list[str]:
    """Name features as in ``contrast_45``; or by their steps, if the angles would not differ."""
    angles = {step: angle for angle, step in ANGLES.items()}
    units = [tuple(np.divide(offset, max(1, *map(abs, offset))).tolist()) for offset in offsets]
    if len(set(units) & set(angles)) == len(offsets):
        suffixes = [angles[unit] for unit in units]
    else:
        suffixes = ["_".join(map(str, offset)) for offset in offsets]
    return [f"{feature}_{suffix}" for suffix in suffixes for feature in features]


def _unit_steps(angles: list[str], volume: bool) -> Array:
    if not angles:
        return np.array(VOLUME_DIRECTIONS if volume else DIRECTIONS)
    if len(set(angles) & set(ANGLES)) != len(angles):
        raise ValueError(
            f"directions is {', '.join(angles)}; give average or each, and any of the angles "
            "0, 45, 90 and 135 once. To merge matrices, choose the features cm"
        )
    return np.array([(0,) * volume + ANGLES[angle] for angle in angles])


def measure_regions(
    measure: Measure, bands: list[Source], labels: Source, ranges: list[Any], progress: Progress
) -> tuple[Array, Array]:
    """Return the labels above 0, rising, and their ``(bands, labels, columns)`` values."""
    layers = Layers([*bands, labels])

    def describe(pixels: Batch, numbers: Array) -> tuple[Array, Array]:
        pairs = zip(one_by_one(pixels), ranges, strict=False)
        found, values = zip(*(measure.regions(band, numbers, s) for band, s in pairs), strict=True)
        return found[0], np.stack(values)

    if layers.volume or math.prod(layers.shape) <= HELD_PIXELS:
        whole = layers.read(tuple(slice(0, size) for size in layers.shape))
        return describe(whole, label_values(whole))

    groups = find_groups(labels, layers)
    results = [(np.empty(0, np.uint8), np.empty((len(bands), 0, len(measure.names))))]
    if vast := [group.labels for group in groups if group.pixels > HELD_PIXELS]:
        values = measure.vast_regions(layers, np.concatenate(vast), ranges)
        if values is not None:
            results.append((np.concatenate(vast), values))
            groups = [group for group in groups if group.pixels <= HELD_PIXELS]

    def describe_group(pixels: Batch, tile: Tile) -> tuple[Array, Array]:
        numbers = label_values(pixels)
        return describe(pixels, np.where(np.isin(numbers, members[id(tile)]), numbers, 0))

    parts = [Tile(group.window, group.window) for group in groups]
    members = {id(tile): group.labels for tile, group in zip(parts, groups, strict=True)}
    steps = scan(describe_group, layers, parts)
    results += progress(steps, total=len(parts), description="Describing")
    found = np.concatenate([numbers for numbers, _ in results])
    order = np.argsort(found)
    return found[order], np.concatenate([values for _, values in results], axis=1)[:, order]
