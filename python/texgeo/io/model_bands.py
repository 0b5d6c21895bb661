"""Gives a model the spectral bands that it learned from, in their order."""

from collections.abc import Iterable
from contextlib import suppress

from texgeo.io.atomic import PathLike
from texgeo.io.errors import FileError
from texgeo.io.models import Reading
from texgeo.io.rasters import Band, Raster, open_raster


def shared_bands(paths: Iterable[PathLike], band: Band) -> tuple[str, ...] | None:
    """Return the names of the first file's bands, if all files have that many spectral bands."""
    first: tuple[PathLike, tuple[str, ...]] | None = None
    for path in paths:
        names: tuple[str, ...] = ()
        # A file that cannot be opened is named when it is read.
        with suppress(ValueError, OSError), open_raster(path, band) as raster:
            names = tuple(raster.names) if raster.roles == "spectral" else ()
        first = first or (path, names)
        if not names or len(names) != len(first[1]):
            return None
        if _places(first[1], names):
            raise FileError(
                f"{path} has the bands of {first[0]} in another order; choose them by name, as in "
                f"--band {','.join(first[1])}"
            )
    return first[1] if first else None


def open_for_model(path: PathLike, reading: Reading, scaled: bool = True) -> Raster:
    """Open a file as those of training were. Bands that have the same names take their order."""
    raster = open_raster(path, reading.band, nodata=reading.nodata, scaled=scaled)
    if (learned := reading.band_names) is None:
        return raster
    if len(raster.names) != len(learned):
        raster.close()
        raise FileError(
            f"{path}: the image has {len(raster.names)} band(s), and the model learned from "
            f"{len(learned)}; give the training bands"
        )
    if reading.band is None and (places := _places(learned, raster.names)):
        raster.close()
        numbers = [raster.numbers[place] for place in places]
        return open_raster(path, numbers, nodata=reading.nodata, scaled=scaled)
    return raster


def _places(wanted: Iterable[str], given: Iterable[str]) -> list[int] | None:
    """Return where each wanted name is, if the given are the same names in another order."""
    ours, theirs = ([name.casefold() for name in names] for names in (wanted, given))
    if ours == theirs or sorted(set(ours)) != sorted(theirs):
        return None
    return [theirs.index(name) for name in ours]
