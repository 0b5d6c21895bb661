"""Reading one file, beside the library that users would call for it."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from bench.speed.harness import Case, textures
from PIL import Image

import texgeo


def rows(tiny: bool) -> Iterator[Case]:
    yield from _cases(64 if tiny else 128, (".png", ".jpg", ".tif"))


def sweep(tiny: bool) -> Iterator[Case]:
    for side in (33,) if tiny else (33, 1500):
        yield from _cases(side, (".png", ".jpg", ".tif", ".bmp"))


def _cases(side: int, suffixes: tuple[str, ...]) -> Iterator[Case]:
    picture = Image.fromarray(np.dstack(list(textures(3, side, side))))
    with tempfile.TemporaryDirectory() as folder:
        for suffix in suffixes:
            picture.save(path := Path(folder, f"a{suffix}"))
            name, peer = ("tifffile", tifffile.imread) if suffix == ".tif" else ("Pillow", _pillow)
            job = f"`read_image`, {side}×{side} colour {suffix}"
            yield Case(job, name, partial(texgeo.read_image, path), partial(peer, path), 0)


def _pillow(path: Path) -> np.ndarray:
    with Image.open(path) as picture:
        return np.asarray(picture)
