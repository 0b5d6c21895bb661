"""Scenes as rasterio writes and reads them."""

import warnings

import numpy as np
import rasterio

GRID = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}


def open_scene(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
        return rasterio.open(*arguments, **options)


def write_scene(path, pixels, driver="GTiff", mask=None, colormap=None, **profile):
    """Write ``(h, w)`` or ``(h, w, bands)`` pixels, by default on `GRID`."""
    bands = np.moveaxis(np.atleast_3d(pixels), -1, 0)
    later = ("scales", "offsets", "descriptions", "colorinterp")
    settings = {name: profile.pop(name) for name in later if name in profile}
    if driver == "JP2OpenJPEG":
        profile |= {"quality": 100, "reversible": True}
    count, height, width = bands.shape
    with open_scene(
        path, "w", driver, width, height, count, dtype=bands.dtype, **GRID | profile
    ) as file:
        for name, value in settings.items():
            setattr(file, name, value)
        if colormap:
            file.write_colormap(1, colormap)
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
