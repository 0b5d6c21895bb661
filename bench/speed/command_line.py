"""What the commands add to decoding and computing, on a folder of files.

The peer is a bare loop in this process that calls the same decoder and estimator, and writes
nothing. Both sides are held to one core, so that decoding on a thread of its own hides nothing.
"""

import contextlib
import csv
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from bench.speed.harness import Case, textures
from PIL import Image

import texgeo
from texgeo.cli.app import run
from texgeo.evaluation.methods import DESCRIPTORS

_CHUNK = 256
_DISTINCT = 64
_DECODERS = {
    ".png": lambda path: imagecodecs.png_decode(path.read_bytes()),
    ".jpg": lambda path: imagecodecs.jpeg8_decode(path.read_bytes()),
    ".tif": tifffile.imread,
}


def rows(tiny: bool) -> Iterator[Case]:
    yield from _cases("predict", 8 if tiny else 10_000, 128, ".png", own_process=True)


def sweep(tiny: bool) -> Iterator[Case]:
    for job, count, side, suffix in [
        ("predict", 4000, 64, ".png"),
        ("predict", 24, 1500, ".jpg"),
        ("predict", 1000, 200, ".tif"),
        ("haralick", 2000, 256, ".png"),
        ("haralick", 10_000, 64, ".png"),
        ("sirv", 2000, 64, ".png"),
    ]:
        yield from _cases(job, 4 if tiny else count, 64 if tiny else side, suffix)


def _cases(job: str, count: int, side: int, suffix: str, own_process: bool = False):
    with tempfile.TemporaryDirectory() as name, _one_core():
        folder = Path(name)
        images = textures(min(count, _DISTINCT, 2**23 // side**2), side, side)
        paths = [folder / f"{number:06}{suffix}" for number in range(count)]
        for number, path in enumerate(paths):
            if number < len(images):
                Image.fromarray(images[number]).save(path)
            else:
                path.hardlink_to(paths[number % len(images)])
        output = folder / "out.csv"
        if job == "predict":
            model = texgeo.TextureClassifier().fit(textures(40, 64, 64), np.arange(40) % 10)
            texgeo.save(model, folder / "model.texgeo")
            arguments, column = ["predict", folder / "model.texgeo"], "probability"

            def compute(chunk):
                return model.classify(chunk).probabilities.max(axis=1)
        else:
            arguments = ["features", "--descriptor", job]
            column, field = ("shape_0", "shape") if job == "sirv" else ("asm", ...)

            def compute(chunk):
                return DESCRIPTORS[job]().transform(chunk)[field][:, 0]

        line = [*map(str, [*arguments, folder, "--output", output, "--threads", 1])]

        def ours() -> None:
            if own_process:
                subprocess.run([sys.executable, "-m", "texgeo", *line], check=True)
            else:
                with contextlib.suppress(SystemExit):
                    run(line)

        decode = _DECODERS[suffix]

        def peer():
            chunks = (paths[start : start + _CHUNK] for start in range(0, count, _CHUNK))
            return np.concatenate([compute([decode(path) for path in chunk]) for chunk in chunks])

        def error(_, expected) -> float:
            with output.open() as file:
                return np.abs([float(row[column]) for row in csv.DictReader(file)] - expected).max()

        command = "predict" if job == "predict" else f"features -d {job}"
        start_up = ", start-up included" if own_process else ""
        title = f"`texgeo {command}`, {count:,} {suffix} files of {side}×{side}{start_up}"
        yield Case(title, "decoding + computing", ours, peer, 1e-6, error, 0.84, count)


@contextlib.contextmanager
def _one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
