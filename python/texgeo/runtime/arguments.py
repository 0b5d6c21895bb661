"""Checks of the plain arguments that the core cannot see."""

import operator
from collections.abc import Sequence
from typing import Any


def choice(name: str, value: Any, known: Sequence[str]) -> str:
    """Return ``value``, which must be one of ``known``."""
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"{name} is {value!r}; use {' or '.join(map(repr, known))}")
    return value


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """Return ``value`` as an integer of at least ``least`` that fits the core's types."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be an integer") from None
    if not least <= number < 2**31:
        raise ValueError(f"{name} is {number}; it must be at least {least}, and under 2**31")
    return number
