"""The public texture sets, their random splits, and the vectors that describe them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from bench.peers import network_features

import texgeo

FOLDERS = {
    "EuroSAT": "classes/eurosat",
    "leather": "classes/leather",
    "UC Merced": "classes/uc-merced",
    "KTH-TIPS": "kth-tips",
    "leaves": "classes/leaves",
    "colorectal": "classes/colorectal",
    "VisTex grey": "vistex40",
    "VisTex colour": "vistex40",
    "VisTex tiles": "vistex40",
}
REAL_WORK = list(FOLDERS)[:6]
_KTH_TIPS_IMAGES = 48


def grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else np.rint(image @ [0.299, 0.587, 0.114]).astype(np.uint8)


def tiles(image: np.ndarray, side: int) -> list[np.ndarray]:
    return list(texgeo.cut_tiles(image, side).values())


@dataclass(frozen=True)
class Sets:
    folder: Path
    runs: int
    networks: tuple[str, ...]
    cache_folder: Path | None

    def splits(self, name: str, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield ``size`` training images of each class, and the rest."""
        labels, random = self.labels(name), np.random.default_rng(size)
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        for _ in range(self.runs if size <= 5 else -(-self.runs // 4)):
            training = np.concatenate([random.permutation(each)[:size] for each in members])
            yield training, np.setdiff1d(np.arange(len(labels)), training)

    def images(self, name: str) -> list[np.ndarray]:
        return _load(self.folder, name)[0]

    def labels(self, name: str) -> np.ndarray:
        return _load(self.folder, name)[1]

    def records(self, name: str) -> np.ndarray:
        return _records(self.folder, name)

    def features(self, name: str, network: str) -> np.ndarray:
        if self.cache_folder is None:
            return network_features(network, self.images(name))
        path = self.cache_folder / f"{name} {Path(network).name}.npy"
        if not path.exists():
            np.save(path, network_features(network, self.images(name)))
        return np.load(path)


@cache
def _load(folder: Path, name: str) -> tuple[list[np.ndarray], np.ndarray]:
    dataset = texgeo.read_dataset(folder / FOLDERS[name])
    labels = np.array(dataset.labels)
    kept = np.arange(len(labels))
    if name == "KTH-TIPS":
        draws = [
            np.random.default_rng(k).permutation(kept[labels == label])[:_KTH_TIPS_IMAGES]
            for k, label in enumerate(np.unique(labels))
        ]
        kept = np.sort(np.concatenate(draws))
    images = [texgeo.read_image(dataset.paths[i]) for i in kept]
    if name == "VisTex grey":
        images = list(map(grey, images))
    if name in ("VisTex grey", "VisTex colour"):
        images = [tile for image in images for tile in tiles(image, 64)]
    return images, np.repeat(labels[kept], len(images) // len(kept))


@cache
def _records(folder: Path, name: str) -> np.ndarray:
    return texgeo.TextureClassifier().describe(_load(folder, name)[0], training=True)
