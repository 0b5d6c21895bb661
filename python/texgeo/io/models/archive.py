"""A model file is a ZIP archive of one JSON document and NumPy arrays."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.io.models.reading import Reading, reading_of
from texgeo.io.models.upgrades import FORMAT
from texgeo.io.models.values import Decoder, Encoder
from texgeo.runtime.config import __version__
from texgeo.runtime.state import checked

_DOCUMENT = "model.json"


def save(estimator: Any, path: PathLike) -> None:
    """Write a model to a file, atomically and without pickle.

    Parameters
    ----------
    estimator : estimator or Pipeline
        A texgeo estimator, fitted or not, or a scikit-learn pipeline of them. The band, tile and
        fill value that it was trained with are saved too.
    path : str or Path
        The file, by convention ``*.texgeo``. Equal models give equal bytes.

    Raises
    ------
    TypeError
        If a step is from another library.

    Examples
    --------
    >>> texgeo.save(texgeo.WaveletGGD(levels=3), "model.texgeo")
    >>> texgeo.load("model.texgeo")
    WaveletGGD(levels=3)
    """
    if not isinstance(estimator, BaseEstimator):
        raise TypeError(f"save takes an estimator and then a path, not {type(estimator).__name__}")
    encoder = Encoder()
    content = {"model": encoder.encode(estimator)}
    if (reading := reading_of(estimator)) != Reading():
        content["reading"] = encoder.named(reading._asdict())
    lowest = FORMAT if "reading" in content else encoder.format
    document = {"format": lowest, "schema": FORMAT, "texgeo": __version__, **content}
    with atomic_output(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # A bare ZipInfo has a fixed date, so that equal models give equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, allow_nan=False))
        for number, array in enumerate(encoder.arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: PathLike) -> Any:
    """Read a model that this or an earlier version saved.

    Only texgeo's own estimators are built, each checked against its schema. No code in the file
    runs.

    Parameters
    ----------
    path : str or Path
        A file from `save` or from ``texgeo train``.

    Returns
    -------
    estimator or Pipeline
        It gives the answers of the saved one.

    Raises
    ------
    ValueError
        If the file is damaged, is no model, or needs a newer texgeo.

    Examples
    --------
    >>> texgeo.write_example_data("example")
    >>> texgeo.save(texgeo.train("example/photos", "ggd"), "model.texgeo")
    >>> texgeo.load("model.texgeo").classes_.tolist()
    ['brick', 'grass', 'gravel']
    """
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = _Members(archive, Path(path).stat().st_size)
                document = json.loads(archive.read(_DOCUMENT))
                version = document["format"]
                if not (isinstance(version, int) and version > FORMAT):
                    return _read_model(document, members)
        except MemoryError:
            raise
        except Exception as error:  # zipfile, json and NumPy each raise several kinds.
            raise ValueError(
                f"{path} is damaged or is not a texgeo model ({error}); save the model again "
                "with texgeo.save or `texgeo train`. Pickles are never loaded"
            ) from error
    raise ValueError(
        f"{path} has model format {version}, and this texgeo reads up to format {FORMAT}; "
        "upgrade texgeo"
    )


class _Members:
    """Reads each array once only, so that a model cannot outgrow its file."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        members = archive.infolist()
        if sum(member.file_size for member in members) > size or any(
            member.compress_type != zipfile.ZIP_STORED for member in members
        ):
            raise ValueError("its members are compressed or overlap")
        self._archive, self._unread = archive, set(archive.namelist())

    def read_array(self, number: int) -> Array:
        name = f"{number}.npy"
        self._unread.remove(name)
        content = self._archive.read(name)
        stream = io.BytesIO(content)
        # The header is read first, or a false shape would look like a lack of memory.
        is_short = np.lib.format.read_magic(stream) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read_header(stream)
        if math.prod(shape) * max(dtype.itemsize, 1) > len(content):
            raise ValueError(f"{name} claims more values than it holds")
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def _read_model(document: dict[str, Any], members: _Members) -> Any:
    schema = document.get("schema", document["format"])
    if not 1 <= document["format"] <= schema:
        raise ValueError(f"there is no format {document['format']}")
    decoder = Decoder(members.read_array, schema)
    model = decoder.decode(document["model"])
    if not isinstance(model, BaseEstimator):
        raise ValueError("it holds no estimator")
    if "reading" in document:
        reading = Reading(**decoder.named(document["reading"]))
        model.reading_ = checked(reading, Reading, "reading", {})
    return model
