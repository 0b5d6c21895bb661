"""The options that IBSI's features share, and the type of their records."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from texgeo import _core
from texgeo.greylevel.pairing import DIRECTIONS, VOLUME_DIRECTIONS, Features
from texgeo.greylevel.quantization import Quantization
from texgeo.runtime.arguments import choice, whole_number

MAP_FAMILIES = ("stat", "ih", "cm", "rlm", "szm", "ngt", "ngl")


class Options(NamedTuple):
    """Options in the form that the core reads; it checks their limits."""

    features: tuple[str, ...]
    """Tags and families. None stand for all."""
    quantization: Quantization
    directions: str
    slices: str
    distance: int
    tolerance: int

    def record(self, deep: bool, *, flat: bool = False) -> np.dtype[np.void]:
        """Return the type of a record. ``deep`` tells a volume or window of several slices.

        With ``directions="each"``, a field that has directions holds a value for each. If ``flat``
        it is a field for each instead, such as ``cm_contrast_0_1``, in the same memory.
        """
        directions = VOLUME_DIRECTIONS if deep and self.slices == "volume" else DIRECTIONS
        return _record(self.features, directions if self.directions == "each" else (), flat)


def as_options(
    features: Features | None,
    quantization: Quantization,
    directions: str = "average",
    slices: str = "volume",
    distance: int = 1,
    tolerance: int = 0,
) -> Options:
    """Check the types of the options."""
    return Options(
        _names(features),
        quantization,
        choice("directions", directions, ("average", "merge", "each")),
        choice("slices", slices, ("volume", "average", "merge")),
        whole_number("distance", distance),
        whole_number("tolerance", tolerance, 0),
    )


def grey_level_tags(features: Features | None = None) -> list[str]:
    """Return IBSI's tags, with the families among ``features`` spelled out and each tag once."""
    return _core.grey_level_tags(_names(features))


def _names(features: Features | None) -> tuple[str, ...]:
    if features is None:
        return ()
    names = (features,) if isinstance(features, str) else tuple(features)
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(
            f"features is {list(names)}; name one or more tags or families, such as cm_contrast or "
            "rlm, or give None for all"
        )
    return names


@lru_cache(maxsize=64)
def _record(
    features: tuple[str, ...], directions: tuple[tuple[int, ...], ...], flat: bool
) -> np.dtype[np.void]:
    fields: list[Any] = []
    for tag in _core.grey_level_tags(features):
        if not (directions and tag.startswith(("cm_", "rlm_"))):
            fields.append((tag, float))
        elif flat:
            fields += [("_".join(map(str, (tag, *step))), float) for step in directions]
        else:
            fields.append((tag, float, (len(directions),)))
    return np.dtype(fields)
