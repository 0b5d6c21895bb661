"""Estimators and their values as JSON, with their arrays apart."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import texgeo  # A file may name any public estimator, and only those it names are loaded.
from texgeo.images.batches import Array
from texgeo.images.pipeline import ImagePipeline
from texgeo.io.models.upgrades import Saved, lowest_format, upgrade
from texgeo.runtime.state import checked_state, is_state_name, schema_of


class Encoder:
    """Collects the arrays of what it encodes, and the earliest format that can hold it."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self.format = 1

    def encode(self, value: Any) -> Any:
        match value:
            case np.ndarray() if value.dtype == object:
                return {"objects": self._each(value.ravel()), "shape": value.shape}
            case np.ndarray() | np.generic():
                self.arrays.append(np.asarray(value))
                tag = "array" if isinstance(value, np.ndarray) else "scalar"
                return {tag: len(self.arrays) - 1}
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list():
                return self._each(value)
            case tuple() | range():
                return {"tuple": self._each(value)}
            case set() | frozenset():
                return {"tuple": self._each(sorted(value))}
            case dict():
                return {"dict": [self._each(pair) for pair in value.items()]}
            case Pipeline():
                return {"pipeline": [self._each(step) for step in value.steps]}
        return self._estimator(value)

    def named(self, items: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(item) for name, item in items.items()}

    def _each(self, items: Iterable[Any]) -> list[Any]:
        return [self.encode(item) for item in items]

    def _estimator(self, estimator: Any) -> dict[str, Any]:
        kind = type(estimator)
        if _estimator_class(kind.__name__) is not kind:
            raise TypeError(
                f"a model file cannot hold a {kind.__name__}: only texgeo's estimators, pipelines "
                "of them, arrays and plain values"
            )
        state = {name: item for name, item in vars(estimator).items() if is_state_name(name)}
        state.pop("reading_", None)  # It has its own place in the document.
        extras = _take_extras(kind, state)
        saved = Saved(kind.__name__, estimator.get_params(deep=False), checked_state(kind, state))
        self.format = max(self.format, lowest_format(saved))
        return {
            "estimator": saved.name,
            "parameters": self.named(saved.parameters),
            "fitted": self.named(saved.fitted),
        } | ({"extras": self.named(extras)} if extras else {})


class Decoder:
    """Builds the values of a document whose estimators have the state of format ``schema``."""

    def __init__(self, read_array: Callable[[int], Array], schema: int) -> None:
        self._read_array, self._schema = read_array, schema

    def decode(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return [self.decode(item) for item in node]
            case {"array": int(number)}:
                return self._read_array(number)
            case {"scalar": int(number)}:
                return self._read_array(number)[()]
            case {"objects": list(items), "shape": list(shape)}:
                return np.fromiter(self.decode(items), object).reshape(shape)
            case {"float": str(text)}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"pipeline": list(steps)}:
                return ImagePipeline([(name, step) for name, step in self.decode(steps)])
            case {"estimator": str(name), "parameters": dict(parameters), "fitted": dict(fitted)}:
                saved = Saved(name, self.named(parameters), self.named(fitted))
                return self._estimator(saved, self.named(node.get("extras", {})))
        raise ValueError("it holds a value of no known kind")

    def named(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in nodes.items()}

    def _estimator(self, saved: Saved, extras: dict[str, Any]) -> Any:
        if (kind := _estimator_class(saved.name)) is None:
            raise ValueError(f"{saved.name!r} is not an estimator of this version of texgeo")
        upgrade(saved, self._schema)
        if self._schema == 1:  # It kept them among the state.
            extras = _take_extras(kind, saved.fitted)
        if not all(map(is_state_name, extras)) or extras.keys() & schema_of(kind):
            raise ValueError(f"{saved.name} has an attribute that is not a fitted one")
        estimator = kind(**saved.parameters)
        vars(estimator).update(checked_state(kind, saved.fitted), **extras)
        return estimator


def _take_extras(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the attributes that a user added, such as ``model.trained_on_``."""
    schema = schema_of(kind)
    return {name: state.pop(name) for name in list(state) if name not in schema}


@cache
def _estimator_class(name: str) -> Any:
    """Return the public estimator called ``name``, or None."""
    found = getattr(texgeo, name) if name in texgeo.__all__ else None  # type: ignore[attr-defined]
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None
