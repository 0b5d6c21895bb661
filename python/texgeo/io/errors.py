"""Errors that name a file, and the limits on what is read."""

from texgeo.images.errors import ImageError
from texgeo.io.atomic import PathLike

MAX_VALUES = 2**30
MAX_WIDTH = 500_000


class FileError(ValueError):
    """A fault whose message starts with the name of its file."""


class naming:
    """Put the name of the file before whatever goes wrong with it, in a ``with`` block.

    Decoders fail alike on a damaged file and on a rare dialect, so neither is claimed.
    """

    def __init__(self, path: PathLike) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not isinstance(error, Exception) or isinstance(error, FileError | ImportError | Warning):
            return
        if isinstance(error, OSError) and error.filename:
            return
        if isinstance(error, MemoryError):
            raise MemoryError(f"{self._path}: there is not enough memory to hold it") from error
        if kind is ValueError or isinstance(error, ImageError):
            raise FileError(f"{self._path}: {error}") from error
        raise FileError(
            f"{self._path}: texgeo cannot decode it ({error.__cause__ or error}); "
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
    """Refuse a raster too large to go through even by windows. A line scan may be very long."""
    if width > MAX_WIDTH or height * width > MAX_WIDTH**2:
        raise ValueError(
            f"{height:,}×{width:,} pixels are over the limit of {MAX_WIDTH:,} columns and "
            f"{MAX_WIDTH:,}² pixels; cut it into parts"
        )


def truncated() -> ValueError:
    return ValueError(
        "the file is truncated or damaged: it ends before its pixels do; copy it again"
    )
