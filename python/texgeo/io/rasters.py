"""Opens rasters, runs a function over their windows, and writes the result."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from texgeo.descriptors.cells import Window
from texgeo.images.batches import Array
from texgeo.images.lazy import run_serially
from texgeo.io.atomic import PathLike
from texgeo.io.decoders import TIFF_SUFFIXES, check_size, main_page, naming
from texgeo.io.images import read_bands, read_image, write_image
from texgeo.io.labels import read_labels

Blocks: TypeAlias = tuple[Array, ...]
"""A window of each output."""
Raster: TypeAlias = Any
"""An array, or a `GeoTiff`: anything with a shape that is sliced by rows and columns."""

RASTER_SUFFIXES = (*TIFF_SUFFIXES, ".npy")
WINDOW_SIDE = 1024
_LARGEST_PAINTING = 2**27


@contextmanager
def open_raster(
    path: PathLike, band: int | None = None, *, labels: bool = False, together: bool = False
) -> Iterator[Raster]:
    """Open a TIFF for reading by windows if rasterio is installed; read other files whole.

    With ``together``, a TIFF may have any number of bands.
    """
    if _goes_by_windows(Path(path), labels):
        from texgeo.io.geotiff import open_geotiff

        with open_geotiff(path, band, labels, together) as raster:
            yield raster
    elif labels:
        yield read_labels(path)
    elif Path(path).suffix.lower() in TIFF_SUFFIXES:
        yield read_bands(path, band, together)
    else:
        yield read_image(path, band=band)


def _goes_by_windows(path: Path, labels: bool) -> bool:
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return False
    with naming(path), tifffile.TiffFile(path) as tiff:
        page = main_page(tiff)
        # GDAL would ignore what a viewer does with these, or read a thumbnail.
        special = (
            page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED)
            or page.tags.valueof("Orientation", 1) != 1
            or page.index != 0
        )
        georeferenced = any(tag in page.tags for tag in (33922, 34264, 34735))
    # Paint is read whole, to find its canvas and its soft edges.
    if labels and (
        page.samplesperpixel > 1 or (not georeferenced and page.size <= _LARGEST_PAINTING)
    ):
        return False
    if georeferenced and not find_spec("rasterio"):
        raise ModuleNotFoundError(f"{path} is a GeoTIFF; install texgeo[geo] to keep its position")
    return georeferenced or (not special and find_spec("rasterio") is not None)


def check_same_grid(image: Raster, labels: Raster, labels_path: PathLike) -> None:
    if labels.shape != image.shape[:2]:
        raise ValueError(
            f"{labels_path} has shape {labels.shape}, but the image has {image.shape[:2]}; "
            "draw the labels on the image at its full size"
        )
    if not isinstance(image, np.ndarray) and not isinstance(labels, np.ndarray):
        image.check_aligned(labels)


@contextmanager
def create_raster(
    path: PathLike, like: Raster, dtype: np.dtype[Any], names: Sequence[str]
) -> Iterator[Callable[[Window, Array], None]]:
    """Give a function that writes ``(h, w, bands)`` blocks. The file appears when all is done."""
    if not isinstance(like, np.ndarray) and Path(path).suffix.lower() in TIFF_SUFFIXES:
        with like.create_like(path, dtype, names) as write:
            yield write
    else:
        with naming(path):
            check_size(like.shape[0] * like.shape[1])
        whole = np.empty((*like.shape[:2], len(names)), dtype)
        yield whole.__setitem__
        write_image(path, whole if len(names) > 1 else whole[..., 0])


def windows(shape: tuple[int, ...], alignment: int = 1, scale: int = 1) -> list[Window]:
    """Divide a raster into windows that start at multiples of ``alignment``."""
    side = -(-scale * WINDOW_SIDE // alignment) * alignment
    rows, columns = (
        [slice(start, min(start + side, length)) for start in range(0, length, side)]
        for length in shape[:2]
    )
    return [(row, column) for row in rows for column in columns]


def map_windows(
    function: Callable[[Array], Blocks],
    raster: Raster,
    parts: list[Window],
    halo: int,
    client: Any = None,
) -> Iterator[Blocks]:
    """Yield, in order, ``function`` of each window, computed with ``halo`` pixels around it.

    With a Dask ``client`` its workers compute, one thread a task. This process reads and writes,
    so they need not see the files.
    """

    def task(window: Window) -> Callable[[], Blocks]:
        outer = [slice(max(part.start - halo, 0), part.stop + halo) for part in window]
        inner = [
            slice(part.start - around.start, part.stop - around.start)
            for part, around in zip(window, outer, strict=True)
        ]
        return partial(_cropped, function, raster[tuple(outer)], tuple(inner))

    if client is None:
        yield from (task(window)() for window in parts)
        return
    if not (threads := sum(client.nthreads().values())):
        warnings.warn("the scheduler has no workers; waiting for one", stacklevel=2)
    pending: deque[Any] = deque()
    for window in parts:
        pending.append(client.submit(run_serially, task(window), pure=False))
        if len(pending) > 2 * max(threads, 1):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """Give a Dask client for a scheduler's address; pass a client, or None, through."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    if not find_spec("distributed"):
        raise ModuleNotFoundError("a scheduler needs Dask; install texgeo[dask]")
    from distributed import Client

    with Client(scheduler, set_as_default=False) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # One window of wide pixels.
        yield client


def _cropped(
    function: Callable[[Array], Blocks], pixels: Array, inner: tuple[slice, ...]
) -> Blocks:
    return tuple(block[inner] for block in function(pixels))
