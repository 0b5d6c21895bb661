"""Runs any map of grey-level features on an array, a Dask array or a DataArray."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from texgeo.greylevel.ranges import delayed_range, is_found
from texgeo.images.axes import has_bands
from texgeo.images.batches import Array, Batch, as_image
from texgeo.images.lazy import Chunked, is_lazy
from texgeo.images.named_axes import ImageSeries, is_data_array, spatial_dims


class WindowMap(NamedTuple):
    """Features of the window around each pixel, with every option settled but the range."""

    compute: Callable[..., Array]
    """``compute(image, value_range=...)`` gives records of the shape of a batch's one image."""
    window: int
    volume: bool
    value_range: Any
    """For Dask, one of `FOUND_RANGES` is found first, and `compute` gets the numbers."""

    def record(self) -> np.dtype[np.void]:
        """Return the type of the records, and refuse options that `compute` would refuse."""
        pixel = as_image(np.full((1,) * (4 if self.volume else 3), np.nan), volume=self.volume)
        return self.compute(pixel, value_range=self.value_range).dtype


def is_volume(image: Any) -> bool:
    """Tell whether ``image``, given without directions, is a volume rather than an image."""
    if is_data_array(image):
        return len(spatial_dims(image)) == 3
    if isinstance(image, Batch):
        return image.volumes
    axes = 2 if hasattr(image, "getbands") else np.ndim(image)
    return axes > 3 or (axes == 3 and not has_bands(image))


def map_image(job: WindowMap, image: Any, mask: Any = None) -> Any:
    """Return records for each pixel: lazily for Dask, and as a Dataset for a DataArray."""
    if is_data_array(image):
        series = ImageSeries(image, job.volume)
        maps = [map_image(job, pixels, valid) for pixels, valid in series.each(mask)]
        return series.dataset(maps, series.dims).assign_attrs(window=job.window)
    value_range = job.value_range
    if not is_lazy(image):
        batch = as_image(image, mask=mask, volume=job.volume)
        return job.compute(batch, value_range=value_range)

    from dask.delayed import delayed

    record, chunked = job.record(), Chunked(image, mask, volume=job.volume)
    if is_found(value_range):
        compute = delayed(partial)(job.compute, value_range=delayed_range(chunked, value_range))
    else:
        compute = partial(job.compute, value_range=value_range)
    return chunked.map(compute, record, job.window // 2, alignment=1)
