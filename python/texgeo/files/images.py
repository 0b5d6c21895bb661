"""Reads and writes one image file.

OpenCV decodes photographs, since it keeps 16-bit colour; tifffile decodes TIFF, since it keeps
any sample type and number of bands.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from PIL import Image
from PIL.PngImagePlugin import PngImageFile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from texgeo.arrays.images import Array, as_numbers
from texgeo.files.atomic import PathLike, atomic_output

MAX_VALUES = 2**30
TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm", ".webp", ".gif"}
    | {".jp2", ".avif", ".npy", *TIFF_SUFFIXES}
)
_EXIF_ORIENTATION = 274
_MAX_COLOURS = 255
_EXTREME_FLOAT = np.float32(3.4e38).item()
_TO_RGB = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}


def read_image(path: PathLike, *, band: int | None = None) -> Array:
    """Return the image in a file as a viewer shows it, at its full depth.

    The result is ``(h, w)`` or ``(h, w, channels)``, with colours in RGB order and alpha last.
    A TIFF's nodata pixels are masked. ``band``, counted from 1, picks one channel.
    A file that cannot be decoded raises a ValueError that names it.
    """
    with naming(path):
        pixels, alpha = _decode(path, indices=False)
        bands = pixels.shape[2] - alpha if pixels.ndim == 3 else 1
        if band is not None:
            check_band(band, bands)
            chosen = np.atleast_3d(pixels)[..., band - 1]
            return np.ma.masked_where(pixels[..., -1] == 0, chosen) if alpha else chosen
        if alpha and bands not in (1, 3):
            return np.ma.masked_where(pixels[..., -1] == 0, pixels[..., :-1].mean(axis=-1))
        # The array functions would take the last of 2 or 4 bands for alpha.
        return pixels.mean(axis=-1) if bands in (2, 4) else pixels


def read_labels(path: PathLike) -> Array:
    """Return the ``(h, w)`` integers of a label image; transparent and nodata pixels are 0.

    Grey values and palette indices are the labels. Other colours count from 1 in RGB order,
    with black as 0, or white if nothing is black or transparent.
    """
    with naming(path):
        if Path(path).suffix.lower() in (".jpg", ".jpeg", ".jfif"):
            raise ValueError("JPEG blurs labels; save the label image as PNG or TIFF")
        pixels, alpha = _decode(path, indices=True)
        pixels = as_labels(np.atleast_3d(pixels))
        if alpha:
            pixels = pixels[..., :-1] * (pixels[..., -1:] != 0)
        if (pixels == pixels[..., :1]).all():
            return pixels[..., 0]
        painted = pixels.any(axis=-1)
        if painted.all():  # Nothing is black or transparent, so any canvas is white.
            painted = (pixels != np.iinfo(pixels.dtype).max).any(axis=-1)
        colours, numbers = np.unique(pixels[painted], axis=0, return_inverse=True)
        if len(colours) > _MAX_COLOURS:
            raise ValueError(
                f"{len(colours)} colours are too many for labels (at most {_MAX_COLOURS}); paint "
                "with a hard pencil on an empty layer, or save grey values"
            )
        labels = np.zeros(painted.shape, np.uint8)
        labels[painted] = numbers.ravel() + 1
        return labels


def write_image(path: PathLike, pixels: Array) -> None:
    """Write ``(h, w)`` or ``(h, w, bands)`` values exactly, as TIFF, ``.npy`` or grey PNG."""
    suffix = Path(path).suffix.lower()
    with atomic_output(path) as draft, draft.open("wb") as file:
        if suffix == ".npy":
            np.save(file, pixels)
        elif suffix in TIFF_SUFFIXES:
            planes = "contig" if pixels.ndim == 3 else None
            tifffile.imwrite(file, pixels, photometric="minisblack", planarconfig=planes)
        elif suffix == ".png" and pixels.ndim == 2 and pixels.dtype in (np.uint8, np.uint16):
            Image.fromarray(pixels).save(file, "PNG")
        else:
            raise ValueError(f"{path} cannot hold these {pixels.dtype} values; use .tif or .npy")


def as_labels(pixels: Array) -> Array:
    """Return ``pixels`` as integers, with 0 where they are masked or NaN."""
    pixels = np.ma.filled(pixels, 0)
    if pixels.dtype.kind != "f":
        return pixels
    pixels = np.nan_to_num(pixels, nan=0)
    if (pixels % 1).any() or (abs(pixels) > 2**53).any():
        raise ValueError("labels must be whole numbers; resample them by nearest neighbour")
    return pixels.astype(np.int64)


def main_page(tiff: tifffile.TiffFile) -> Any:
    """Return the image of a TIFF, passing over thumbnails, overviews and masks."""
    every: Any = tiff.pages
    pages = (page for page in every if not (page.is_reduced or page.is_mask))
    page = next(pages, tiff.pages.first)
    if page.imagedepth > 1 or any(other.shape == page.shape for other in pages):
        raise ValueError("the file holds a stack of images; save one image a file")
    return page


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise ValueError(
            f"{values:,} values are over the limit of {MAX_VALUES:,} for an image held whole; "
            "with the geo extra, `texgeo map` and `texgeo segment` go from TIFF to TIFF by windows"
        )


def check_band(band: int, bands: int) -> None:
    if not 1 <= band <= bands:
        raise ValueError(f"there is no band {band}; choose one from 1 to {bands}")


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into a ValueError that names the file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        cause = error if type(error) is ValueError else f"the file is damaged ({error})"
        raise ValueError(f"{path}: {cause}") from error


def _decode(path: PathLike, *, indices: bool) -> tuple[Array, bool]:
    """Return the pixels, and whether their last channel is alpha."""
    path = path if isinstance(path, Path) else Path(path)  # A copy would be parsed again.
    if path.stat().st_size == 0:
        raise ValueError("the file is empty; replace or remove it")
    suffix = path.suffix.lower()
    if suffix in TIFF_SUFFIXES:
        pixels, alpha = _decode_tiff(path, indices)
    else:
        if suffix == ".npy":
            pixels = _decode_array(path)
        else:
            pixels = _decode_indices(path) if indices else _decode_photograph(path)
        alpha = pixels.ndim == 3 and pixels.shape[2] in (2, 4)
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.dtype.kind not in "biuf":
        raise ValueError(
            f"{pixels.dtype} values of shape {pixels.shape} are not an image; "
            "save real numbers as (h, w) or (h, w, channels)"
        )
    return (pixels if np.ma.isMaskedArray(pixels) else as_numbers(pixels, "image")), alpha


def _decode_array(path: Path) -> Array:
    pixels = np.lib.format.open_memmap(path, mode="r")
    if pixels.ndim == 3:
        height, width, channels = pixels.shape
        if height != width and channels > max(4, min(height, width) - 1):
            raise ValueError(
                f"the shape {pixels.shape} looks like a stack, or channels first; "
                "save one image as (h, w, channels), or its bands as TIFF"
            )
    return np.array(pixels)


def _decode_photograph(path: Path) -> Array:
    with io.FileIO(path) as file:
        encoded = np.frombuffer(file.readall(), np.uint8)
    try:
        pixels, kinds, metadata = cv2.imdecodeWithMetadata(encoded, cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise ValueError(
            f"the header is damaged, or claims more than the limit of {MAX_VALUES:,} pixels"
        ) from error
    if pixels is None:
        raise ValueError("the file is truncated or not an image; replace or remove it")
    if pixels.ndim == 3 and pixels.shape[2] in _TO_RGB:
        pixels = cv2.cvtColor(pixels, _TO_RGB[pixels.shape[2]])
    for kind, block in zip(kinds, metadata, strict=True):
        if kind == cv2.IMAGE_METADATA_EXIF:
            exif = Image.Exif()
            with suppress(SyntaxError, struct.error):  # Viewers ignore metadata that is damaged.
                exif.load(block.tobytes())
            pixels = _upright(pixels, exif.get(_EXIF_ORIENTATION, 1))
    return pixels


def _decode_indices(path: Path) -> Array:
    # `Image.open` has a size limit of its own, below that of the strokes on a large scene.
    with (PngImageFile if path.suffix.lower() == ".png" else Image.open)(path) as image:
        check_size(image.width * image.height)
        if image.mode not in ("P", "1"):
            return _decode_photograph(path)
        indices = np.asarray(image, np.uint8)
        if "transparency" in image.info:
            indices = indices * (np.asarray(image.convert("RGBA"))[..., 3] != 0)
        return _upright(indices, image.getexif().get(_EXIF_ORIENTATION, 1))


def _decode_tiff(path: Path, indices: bool) -> tuple[Array, bool]:
    with tifffile.TiffFile(path) as tiff:
        page = main_page(tiff)
        check_size(page.size)
        pixels = as_numbers(page.asarray(maxworkers=1), "the image")
        if page.axes[0] == "S":
            pixels = np.moveaxis(pixels, 0, -1)
        missing: Any = _is_nodata(pixels, page) if "GDAL_NODATA" in page.tags else None
        if not indices:
            pixels = _tiff_colours(pixels, page)
        if missing is not None:
            missing = np.atleast_3d(missing).all(axis=-1, keepdims=True)
            missing = np.broadcast_to(missing, np.atleast_3d(pixels).shape)
            pixels = np.ma.masked_array(pixels, missing.reshape(pixels.shape).copy())
        alpha = bool(page.extrasamples) and page.extrasamples[-1] != EXTRASAMPLE.UNSPECIFIED
        return _upright(pixels, page.tags.valueof("Orientation", 1)), alpha


def _is_nodata(pixels: Array, page: Any) -> Array:
    """tifffile reads the usual nodata of floats, the type's extreme in a few digits, as 0."""
    nodata = float(page.tags["GDAL_NODATA"].value)
    return abs(pixels) >= _EXTREME_FLOAT if abs(nodata) >= _EXTREME_FLOAT else pixels == nodata


def _tiff_colours(pixels: Array, page: Any) -> Array:
    """Turn palette indices, inks and inverted greys into light."""
    if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) or (
        page.photometric == PHOTOMETRIC.YCBCR and page.compression == tifffile.COMPRESSION.JPEG
    ):
        return pixels
    white = 1 if pixels.dtype.kind == "f" else 2**page.bitspersample - 1
    if page.photometric == PHOTOMETRIC.PALETTE and pixels.ndim == 2:
        return (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype("u1")[pixels]
    if page.photometric == PHOTOMETRIC.MINISWHITE and not page.extrasamples:
        return white - pixels
    if page.photometric == PHOTOMETRIC.SEPARATED and page.samplesperpixel == 4:
        return ((white - pixels[..., :3]) * (1 - pixels[..., 3:] / white)).astype(pixels.dtype)
    raise ValueError(f"the colour space {page.photometric!r} is not read; save it as RGB or grey")


def _upright(pixels: Array, orientation: int) -> Array:
    """Apply an EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    rows, columns = (-1 if orientation in flips else 1 for flips in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return pixels[::rows, ::columns]
