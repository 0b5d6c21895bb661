"""The public texture sets, and their random splits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import texgeo


def grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else np.rint(image @ [0.299, 0.587, 0.114]).astype(np.uint8)


def tiles(image: np.ndarray, side: int) -> list[np.ndarray]:
    corners = [range(0, size - side + 1, side) for size in image.shape[:2]]
    return [image[row : row + side, col : col + side] for row in corners[0] for col in corners[1]]


@dataclass(frozen=True)
class Sets:
    folder: Path
    runs: int
    network: bool

    def splits(self, name: str, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield ``size`` training images of each class, and the rest."""
        labels, random = load(self.folder, name)[1], np.random.default_rng(size)
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        for _ in range(self.runs):
            training = np.concatenate([random.permutation(each)[:size] for each in members])
            yield training, np.setdiff1d(np.arange(len(labels)), training)


@cache
def load(folder: Path, name: str) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the images and labels of VisTex grey, VisTex colour or KTH-TIPS."""
    dataset = texgeo.read_dataset(folder / ("kth-tips" if name == "KTH-TIPS" else "vistex40"))
    images = [texgeo.read_image(path) for path in dataset.paths]
    if name != "VisTex colour":
        images = list(map(grey, images))
    if name != "KTH-TIPS":
        images = [tile for image in images for tile in tiles(image, 64)]
    return images, np.repeat(dataset.labels, len(images) // len(dataset.labels))


@cache
def records(folder: Path, name: str, invariances: tuple[str, ...] = ("scale",)) -> np.ndarray:
    return texgeo.TextureClassifier(invariances).describe(load(folder, name)[0], training=True)
