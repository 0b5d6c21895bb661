"""Decodes one image file.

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
import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from PIL.PngImagePlugin import PngImageFile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from texgeo.images.batches import Array, as_numbers
from texgeo.io.atomic import PathLike

MAX_VALUES = 2**30
TIFF_SUFFIXES = (".tif", ".tiff")
_EXIF_ORIENTATION = 274
_EXTREME_FLOAT = np.float32(3.4e38).item()
_TO_RGB = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}


def decode(path: PathLike, *, light: bool = True) -> tuple[Array, bool]:
    """Return the pixels, and whether their last channel is alpha.

    Nodata is masked band by band. Without ``light``, a TIFF's greys are never inverted.
    """
    path = path if isinstance(path, Path) else Path(path)  # A copy would be parsed again.
    if path.stat().st_size == 0:
        raise ValueError("the file is empty; replace or remove it")
    suffix = path.suffix.lower()
    if suffix in TIFF_SUFFIXES:
        pixels, alpha = _decode_tiff(path, light)
    else:
        pixels = _decode_array(path) if suffix == ".npy" else _decode_photograph(path)
        alpha = pixels.ndim == 3 and pixels.shape[2] in (2, 4)
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.dtype.kind not in "biuf":
        raise ValueError(
            f"{pixels.dtype} values of shape {pixels.shape} are not an image; "
            "save real numbers as (h, w) or (h, w, channels)"
        )
    return (pixels if np.ma.isMaskedArray(pixels) else as_numbers(pixels, "image")), alpha


def decode_indices(path: PathLike) -> Array | None:
    """Return the indices of a palette image, with 0 where it has no data; or else None."""
    suffix = Path(path).suffix.lower()
    if suffix == ".npy" or Path(path).stat().st_size == 0:
        return None
    if suffix in TIFF_SUFFIXES:
        with tifffile.TiffFile(path) as tiff:
            page = main_page(tiff)
            if page.photometric != PHOTOMETRIC.PALETTE:
                return None
            indices, missing = _read_page(tiff, page)
            orientation = page.tags.valueof("Orientation", 1)
    else:
        # `Image.open` has a size limit of its own, below that of the strokes on a large scene.
        with (PngImageFile if suffix == ".png" else Image.open)(path) as image:
            check_size(image.width * image.height)
            if image.mode not in ("P", "1"):
                return None
            indices, missing = np.array(image, np.uint8), None
            if "transparency" in image.info:
                missing = np.asarray(image.convert("RGBA"))[..., 3] == 0
            orientation = image.getexif().get(_EXIF_ORIENTATION, 1)
    if missing is not None:
        indices[missing] = 0
    return _upright(indices, orientation)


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
    if pixels.ndim == 2 and encoded[1:4].tobytes() == b"PNG":
        pixels = _with_transparent_grey(pixels, encoded)
    for kind, block in zip(kinds, metadata, strict=True):
        if kind == cv2.IMAGE_METADATA_EXIF:
            exif = Image.Exif()
            with suppress(SyntaxError, struct.error):  # Viewers ignore metadata that is damaged.
                exif.load(block.tobytes())
            pixels = _upright(pixels, exif.get(_EXIF_ORIENTATION, 1))
    return pixels


def _with_transparent_grey(pixels: Array, encoded: Array) -> Array:
    """Add alpha for the one value that a grey PNG can call transparent, which OpenCV ignores."""
    if b"tRNS" not in (content := encoded.tobytes()).partition(b"IDAT")[0]:
        return pixels
    return imagecodecs.png_decode(content)


def _decode_tiff(path: Path, light: bool) -> tuple[Array, bool]:
    with tifffile.TiffFile(path) as tiff:
        page = main_page(tiff)
        pixels, missing = _read_page(tiff, page)
        if light or page.photometric != PHOTOMETRIC.MINISWHITE:
            pixels = _tiff_colours(pixels, page)
        if missing is not None:
            pixels = np.ma.masked_array(pixels)
            pixels[missing if missing.shape == pixels.shape else _in_all_bands(missing)] = (
                np.ma.masked
            )
        extra = [kind != EXTRASAMPLE.UNSPECIFIED for kind in page.extrasamples]
        if any(extra) and not extra[-1]:
            order = list(range(pixels.shape[2]))
            order.append(order.pop(extra.index(True) - len(extra)))
            pixels = pixels[..., order]
        return _upright(pixels, page.tags.valueof("Orientation", 1)), any(extra)


def _read_page(tiff: Any, page: Any) -> tuple[Array, Array | None]:
    """Return the stored values, and which are missing by the file's mask or nodata value."""
    check_size(page.size)
    pixels = as_numbers(page.asarray(maxworkers=1), "the image")
    if page.axes[0] == "S":
        pixels = np.moveaxis(pixels, 0, -1)
    for other in tiff.pages:
        if other.is_mask and other.shape == pixels.shape[:2]:
            return pixels, other.asarray(maxworkers=1) == 0
    return pixels, _is_nodata(pixels, page) if "GDAL_NODATA" in page.tags else None


def _in_all_bands(missing: Array) -> Array:
    return np.all(np.atleast_3d(missing), axis=-1)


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
