"""Times the commands for whole images from start to exit, on one core and on two.

Usage: python -m bench.whole_jobs JOB... [--files 10000] [--megapixels 100] [--slide 40000]

The jobs train, predict, features, similar and cluster run on a folder of 224×224 colour JPEG files.
photograph compares train with predict on one large image, and slide runs predict --tile on a tiled
JPEG TIFF. The serial share is sampled from the processor time after the imports, on two threads,
so other load on the machine hardly moves it. That needs a C compiler, for serial_share.c.
The peak is that of the main process; forked workers share its pages, and add a few files each.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
import tifffile
from bench.speed.harness import textures

SIDE, CLASSES, DISTINCT = 224, 10, 200
PROBE = Path(__file__).resolve().with_name("serial_share.c")
FOLDER_JOBS = {
    "train": "train photos -o trained.texgeo",
    "predict": "predict model.texgeo photos -o out.csv",
    "features": "features photos -o out.csv",
    "similar": "similar photos few/0 -o out.csv",
    "cluster": "cluster photos -o out.csv",
}
SLIDE_JOB = "predict model.texgeo slide.tif --tile 224 -o out.csv --raster out.tif"
# A child's own peak would start from its parent's, so it reports the kernel's count for its image.
PROGRAM = """
import atexit, ctypes, os, time, texgeo, texgeo.cli.app
texgeo.train, texgeo.predict_files, texgeo.TextureClassifier
probe = ctypes.CDLL("./probe.so")
def report(start=time.perf_counter(), cpu=time.process_time()):
    probe.sample_every(0)
    ticks, *serial = (ctypes.c_long.in_dll(probe, n).value for n in ("ticks", "locked", "alone"))
    peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) / 1024
    own = time.process_time() - cpu
    total = own + os.times().children_user + os.times().children_system
    shares = (count / max(ticks, 1) * own / total for count in serial)
    print(time.perf_counter() - start, total, peak, *shares, file=open("figures", "w"))
atexit.register(report)
probe.sample_every(1000)
texgeo.cli.app.main()
"""


class Run(NamedTuple):
    whole: float
    working: float
    """Seconds after the imports."""
    processor: float
    megabytes: float
    locked: float
    """The share of `processor` under Python's lock."""
    alone: float
    """The share of `processor` outside the lock that only the main thread can do."""


def run(job: str, threads: int) -> Run:
    cores = sorted(os.sched_getaffinity(0))[:threads]
    line = [sys.executable, "-c", PROGRAM, *job.split(), "--threads", str(threads)]
    start = time.perf_counter()
    done = subprocess.run(
        line, capture_output=True, text=True, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    if done.returncode:
        sys.exit(f"texgeo {job} failed: {done.stderr}")
    return Run(time.perf_counter() - start, *map(float, Path("figures").read_text().split()))


def colour_texture(number: int, side: int = SIDE) -> np.ndarray:
    """Return a sample of one of `CLASSES` textures, which differ in grain and in hue."""
    grain = 1 + number % CLASSES // 2
    bands = textures(3, side // grain + 1, side, seed=number).repeat(grain, axis=1)[:, :side]
    bands = 0.8 * bands[0] + 0.2 * bands
    return np.ascontiguousarray(np.uint8(bands.T * [1, 0.9 - 0.2 * (number % 2), 0.8]))


def write_folder(name: str, count: int) -> None:
    paths = [Path(name, str(number % CLASSES), f"{number}.jpg") for number in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        if number < DISTINCT:
            path.write_bytes(imagecodecs.jpeg8_encode(colour_texture(number), level=90))
        else:
            path.hardlink_to(paths[number % DISTINCT])


def write_photograph(megapixels: float) -> None:
    side = round(megapixels**0.5 * 1000)
    pixels = np.tile(colour_texture(0, 1000), (side // 1000 + 1, side // 1000 + 1, 1))
    Path("large/one").mkdir(parents=True)
    content = imagecodecs.jpeg8_encode(np.ascontiguousarray(pixels[:side, :side]), level=90)
    Path("large/one/photograph.jpg").write_bytes(content)


def write_slide(side: int, tissue: float) -> None:
    """Write a disc of texture, over the share ``tissue`` of the area, on white glass."""
    blocks = [colour_texture(number, 256) for number in range(CLASSES)]
    *texture, glass = map(imagecodecs.jpeg8_encode, [*blocks, np.full_like(blocks[0], 245)])
    count = -(-side // 256)
    rows, columns = np.indices((count, count)).reshape(2, -1) / count
    radii = np.hypot(rows - 0.5, columns - 0.5)
    kinds = np.where(radii <= np.quantile(radii, tissue), (CLASSES * rows).astype(int), -1)
    tifffile.imwrite(
        "slide.tif",
        (glass if kind < 0 else texture[kind] for kind in kinds),
        shape=(side, side, 3),
        dtype=np.uint8,
        tile=(256, 256),
        compression="jpeg",
        photometric="ycbcr",
        subsampling=(2, 2),
        bigtiff=True,
    )


def show(title: str, job: str, options: argparse.Namespace) -> None:
    runs = [run(job, threads) for threads in options.threads]
    cells = [f"{r.whole:.1f} s; {r.processor:.1f} s of work" for r in runs]
    if len(runs) == 2:
        one, two = runs
        cells += [f"{one.whole / two.whole:.2f}×", f"{one.working / two.working:.2f}×"]
    if 2 in options.threads:
        cells.append(f"{runs[-1].locked + runs[-1].alone:.1%} ({runs[-1].locked:.1%})")
    cells.append(f"{max(r.megabytes for r in runs):.0f}")
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="+", choices=[*FOLDER_JOBS, "photograph", "slide"])
    parser.add_argument("--files", type=int, default=10_000, help="in the folder")
    parser.add_argument("--megapixels", type=float, default=100, help="of the photograph")
    parser.add_argument("--slide", type=int, default=40_000, help="its side")
    parser.add_argument("--tissue", type=float, default=0.2, help="its share that is not glass")
    parser.add_argument("--preview", action="store_true", help="also draw its heat map")
    parser.add_argument("--threads", type=int, choices=[1, 2], help="by default both")
    options = parser.parse_args()
    options.threads = [options.threads] if options.threads else [1, 2]

    names = ["job", *(f"{count} thread(s)" for count in options.threads)]
    names += ["speed-up", "after the imports"] * (len(options.threads) == 2)
    names += [*["serial share (under Python's lock)"] * (2 in options.threads), "peak MB"]
    print(f"| {' | '.join(names)} |\n{'| --- ' * len(names)}|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        subprocess.run(["cc", "-shared", "-fPIC", "-fopenmp", "-o", "probe.so", PROBE], check=True)
        write_folder("few", 3 * CLASSES)
        run("train few -o model.texgeo", 1)
        if FOLDER_JOBS.keys() & options.jobs:
            write_folder("photos", options.files)
        for job in options.jobs:
            if job == "photograph":
                write_photograph(options.megapixels)
                for line in ("train large -o trained.texgeo", "predict model.texgeo large"):
                    show(f"`{line.split()[0]}`, {options.megapixels:g} megapixels", line, options)
            elif job == "slide":
                write_slide(options.slide, options.tissue)
                line = SLIDE_JOB + " --preview out.png" * options.preview
                show(f"`predict --tile`, {options.slide:,}² slide", line, options)
            else:
                show(f"`{job}`, {options.files:,} files", FOLDER_JOBS[job], options)


if __name__ == "__main__":
    main()
