"""Scenes through rasterio: their masks, scales and band names, wherever GDAL finds them."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning

from texgeo.images.batches import Array
from texgeo.io.errors import check_sides
from texgeo.io.local import GDAL_OPTIONS, check_local, utf8_name
from texgeo.io.sources import Source, Window

_LARGE_BYTES, _CACHE_BYTES = 2**28, 2**26
_opening = threading.RLock()
_former_limits: list[int] = []


class GdalSource(Source):
    """A GDAL handle serves one thread at a time, so there is one for each read under way."""

    def __init__(self, path: str, driver: str) -> None:
        with ExitStack() as cleanup:
            self.files = check_local(Path(path))
            self._name, self._driver = cleanup.enter_context(utf8_name(Path(path))), driver
            self._cleanup = cleanup
            self._idle: list[Any] = []
            with self._handle() as dataset:
                self._describe(dataset)
            if self.height * self.width * self.count * self.dtype.itemsize > _LARGE_BYTES:
                cleanup.enter_context(_small_cache())
            self._cleanup = cleanup.pop_all()

    def read(self, window: Window, bands: Sequence[int], plane: int) -> Array:
        numbers = [band + 1 for band in bands]
        with self._handle() as dataset:
            if len(set(dataset.dtypes)) > 1:
                layers = [dataset.read(number, window=_spans(window)) for number in numbers]
                return np.stack(layers, axis=-1, dtype=self.dtype)
            return np.moveaxis(dataset.read(numbers, window=_spans(window)), 0, -1)

    def read_mask(self, window: Window, bands: Sequence[int]) -> Array | None:
        if not self.has_mask:
            return None
        numbers = [band + 1 for band in (bands[:1] if self._shared_mask else bands)]
        with self._handle() as dataset:
            return np.moveaxis(dataset.read_masks(numbers, window=_spans(window)), 0, -1) == 0

    def close(self) -> None:
        self._cleanup.close()

    @contextmanager
    def _handle(self) -> Iterator[Any]:
        with rasterio.Env(**GDAL_OPTIONS):
            try:
                dataset = self._idle.pop()
            except IndexError:
                with ignoring_no_position():
                    dataset = rasterio.open(self._name, driver=self._driver, sharing=False)
                self._cleanup.callback(dataset.close)
            try:
                yield dataset
            finally:
                self._idle.append(dataset)

    def _describe(self, dataset: Any) -> None:
        check_sides(*dataset.shape)
        complex_values = any(name.startswith("complex") for name in dataset.dtypes)
        dtype = np.complex64 if complex_values else np.result_type(*dataset.dtypes)
        super().__init__((*dataset.shape, dataset.count), dtype)
        self.block_shape, self.names = dataset.block_shapes[0], dataset.descriptions
        if self._driver == "JP2OpenJPEG":
            said = dataset.get_tag_item("COMPRESSION_REVERSIBILITY", "IMAGE_STRUCTURE")
            self.lossy = said == "LOSSY"
        kinds = dataset.colorinterp
        self.declare_kinds([kind.name for kind in kinds])
        self.alpha_by_default = self._driver != "PNG"
        if kinds[0] == ColorInterp.palette and self.dtype == np.uint8:
            self.palette = np.array([*dataset.colormap(1).values()], np.uint8)[:, :3]
            self.colours_are_labels = dataset.tags().get("labels") == "colours"
        scales = list(zip(dataset.scales, dataset.offsets, strict=True))
        self.scales = scales if set(scales) != {(1, 0)} else ()
        flags = [set(band) for band in dataset.mask_flag_enums]
        # Comparing values with nodata is faster than having GDAL read them again for a mask.
        self.nodata = dataset.nodatavals
        self.has_mask = any(
            band != {MaskFlags.nodata} and not band & {MaskFlags.all_valid, MaskFlags.alpha}
            for band in flags
        )
        self._shared_mask = all(MaskFlags.per_dataset in band for band in flags)


@contextmanager
def _small_cache() -> Iterator[None]:
    """Limit GDAL's cache, by default a twentieth of all memory, while any large scene is open."""
    with _opening:
        _former_limits.append(get_gdal_config("GDAL_CACHEMAX"))
        set_gdal_config("GDAL_CACHEMAX", min(_CACHE_BYTES, _former_limits[0]))
    try:
        yield
    finally:
        with _opening:
            set_gdal_config("GDAL_CACHEMAX", _former_limits.pop())


@contextmanager
def ignoring_no_position() -> Iterator[None]:
    """rasterio warns on opening such a file. Filters are global, so threads take turns."""
    with _opening, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        yield


def _spans(window: Window) -> tuple[tuple[int, int], ...]:
    return tuple((part.start, part.stop) for part in window)
