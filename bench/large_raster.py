"""Measures the time and peak memory of `texgeo map` and `texgeo segment` on a large GeoTIFF.

Usage: python bench/large_raster.py [--side 20000]. That side needs 11 GB in the temporary folder.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import time

import numpy as np
import rasterio
from rasterio.windows import Window

import texgeo

JOBS = [
    "map scene.tif -o map.tif --preview map.png",
    "segment scene.tif --strokes strokes.tif -o labels.tif --preview labels.png",
]


def write_inputs(side: int) -> None:
    """Repeat the example mosaic in 16 bits, with a wedge of nodata, and strokes in one corner."""
    texgeo.write_example_data(".")
    strip = np.tile(texgeo.read_image("mosaic.png") * np.uint16(40) + 1, side // 512 + 1)[:, :side]
    grid = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    profile = {"width": side, "height": side, "count": 1, "nodata": 0, "tiled": True, **grid}
    with rasterio.open("scene.tif", "w", dtype="uint16", **profile) as scene:
        for row in range(0, side, 512):
            strip[:, : row // 4] = 0
            scene.write(strip[: side - row], 1, Window(0, row, side, min(512, side - row)))
    with rasterio.open("strokes.tif", "w", dtype="uint8", compress="lzw", **profile) as strokes:
        strokes.write(texgeo.read_labels("strokes.png"), 1, Window(0, 0, 512, 512))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--side", type=int, default=20_000, help="at least 512")
    side = parser.parse_args().side
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        with rasterio.Env(GDAL_CACHEMAX=2**24):  # A child's peak starts from that of its parent.
            write_inputs(side)
        for job in JOBS:
            start = time.perf_counter()
            line = [sys.executable, "-m", "texgeo", *job.split()]
            _, status, usage = os.wait4(os.posix_spawn(sys.executable, line, os.environ), 0)
            if status:
                sys.exit(f"texgeo {job} failed")
            print(
                f"texgeo {job.split()[0]}: {time.perf_counter() - start:.0f} s, "
                f"{usage.ru_utime + usage.ru_stime:.0f} s of processor time, "
                f"{usage.ru_maxrss / 1024:.0f} MB at the peak"
            )


if __name__ == "__main__":
    main()
