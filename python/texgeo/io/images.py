"""Reads and writes one whole image file."""

import struct
import zlib
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np

from texgeo.images.bands import Roles, declared_roles
from texgeo.images.batches import Array, band_roles
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.io.colours import are_colours, fits_picture, to_picture
from texgeo.io.errors import naming
from texgeo.io.formats import TIFF_SUFFIXES
from texgeo.io.photographs import MASK_NOTE
from texgeo.io.rasters import Band, open_raster

_PNG_HEADER_BYTES = 33


def read_image(path: PathLike, band: Band = None, *, nodata: float | None = None) -> Array:
    """Return the image in a file, at its full depth.

    Parameters
    ----------
    path : str or Path
        PNG, JPEG, TIFF, BMP, PBM/PGM/PPM, WebP, GIF, JPEG 2000, AVIF, VRT or ``.npy``.
    band : int, str or a list of them, optional
        A band's number, from 1, or its name. The default is all bands.
    nodata : float, optional
        A stored value that marks missing pixels, besides any that the file declares.

    Returns
    -------
    (h, w) or (h, w, channels) array
        A photograph as a viewer shows it, in RGB order with any alpha last; a scene in the units
        that it declares. Missing pixels are masked. `band_roles` tells what the channels are.

    Raises
    ------
    ValueError
        With the file's name and the cause, if it cannot be read as one image.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> texgeo.write_image("two.tif", np.array([[[1, 10], [2, 0]]], np.uint16))
    >>> texgeo.read_image("two.tif", band=2, nodata=0).tolist()
    [[10, None]]
    """
    with open_raster(path, band, nodata=nodata, keep_alpha=True) as raster, naming(path):
        return raster.read()


def write_image(path: PathLike, pixels: Array) -> None:
    """Write an image without loss, so that `read_image` returns the same.

    Parameters
    ----------
    path : str or Path
        TIFF takes any image. PNG takes grey or RGB of 8 or 16 bits, with or without alpha, and
        labels that stand for colours. ``.npy`` holds no mask, so masked floats become NaN.
    pixels : (h, w) or (h, w, channels) array
        It may be masked. A pixel that is masked in one channel is so in all.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> texgeo.write_image("masked.tif", np.ma.masked_equal([[4, 9]], 9).astype(np.uint8))
    >>> texgeo.read_image("masked.tif").tolist()
    [[4, None]]
    """
    pixels = np.asanyarray(pixels)
    check_writable(path, pixels)
    suffix = Path(path).suffix.lower()
    values, roles = np.asarray(pixels), band_roles(pixels)
    missing = (
        np.asarray(np.atleast_3d(np.ma.getmask(pixels)).any(axis=-1))
        if np.ma.is_masked(pixels)
        else None
    )
    with atomic_output(path) as draft, draft.open("wb") as file:
        if suffix == ".npy":
            write_npy(file, values if missing is None else np.ma.filled(pixels, np.nan))
        elif suffix in TIFF_SUFFIXES:
            _write_tiff(file, values, roles, missing)
        else:
            file.write(_encode_png(values, missing))


def check_writable(path: PathLike, pixels: Array) -> None:
    """Refuse a format that cannot hold values such as ``pixels``."""
    suffix = Path(path).suffix.lower()
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "biuf" or not pixels.size:
        raise ValueError(
            f"{path}: {pixels.dtype} values of shape {pixels.shape} are not an image; "
            "give real numbers as (h, w) or (h, w, channels)"
        )
    if suffix == ".npy" and np.ma.is_masked(pixels) and pixels.dtype.kind != "f":
        raise ValueError(f"{path} cannot hold the mask of {pixels.dtype} values; use .tif")
    if suffix == ".png":
        channels = np.atleast_3d(pixels).shape[2]
        is_picture = channels <= 4 and declared_roles(pixels) != "spectral"
        if (pixels.dtype in (np.uint8, np.uint16) and is_picture) or (
            pixels.ndim == 2 and fits_picture(pixels)
        ):
            return
    if suffix not in (".npy", *TIFF_SUFFIXES):
        raise ValueError(f"{path} cannot hold these {pixels.dtype} values; use .tif or .npy")


def write_npy(file: BinaryIO, values: Array) -> None:
    """As `np.save`, which hides why a write failed."""
    write_npy_header(file, values.shape, values.dtype)
    file.write(np.ascontiguousarray(values).data)


def write_npy_header(file: BinaryIO, shape: tuple[int, ...], dtype: np.dtype) -> None:
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def _write_tiff(file: BinaryIO, values: Array, roles: Roles, missing: Array | None) -> None:
    import tifffile

    from texgeo.io.tiff import SOFTWARE

    values = values.view(np.uint8) if values.dtype == bool else values
    values = values.reshape(values.shape[:2]) if roles == "grey" else values
    with tifffile.TiffWriter(file, bigtiff=values.nbytes > 2**31) as tiff:
        tiff.write(
            # As bytes, since NumPy's own writer hides why a write failed.
            iter([values.astype(values.dtype.newbyteorder("="), copy=False).tobytes()]),
            shape=values.shape,
            dtype=values.dtype.newbyteorder("="),
            rowsperstrip=len(values),
            photometric="rgb" if roles in ("rgb", "rgba") else "minisblack",
            planarconfig="contig" if values.ndim == 3 else None,
            extrasamples=["unassalpha"] if roles in ("grey-alpha", "rgba") else None,
            software=SOFTWARE,
            metadata=None,
        )
        if missing is not None:
            tiff.write(~missing, subfiletype=4, photometric="mask", metadata=None)


def _encode_png(values: Array, missing: Array | None) -> bytes:
    if values.dtype not in (np.uint8, np.uint16):
        values = to_picture(values) if are_colours(values) else values.astype(np.uint8)
    note = b""
    if missing is not None:
        values = np.atleast_3d(values).copy()
        if values.shape[2] in (1, 3):
            values = np.dstack([values, np.full(missing.shape, -1).astype(values.dtype)])
            chunk = b"tEXt" + MASK_NOTE
            note = struct.pack(">I", len(MASK_NOTE)) + chunk + struct.pack(">I", zlib.crc32(chunk))
        values[missing, -1] = 0
    content = bytes(imagecodecs.png_encode(np.ascontiguousarray(values)))
    return content[:_PNG_HEADER_BYTES] + note + content[_PNG_HEADER_BYTES:]
