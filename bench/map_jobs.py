"""Times `texgeo map` from disk to disk: beside its kernel, on strips, and on two threads.

Usage: python -m bench.map_jobs [--side 5120] [--width 20000] [--repeats 3]

The full sizes are --side 20000 --width 80000, which need 11 GB in the temporary folder. The serial
share and the peak are those of the command on two threads, measured as in whole_jobs.py,
less the libraries' loading, which a map of 16×16 pixels shows.
"""

import argparse
import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import rasterio
from bench.whole_jobs import PROBE, run
from rasterio.windows import Window

import texgeo

GRID = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
KERNEL_SIDE = 512  # The kernel is fastest on an image whose records stay in the cache.


class Times(NamedTuple):
    wall: float
    processor: float


def photograph() -> np.ndarray:
    """Return the example mosaic in 16 bits, with noise so that it compresses as a scene does."""
    texgeo.write_example_data(".")
    mosaic = texgeo.read_image("mosaic.png") * np.uint16(40) + 1
    return mosaic + np.random.default_rng(0).integers(40, size=mosaic.shape, dtype=np.uint16)


def write_scene(path: str, pixels: np.ndarray, height: int, width: int, **layout: object) -> None:
    """Repeat ``pixels``, shuffled so that no row repeats itself, with a wedge of nodata."""
    rng, side = np.random.default_rng(1), len(pixels)
    size = {"width": width, "height": height, "count": 1, "dtype": "uint16", "nodata": 0}
    with rasterio.open(path, "w", **size, **GRID, **layout) as scene:
        for row in range(0, height, side):
            shifts = rng.integers(side, size=width // side + 1)
            strip = np.hstack([np.roll(pixels, shift, axis=0) for shift in shifts])[:, :width]
            strip[:, : row // 4] = 0
            scene.write(strip[: height - row], 1, Window(0, row, width, min(side, height - row)))


def timed(job: Callable[[], object], threads: int) -> Times:
    texgeo.set_num_threads(threads)
    clocks = (time.perf_counter, time.process_time)
    starts = [clock() for clock in clocks]
    job()
    spent = Times(*(clock() - start for clock, start in zip(clocks, starts, strict=True)))
    Path("map.tif").unlink(missing_ok=True)
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--side", type=int, default=5120, help="of the square scene")
    parser.add_argument("--width", type=int, default=20_000, help="of the scenes of 1024 rows")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    side, width = arguments.side, arguments.width
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        pixels = photograph()
        write_scene("square.tif", pixels, side, side, tiled=True)
        write_scene("tiles.tif", pixels, 1024, width, compress="deflate", tiled=True)
        write_scene("strips.tif", pixels, 1024, width, compress="deflate")
        sample, calls = pixels[:KERNEL_SIDE, :KERNEL_SIDE], 16

        def kernel() -> None:
            for _ in range(calls):
                texgeo.haralick_map(sample, value_range=(0, 10240))

        def mapping(name: str) -> Callable[[], None]:
            return partial(texgeo.map_raster, name, "map.tif")

        jobs = {
            "kernel": (kernel, 1),
            "square": (mapping("square.tif"), 1),
            "square, two threads": (mapping("square.tif"), 2),
            "tiles": (mapping("tiles.tif"), 1),
            "strips": (mapping("strips.tif"), 1),
        }
        timed(mapping("mosaic.png"), 1)  # loads the libraries
        rounds = [[timed(*job) for job in jobs.values()] for _ in range(arguments.repeats)]
        subprocess.run(["cc", "-shared", "-fPIC", "-fopenmp", "-o", "probe.so", PROBE], check=True)
        write_scene("tiny.tif", pixels, 16, 16)
        start = run("map tiny.tif -o tiny-map.tif", 2)
        commands = {
            name: run(f"map {name}.tif -o {name}-map.tif", 2) for name in ("square", "strips")
        }
    kernel_time, one, two, tiles, strips = (
        Times(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    )
    scale = side**2 / (calls * sample.size)
    print(f"{'':42}{'wall':>8}{'processor':>11}")
    for clock_pairs, text in (
        ((one, [scale * t for t in kernel_time]), f"{side}² from disk to disk / its kernel"),
        ((strips, tiles), f"1024×{width} in strips / in tiles"),
        ((one, two), "one thread / two threads"),
    ):
        wall, processor = np.divide(*clock_pairs)
        print(f"{text:42}{wall:8.2f}{processor:11.2f}")
    print(f"one thread: {one.wall:.2f} s, {1e9 * one.processor / side**2:.0f} ns a pixel")
    for name, found in commands.items():
        serial, fixed = ((job.locked + job.alone) * job.processor for job in (found, start))
        share = (serial - fixed) / (found.processor - start.processor)
        print(f"{name}: a serial share of {share:.1%}, and {found.megabytes:.0f} MB at the peak")
    print(f"loading the libraries: {start.processor:.2f} s")


if __name__ == "__main__":
    main()
