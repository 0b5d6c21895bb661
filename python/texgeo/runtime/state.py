"""The state of an estimator: the attributes ending in ``_`` that its class annotates.

The annotations are the schema of a model file. They may be plain types, arrays, estimators,
``Literal``, unions, and lists, tuples, dictionaries, ``TypedDict`` and ``NamedTuple`` of these::

    class Centroids(BaseEstimator):
        classes_: Annotated[Array, Axes("classes")]
        centres_: Annotated[Array, Axes("classes", "features", kinds="f")]
        weights_: Annotated[Array, OPTIONAL]

A fitted estimator has them all, except those marked `OPTIONAL` or given a value in the class.
"""

from contextlib import suppress
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import numpy as np

OPTIONAL = "optional"
"""Marks an attribute that only some fits set."""

# NumPy's scalars stand for Python's.
_SCALARS: dict[type, Any] = {int: Integral, float: Real, bool: (bool, np.bool)}

Lengths = dict[str, int]


class Axes:
    """The axes of an array, each a length or a name, and the ``dtype.kind`` letters it may have.

    Axes of one name have one length within an estimator, ``TypedDict`` or ``NamedTuple``.
    """

    def __init__(self, *axes: int | str, kinds: str = "") -> None:
        self.axes, self.kinds = axes, kinds

    def check(self, array: np.ndarray[Any, Any], place: str, lengths: Lengths) -> None:
        wanted = tuple(
            lengths.setdefault(axis, length) if isinstance(axis, str) else axis
            for axis, length in zip(self.axes, array.shape, strict=False)
        )
        if array.ndim != len(self.axes) or array.shape != wanted:
            shape = tuple(lengths.get(str(axis), axis) for axis in self.axes)
            raise ValueError(f"{place} has shape {array.shape}, not {shape}")
        if self.kinds and array.dtype.kind not in self.kinds:
            raise ValueError(f"{place} cannot hold {array.dtype}")


def is_state_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def schema_of(kind: type) -> dict[str, Any]:
    """Return the type of each part of an estimator's state."""
    return {name: hint for name, hint in _hints(kind).items() if is_state_name(name)}


def checked_state(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Return ``state`` in the types that ``kind`` declares, or raise a ValueError."""
    schema = schema_of(kind)
    required = {
        name
        for name, hint in schema.items()
        if not hasattr(kind, name) and OPTIONAL not in getattr(hint, "__metadata__", ())
    }
    is_fitted = not required.isdisjoint(state)
    return _fields(state, schema, required if is_fitted else set(), kind.__name__)


def checked(value: Any, hint: Any, place: str, lengths: Lengths) -> Any:
    """Return ``value`` as the type ``hint``, or raise a ValueError that names its ``place``."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Any or (origin is Literal and value in arguments):
        return value
    if origin is Annotated:
        value = checked(value, arguments[0], place, lengths)
        for axes in arguments[1:]:
            if isinstance(axes, Axes):
                axes.check(value, place, lengths)
        return value
    if origin in (Union, UnionType):
        for option in arguments[1:]:
            with suppress(ValueError):
                return checked(value, option, place, lengths)
        return checked(value, arguments[0], place, lengths)
    if is_typeddict(origin):
        if isinstance(value, dict):
            return _fields(value, _hints(origin), origin.__required_keys__, place)
    elif isinstance(origin, type) and issubclass(origin, tuple) and origin is not tuple:
        fields = _hints(origin)
        if isinstance(value, tuple) and len(value) == len(fields):
            return origin(**_fields(dict(zip(fields, value, strict=True)), fields, set(), place))
    elif isinstance(origin, type) and isinstance(value, _SCALARS.get(origin, origin)):
        if origin is dict and arguments:
            return {k: checked(v, arguments[1], f"{place}[{k!r}]", {}) for k, v in value.items()}
        if origin not in (list, tuple) or not arguments:
            return value
        repeated = origin is list or arguments[-1] is ...
        hints = arguments[:1] * len(value) if repeated else arguments
        if len(hints) == len(value):
            items = enumerate(zip(value, hints, strict=True))
            return origin(checked(item, own, f"{place}[{i}]", {}) for i, (item, own) in items)
    raise ValueError(f"{place} is not of the type {getattr(hint, '__name__', hint)}")


def _fields(
    values: dict[str, Any], schema: dict[str, Any], required: set[str], place: str
) -> dict[str, Any]:
    if unknown := values.keys() - schema.keys():
        raise ValueError(f"{place}.{min(unknown)} is not a part of its state")
    if missing := required - values.keys():
        raise ValueError(f"{place}.{min(missing)} is missing")
    lengths: Lengths = {}
    return {
        name: checked(values[name], hint, f"{place}.{name}", lengths)
        for name, hint in schema.items()
        if name in values
    }


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)
