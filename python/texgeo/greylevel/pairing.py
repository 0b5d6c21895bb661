"""The options that all co-occurrence functions share: offsets, levels, range and features."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from texgeo.greylevel.quantization import CheckedRange, ValueRange, as_range
from texgeo.images.batches import Array
from texgeo.runtime.arguments import whole_number

Features: TypeAlias = Iterable[str] | str

DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
VOLUME_DIRECTIONS = tuple(step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0))

# In the order of the core's enum Feature.
FEATURES = (
    "asm",
    "contrast",
    "correlation",
    "variance",
    "homogeneity",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
    "imc1",
    "imc2",
    "dissimilarity",
    "energy",
    "mean",
    "std",
)
HARALICK_FEATURES = FEATURES[:13]
MAP_FEATURES = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "entropy")

_LONGEST = 2**62


class Pairing(NamedTuple):
    """Options in the form that the core reads; it checks their limits."""

    offsets: Array
    levels: int
    value_range: CheckedRange
    volumes: bool


def as_pairing(offsets: ArrayLike, levels: int, value_range: ValueRange) -> Pairing:
    """Check the types of the options."""
    try:
        steps = tuple(map(tuple, offsets))  # type: ignore[arg-type]
        return _known_pairing(steps, levels, value_range)  # type: ignore[arg-type]
    except TypeError:  # one bare offset, or a range that cannot be looked up
        pass
    return _pairing(offsets, levels, value_range)


def select_features(features: Features) -> tuple[bytes, np.dtype[np.void]]:
    """Return the core's codes for the named features, and the type of their records."""
    return _select((features,) if isinstance(features, str) else tuple(features))


@lru_cache(maxsize=64)
def _select(names: tuple[str, ...]) -> tuple[bytes, np.dtype[np.void]]:
    if not names or len(set(names) & set(FEATURES)) != len(names):
        raise ValueError(
            f"features is {list(names)}; name one or more of these, each once: "
            + ", ".join(FEATURES)
        )
    return bytes(map(FEATURES.index, names)), np.dtype([(name, float) for name in names])


def _pairing(offsets: ArrayLike, levels: int, value_range: ValueRange) -> Pairing:
    steps = _as_offsets(offsets)
    count = whole_number("levels", levels)
    return Pairing(steps, count, as_range(value_range), volumes=steps.shape[1] == 3)


# Checking the same options again would be a tenth of the time for a small image.
_known_pairing = lru_cache(maxsize=64, typed=True)(_pairing)


def _as_offsets(offsets: ArrayLike) -> Array:
    cure = "give whole (row, column) steps such as [(0, 1), (1, 0)], or three steps for volumes"
    try:
        steps = np.array(offsets, ndmin=2)
    except ValueError:
        raise ValueError(f"offsets differ in length; {cure}") from None
    if steps.ndim != 2 or steps.shape[1] not in (2, 3):
        raise ValueError(f"offsets has shape {np.shape(offsets)}; {cure}")
    if steps.dtype.kind == "i":
        return steps
    if steps.dtype.kind not in "uf" or (steps != np.floor(steps)).any():
        raise ValueError(f"offsets holds {steps.tolist()}; {cure}")
    return steps.astype(float).clip(-_LONGEST, _LONGEST).astype(np.int64)
