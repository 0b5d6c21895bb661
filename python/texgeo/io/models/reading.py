"""How the files that a model learned from were read, so that it reads others alike."""

from typing import Any, NamedTuple

import numpy as np

Band = int | str | tuple[int | str, ...]


class Reading(NamedTuple):
    """Options that turn a file into a model's images. ``None`` is an option that was not given."""

    band: Band | None = None
    """A number from 1, a band's name, or several of them."""
    tile: int | None = None
    """The side of the tiles that are the samples."""
    nodata: float | None = None
    """The fill value, for files that declare none."""
    band_names: tuple[str, ...] | None = None
    """Those of the training files, if their bands were spectral."""


def keep_reading(
    model: Any,
    *,
    band: Any = None,
    tile: int | None = None,
    nodata: float | None = None,
    band_names: tuple[str, ...] | None = None,
) -> None:
    """Record on a fitted estimator or pipeline, as ``reading_``, how its files were read."""
    model.reading_ = _as_reading(band, tile, nodata)._replace(band_names=band_names)


def reading_of(
    model: Any, *, band: Any = None, tile: int | None = None, nodata: float | None = None
) -> Reading:
    """Return how to read files for ``model``: as in its training, completed by the given options.

    Another band or tile than the model's is an error. A fill value belongs to the files, and so
    replaces the model's.
    """
    kept, given = vars(model).get("reading_", Reading()), _as_reading(band, tile, nodata)
    for name, own, other in (("band", kept.band, given.band), ("tile", kept.tile, given.tile)):
        if own is not None and other is not None and str(own).casefold() != str(other).casefold():
            raise ValueError(
                f"{name} is {other!r}, but the model was trained with {name} {own!r}; "
                f"leave {name} out, or train again"
            )
    return kept._replace(**{k: value for k, value in given._asdict().items() if value is not None})


def _as_reading(band: Any, tile: int | None, nodata: float | None) -> Reading:
    """Spell equal options alike: one band is no list, and no band is ``None``."""
    listed = band if np.ndim(band) else [] if band is None else [band]
    bands = tuple(item if isinstance(item, str) else int(item) for item in listed)
    return Reading(
        bands[0] if len(bands) == 1 else bands or None,
        None if tile is None else int(tile),
        None if nodata is None else float(nodata),
    )
