"""Errors that name a file, and the limits on what is read."""

from collections.abc import Iterator
from contextlib import contextmanager

from texgeo.io.atomic import PathLike

MAX_VALUES = 2**30
MAX_SIDE = 500_000


class FileError(ValueError):
    """A fault whose message starts with the name of its file."""


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the name of the file before whatever goes wrong with it.

    Decoders fail alike on a damaged file and on a rare dialect, so neither is claimed.
    """
    try:
        yield
    except (FileError, ImportError, Warning):
        raise
    except MemoryError as error:
        raise MemoryError(f"{path}: there is not enough memory to hold it") from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        if type(error) is ValueError:
            raise FileError(f"{path}: {error}") from error
        raise FileError(
            f"{path}: texgeo cannot decode it ({error.__cause__ or error}); "
            "if other programs open it, save it as PNG or TIFF"
        ) from error


def check_size(values: int) -> None:
    """Refuse to hold more than `MAX_VALUES` at once."""
    if values > MAX_VALUES:
        raise ValueError(
            f"{values:,} values are over the limit of {MAX_VALUES:,} for an image held whole; "
            "save it as a tiled TIFF, which `map`, `segment` and `--tile` read by windows"
        )


def check_sides(height: int, width: int) -> None:
    """Refuse a raster too large to go through even by windows."""
    if (side := max(height, width)) > MAX_SIDE:
        raise ValueError(f"a side of {side:,} pixels is over the limit of {MAX_SIDE:,}")


def truncated() -> ValueError:
    return ValueError(
        "the file is truncated or damaged: it ends before its pixels do; copy it again"
    )
