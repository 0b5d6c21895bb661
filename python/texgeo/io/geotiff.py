"""GeoTIFF by windows, through rasterio."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import tifffile
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.windows import Window as RasterioWindow

from texgeo.descriptors.cells import Window
from texgeo.greylevel.maps import as_labels
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.io.decoders import naming
from texgeo.io.images import mask_pixels, raster_bands

MAX_SIDE = 500_000
_CACHE_BYTES = 2**28
_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)


class GeoTiff:
    """The bands of a TIFF that `raster_bands` chooses, read when sliced, with nodata masked."""

    def __init__(self, dataset: Any, band: int | None, labels: bool, together: bool) -> None:
        self.dataset, self._labels = dataset, labels
        if max(dataset.shape) > MAX_SIDE:
            raise ValueError(f"a side of {max(dataset.shape):,} is over the limit of {MAX_SIDE:,}")
        if dataset.dtypes[0].startswith("complex"):
            raise ValueError("its values are complex; save their magnitude")
        kinds = dataset.colorinterp
        data = [number for number, kind in enumerate(kinds, 1) if kind != ColorInterp.alpha]
        self._alpha = kinds.index(ColorInterp.alpha) + 1 if len(data) < len(kinds) else None
        if band is None and len(data) == 3 and all(colour in kinds for colour in _RGB):
            data = [kinds.index(colour) + 1 for colour in _RGB]
        self._palette = None
        if kinds[0] == ColorInterp.palette and len(data) == 1 and not labels:
            colours = np.array([*dataset.colormap(1).values()], np.uint8)
            self._palette = colours[:, raster_bands(3, band, together)]
            self._bands, count = data, self._palette.shape[1]
        else:
            self._bands = [data[index] for index in raster_bands(len(data), band, together)]
            count = len(self._bands)
        flags = dataset.mask_flag_enums[self._bands[0] - 1]
        self._masked = not {MaskFlags.all_valid, MaskFlags.alpha} & set(flags)
        self.shape: tuple[int, ...] = (*dataset.shape, count) if count > 1 else dataset.shape
        self.ndim = len(self.shape)

    def __getitem__(self, window: Window) -> Array:
        rows, columns = (
            part.indices(side)[:2] for part, side in zip(window, self.dataset.shape, strict=True)
        )
        where = RasterioWindow.from_slices(rows, columns)
        with naming(self.dataset.name):
            pixels = np.moveaxis(self.dataset.read(self._bands, window=where), 0, -1)
            if self._palette is not None:
                pixels = self._palette[pixels[..., 0]]
            if self._masked:
                valid = np.moveaxis(self.dataset.read_masks(self._bands, window=where), 0, -1)
                pixels = np.ma.masked_array(pixels, np.broadcast_to(valid == 0, pixels.shape))
            opacity = self.dataset.read(self._alpha, window=where) if self._alpha else None
            pixels = mask_pixels(pixels, opacity)
            return as_labels(pixels, "the image") if self._labels else pixels

    def check_aligned(self, other: "GeoTiff") -> None:
        """Refuse a raster that is georeferenced to another grid."""
        ours, theirs = self.dataset, other.dataset
        if ours.transform.is_identity or theirs.transform.is_identity:
            return
        grids = (np.reshape(tuple(dataset.transform), (3, 3)) for dataset in (ours, theirs))
        drift = abs(np.linalg.solve(*grids) - np.eye(3)) * [ours.width, ours.height, 1]
        if drift.max() > 0.5 or (ours.crs and theirs.crs and ours.crs != theirs.crs):
            raise ValueError(f"{theirs.name} is not on the grid of {ours.name}; warp it to match")

    @contextmanager
    def create_like(
        self, path: PathLike, dtype: np.dtype[Any], names: Sequence[str]
    ) -> Iterator[Callable[[Window, Array], None]]:
        """Give a function that writes ``(h, w, bands)`` blocks to a tiled file on this grid."""
        source, floats = self.dataset, dtype.kind == "f"
        profile = {
            "width": source.width,
            "height": source.height,
            "count": len(names),
            "dtype": dtype.name,
            "crs": source.crs,
            "transform": None if source.transform.is_identity else source.transform,
            "rpcs": source.rpcs,
            "nodata": np.nan if floats else 0,
            # Feature values hardly compress, and trying takes longer than computing them.
            "compress": None if floats else "deflate",
        }
        if source.gcps[0]:
            profile["gcps"], profile["crs"] = source.gcps
        layout = {"tiled": True, "interleave": "band", "photometric": "minisblack"}
        with atomic_output(path) as draft:
            try:
                with _open(draft, "w", bigtiff="if_safer", **layout, **profile) as output:
                    output.descriptions = names
                    yield lambda window, block: output.write(
                        np.moveaxis(block, -1, 0), window=RasterioWindow.from_slices(*window)
                    )
                _check_complete(draft)
            except (RasterioIOError, tifffile.TiffFileError) as error:
                raise OSError(None, "it could not be written; is the disk full?") from error
        # GDAL would show an old output's overviews, statistics and mask with the new one.
        for sidecar in (".ovr", ".aux.xml", ".msk"):
            Path(f"{path}{sidecar}").unlink(missing_ok=True)


@contextmanager
def open_geotiff(
    path: PathLike, band: int | None, labels: bool, together: bool
) -> Iterator[GeoTiff]:
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
        with naming(path):
            dataset = _open(path, "r")
        with dataset:
            with naming(path):
                raster = GeoTiff(dataset, band, labels, together)
            yield raster


def _open(path: PathLike, mode: str, **profile: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(Path(path).absolute(), mode, driver="GTiff", **profile)


def _check_complete(path: Path) -> None:
    """GDAL writes its cached blocks on closing, and then only logs a failure."""
    with tifffile.TiffFile(path) as tiff:
        if not tiff.pages:
            raise RasterioIOError
        page = tiff.pages.first
        starts, sizes = np.array(page.dataoffsets), np.array(page.databytecounts)
    if not sizes.all() or (starts + sizes).max() > path.stat().st_size:
        raise RasterioIOError
