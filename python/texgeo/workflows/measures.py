"""The features that `map` and `features --regions` compute, as named columns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured as as_columns

from texgeo.greylevel.families import grey_level_features, grey_level_map
from texgeo.greylevel.maps import haralick_map, haralick_regions
from texgeo.greylevel.matrices import haralick
from texgeo.greylevel.options import MAP_FAMILIES, as_options, grey_level_tags
from texgeo.greylevel.pairing import (
    DIRECTIONS,
    FEATURES,
    MAP_FEATURES,
    VOLUME_DIRECTIONS,
    as_pairing,
    select_features,
)
from texgeo.greylevel.quantization import as_quantization
from texgeo.greylevel.ranges import is_found
from texgeo.greylevel.scene_regions import count_pairs
from texgeo.images.batches import Array, Batch
from texgeo.images.tiles import Source
from texgeo.runtime.arguments import whole_number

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
    needs_whole = False
    """The levels depend on more than a range, so a part of the image cannot find them."""

    @property
    def rule(self) -> str | None:
        """How the range is to be found from the whole image, if it is."""
        return self.value_range if is_found(self.value_range) and not self.needs_whole else None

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


class GreyLevels(Measure):
    """IBSI's features, as `grey_level_features` and `grey_level_map` give them."""

    parameters = (
        *("features", "levels", "bin_width", "origin", "equal_probability", "value_range"),
        *("directions", "slices", "distance", "tolerance"),
    )

    def __init__(self, volume: bool, for_map: bool, **options: Any) -> None:
        if "directions" in options:
            options["directions"] = ",".join(as_words(options["directions"]))
        if "bin_width" in options and "levels" in options:
            raise ValueError("levels and bin_width both set the grey levels; give only one")
        self.value_range = options.pop("value_range", "robust" if for_map else "region")
        if for_map and isinstance(self.value_range, str) and self.value_range == "region":
            raise ValueError('value_range is "region", and a map has none; give "image"')
        self._options = options
        self.needs_whole = bool(options.get("equal_probability"))
        aggregation = {key: options[key] for key in ("directions", "slices") if key in options}
        checked = as_options(options["features"], as_quantization(1, None), **aggregation)
        self.names = list(map(_with_angle, checked.record(volume, flat=True).names or ()))
        recorded = {key: value for key, value in options.items() if key != "features"}
        self.settings = {"levels": None if "bin_width" in options else 32, **recorded}
        if np.ndim(edges := self.settings["levels"]):
            self.settings["levels"] = " ".join(map(str, edges))

    def map(self, image: Batch, window: int, value_range: Any) -> list[Array]:
        records = grey_level_map(image, window=window, value_range=value_range, **self._options)
        return [self._columns(records)]

    def regions(self, image: Batch, labels: Array, value_range: Any) -> tuple[Array, Array]:
        records = grey_level_features(image, labels, value_range=value_range, **self._options)
        return records["label"], self._columns(records[list(records.dtype.names[1:])])

    def _columns(self, records: Array) -> Array:
        columns = as_columns(records)
        if columns.shape[-1] != len(self.names):
            raise ValueError("one slice has only 4 directions; add --set slices=average")
        return columns


def choose_measure(options: Mapping[str, Any], volume: bool, *, for_map: bool) -> Measure:
    """Return the measure that the ``features`` among ``options`` belong to."""
    features = options.get("features", MAP_FEATURES if for_map else FEATURES)
    if features is None:  # all of IBSI's, as in `grey_level_features` and `grey_level_map`
        features = MAP_FAMILIES if for_map else grey_level_tags()
    features = as_words(features)
    is_standard = any(name.partition("_")[0] in (*MAP_FAMILIES, "dzm") for name in features)
    known = GreyLevels.parameters if is_standard else Haralick.parameters
    if unknown := sorted(set(options) - set(known)):
        cure = f"choose from {', '.join(known)}"
        if unknown[0] in GreyLevels.parameters:
            cure = "it goes with IBSI's, such as --features cm"
        raise ValueError(f"{unknown[0]!r} is not a parameter of these features; {cure}")
    options = {**options, "features": features}
    return GreyLevels(volume, for_map, **options) if is_standard else Haralick(volume, **options)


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


def _with_angle(name: str) -> str:
    """Turn ``cm_contrast_1_-1`` into ``cm_contrast_45``. The steps of a volume stay."""
    angles = {f"{rows}_{columns}": angle for angle, (rows, columns) in ANGLES.items()}
    return re.sub(r"(?<!_\d)(?<!-\d)_(\d_-?\d)$", lambda steps: f"_{angles[steps[1]]}", name)


def _unit_steps(angles: list[str], volume: bool) -> Array:
    if not angles:
        return np.array(VOLUME_DIRECTIONS if volume else DIRECTIONS)
    if len(set(angles) & set(ANGLES)) != len(angles):
        raise ValueError(
            f"directions is {', '.join(angles)}; give average or each, and any of the angles "
            "0, 45, 90 and 135 once. To merge matrices, choose the features cm"
        )
    return np.array([(0,) * volume + ANGLES[angle] for angle in angles])
