"""Reads and writes one image file."""

from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.io.colours import are_colours, fits_picture, to_picture
from texgeo.io.decoders import TIFF_SUFFIXES, decode, naming

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm", ".webp", ".gif"}
    | {".jp2", ".avif", ".npy", *TIFF_SUFFIXES}
)


def read_image(path: PathLike, *, band: int | None = None) -> Array:
    """Return the image in a file as a viewer shows it, at its full depth.

    The result is ``(h, w)`` or ``(h, w, channels)``, with colours in RGB order and alpha last.
    A TIFF's nodata pixels are masked. ``band``, counted from 1, picks one channel.
    A file that cannot be decoded raises a ValueError that names it.
    """
    with naming(path):
        pixels, alpha = decode(path)
        count = pixels.shape[2] - alpha if pixels.ndim == 3 else 1
        understood = count in (1, 3) or (count > 4 and not alpha)
        if understood and band is None and not np.ma.isMaskedArray(pixels):
            return pixels
        pixels = _select(pixels, alpha, choose_bands(count, band))
        # The array functions would take the last of 2 or 4 bands for alpha.
        return pixels.mean(axis=-1) if band is None and count in (2, 4) else pixels


def read_bands(path: PathLike, band: int | None, together: bool) -> Array:
    """Return what a `GeoTiff` would, from a file of any format. See `raster_bands`."""
    with naming(path):
        pixels, alpha = decode(path)
        count = np.atleast_3d(pixels).shape[2] - alpha
        return _select(pixels, alpha, raster_bands(count, band, together))


def choose_bands(count: int, band: int | None) -> list[int]:
    """Return the index of ``band``, which counts from 1, or by default of all bands."""
    if band is None:
        return list(range(count))
    if not 1 <= band <= count:
        raise ValueError(f"there is no band {band}; choose one from 1 to {count}")
    return [band - 1]


def raster_bands(count: int, band: int | None, together: bool) -> list[int]:
    """Return the bands to read for a job that takes them ``together``, or else as one grey."""
    chosen = choose_bands(count, band)
    if not together and len(chosen) not in (1, 3):
        raise ValueError(f"it has {count} bands; choose one with --band")
    # The last of 2 or 4 bands is repeated, or the array functions would take it for alpha.
    return chosen + chosen[-1:] if len(chosen) in (2, 4) else chosen


def mask_pixels(bands: Array, opacity: Array | None) -> Array:
    """Mask whole pixels of ``(h, w, bands)`` values, and drop the axis of a single band.

    A pixel is left out if it is transparent, or if any band is masked. With 8 bits all must be,
    since their nodata value is also that of a dark or saturated channel.
    """
    if np.ma.isMaskedArray(bands) or opacity is not None:
        masks = np.ma.getmaskarray(bands)
        missing = np.asarray(masks.all(axis=-1) if bands.dtype == np.uint8 else masks.any(axis=-1))
        if opacity is not None:
            missing |= np.asarray(opacity) == 0
        bands = np.ma.masked_array(np.asarray(bands), missing[..., None].repeat(bands.shape[2], 2))
    return bands if bands.shape[2] > 1 else bands[..., 0]


def write_image(path: PathLike, pixels: Array) -> None:
    """Write ``(h, w)`` or ``(h, w, bands)`` values exactly, as TIFF, ``.npy`` or PNG.

    PNG takes greys, or labels that stand for colours, which it shows as those colours.
    """
    check_writable(path, pixels)
    suffix = Path(path).suffix.lower()
    with atomic_output(path) as draft, draft.open("wb") as file:
        if suffix == ".npy":
            np.save(file, pixels)
        elif suffix in TIFF_SUFFIXES:
            planes = "contig" if pixels.ndim == 3 else None
            tifffile.imwrite(file, pixels, photometric="minisblack", planarconfig=planes)
        elif pixels.dtype in (np.uint8, np.uint16):
            Image.fromarray(pixels).save(file, "PNG")
        else:
            picture = to_picture(pixels) if are_colours(pixels) else pixels.astype(np.uint8)
            Image.fromarray(picture).save(file, "PNG")


def check_writable(path: PathLike, pixels: Array) -> None:
    """Refuse a format that cannot hold values such as ``pixels``."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".npy", *TIFF_SUFFIXES) and not (
        suffix == ".png"
        and pixels.ndim == 2
        and (pixels.dtype in (np.uint8, np.uint16) or fits_picture(pixels))
    ):
        raise ValueError(f"{path} cannot hold these {pixels.dtype} values; use .tif or .npy")


def _select(pixels: Array, alpha: bool, bands: list[int]) -> Array:
    layers = pixels if pixels.ndim == 3 else pixels[..., None]
    chosen = layers if bands == list(range(layers.shape[2])) else layers[..., bands]
    return mask_pixels(chosen, layers[..., -1] if alpha else None)
