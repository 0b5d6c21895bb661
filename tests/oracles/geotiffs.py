"""GeoTIFF files, written and read by rasterio."""

import numpy as np
import rasterio

GRID = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
NODATA = -9999


def write_geotiff(path, *bands, **profile):
    height, width = bands[0].shape
    size = {"height": height, "width": width, "count": len(bands), "dtype": bands[0].dtype}
    with rasterio.open(path, "w", **size, **GRID | profile) as file:
        file.write(np.stack(bands))


def read_on_grid(path):
    with rasterio.open(path) as file:
        assert (file.crs, file.transform) == (GRID["crs"], GRID["transform"])
        assert file.block_shapes[0] == (256, 256)
        return np.moveaxis(file.read(), 0, -1), file.descriptions, file.nodata
