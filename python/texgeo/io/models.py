"""Model files: a ZIP archive of one JSON document and NumPy arrays. See docs/model-format.md."""

import io
import json
import math
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import texgeo  # A file may name any public estimator, and only those it names are loaded.
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.runtime.config import __version__

FORMAT = 1
_DOCUMENT = "model.json"


def save(estimator: Any, path: PathLike) -> None:
    """Write a texgeo estimator, or a pipeline of them, atomically and without pickle."""
    if not isinstance(estimator, BaseEstimator):
        raise TypeError(f"save takes an estimator and then a path, not {type(estimator).__name__}")
    arrays: list[Array] = []
    document = {"format": FORMAT, "texgeo": __version__, "model": _encode(estimator, arrays)}
    with atomic_output(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # A bare ZipInfo has a fixed date, so that equal models give equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, allow_nan=False))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: PathLike) -> Any:
    """Read what `save` wrote. Only texgeo's own estimators are built; no code in the file runs."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                if sum(member.file_size for member in members) > Path(path).stat().st_size or any(
                    member.compress_type != zipfile.ZIP_STORED for member in members
                ):
                    raise ValueError("its members are compressed or overlap")
                document = json.loads(archive.read(_DOCUMENT))
                version = document["format"]
                if version == FORMAT:
                    model = _Decoder(archive).decode(document["model"])
                    if not isinstance(model, BaseEstimator):
                        raise ValueError("it holds no estimator")
                    return model
        except Exception as error:  # zipfile, json and NumPy each raise several kinds.
            raise ValueError(
                f"{path} is damaged or is not a texgeo model ({error}); save the model again "
                "with texgeo.save or `texgeo train`. Pickles are never loaded"
            ) from error
    raise ValueError(
        f"{path} has model format {version!r}, and this texgeo reads format {FORMAT}; "
        "upgrade texgeo"
    )


@cache
def _estimator_class(name: str) -> Any:
    """Return the public estimator called ``name``, or None."""
    found = getattr(texgeo, name) if name in texgeo.__all__ else None  # type: ignore[attr-defined]
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _encode(value: Any, arrays: list[Array]) -> Any:
    """Return ``value`` as JSON, moving its arrays to ``arrays``."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    def named(items: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(items, each(items.values()), strict=True))

    match value:
        case np.ndarray() if value.dtype == object:
            return {"objects": each(value.ravel()), "shape": value.shape}
        case np.ndarray() | np.generic():
            arrays.append(np.asarray(value))
            return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple() | range():
            return {"tuple": each(value)}
        case set() | frozenset():
            return {"tuple": each(sorted(value))}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case Pipeline():
            return {"pipeline": [each(step) for step in value.steps]}
    name = type(value).__name__
    if _estimator_class(name) is not type(value):
        raise TypeError(
            f"a model file cannot hold a {name}: only texgeo's estimators, pipelines of them, "
            "arrays and plain values"
        )
    return {
        "estimator": name,
        "parameters": named(value.get_params(deep=False)),
        "fitted": named({key: item for key, item in vars(value).items() if _is_fitted_name(key)}),
    }


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unread = set(archive.namelist())

    def decode(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return [self.decode(item) for item in node]
            case {"array": int(number)}:
                return self._array(number)
            case {"scalar": int(number)}:
                return self._array(number)[()]
            case {"objects": list(items), "shape": list(shape)}:
                return np.fromiter(self.decode(items), object).reshape(shape)
            case {"float": str(text)}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"pipeline": list(steps)}:
                return Pipeline([(name, step) for name, step in self.decode(steps)])
            case {"estimator": str(name), "parameters": dict(parameters), "fitted": dict(fitted)}:
                if (kind := _estimator_class(name)) is None:
                    raise ValueError(f"{name!r} is not an estimator of this version of texgeo")
                if not all(map(_is_fitted_name, fitted)):
                    raise ValueError(f"{name} has an attribute that is not a fitted one")
                estimator = kind(**{key: self.decode(item) for key, item in parameters.items()})
                vars(estimator).update({key: self.decode(item) for key, item in fitted.items()})
                return estimator
        raise ValueError("it holds a value of no known kind")

    def _array(self, number: int) -> Array:
        """Read an array, once only, so that a model cannot outgrow its file."""
        name = f"{number}.npy"
        self._unread.remove(name)
        content = self._archive.read(name)
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        if array.size > len(content):
            raise ValueError(f"{name} claims more values than it holds")
        return array
