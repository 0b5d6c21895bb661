"""How values become grey levels, for every family."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from texgeo.runtime.arguments import whole_number

ValueRange: TypeAlias = Sequence[float] | str | None
CheckedRange: TypeAlias = tuple[float, float] | str | None


class Quantization(NamedTuple):
    """Options in the form that the core reads; it checks their limits."""

    levels: int
    value_range: CheckedRange
    bin_width: float | None = None
    origin: float | None = None
    equal_probability: bool = False
    edges: tuple[float, ...] = ()


def as_quantization(
    levels: int | ArrayLike,
    value_range: ValueRange,
    bin_width: float | None = None,
    origin: float | None = None,
    equal_probability: bool = False,
) -> Quantization:
    """Check the types of the options. ``levels`` is a count, or the edges between the levels."""
    edges: tuple[float, ...] = ()
    if np.ndim(levels) == 1:
        edges = tuple(np.asarray(levels, dtype=float).tolist())
        levels = len(edges) + 1
    return Quantization(
        whole_number("levels", levels),
        as_range(value_range, ("region", "image", "robust")),
        _number("bin_width", bin_width),
        _number("origin", origin),
        bool(equal_probability),
        edges,
    )


def as_range(value_range: Any, rules: Sequence[str] = ("image", "robust")) -> CheckedRange:
    """Return None, one of ``rules``, or two numbers."""
    if value_range is None or (isinstance(value_range, str) and value_range in rules):
        return value_range
    try:
        low, high = value_range.tolist() if isinstance(value_range, np.ndarray) else value_range
        if not isinstance(value_range, str):
            return float(low), float(high)
    except (TypeError, ValueError):
        pass
    names = ", ".join(f'"{rule}"' for rule in rules)
    raise ValueError(f"value_range is {value_range!r}; give (low, high), {names} or None")


def usable_range(low: float, high: float) -> tuple[float, float]:
    """Return a range that gives the levels which ``"image"`` gives for these extreme values."""
    if low > high:
        return 0.0, 1.0
    return (low, high) if low < high else (low, low + max(1.0, math.ulp(low)))


def _number(name: str, value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} is {value!r}; it must be a number") from None
