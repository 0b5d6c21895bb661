"""Pairs images with their strokes or their truth, and gives a class one number in all files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from texgeo.estimators.segmenter.inputs import as_slices
from texgeo.images.batches import Array, Window
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Paths, as_paths, find_images, stem
from texgeo.io.errors import naming
from texgeo.io.labels import Labels
from texgeo.io.vectors import POLYGON_SUFFIXES
from texgeo.io.volumes import is_volume


def label_files(paths: Paths) -> list[Path]:
    """Return the files given, and the polygons, or else the images, in the folders given."""
    found: list[Path] = []
    for path in as_paths(paths):
        files = sorted(path.rglob("[!.]*")) if path.is_dir() else []
        found += [f for f in files if f.suffix.lower() in POLYGON_SUFFIXES] or find_images(path)
    return found


def pair_files(images: Sequence[Path], labels: Paths) -> dict[Path, Path]:
    """Return the label file of each image that has one.

    As many files as there are images go with them in order. Others go by name: ``a.png`` and
    ``a-strokes.png`` belong to ``a.tif``.
    """
    given = as_paths(labels)
    files = label_files(given)
    if files == given and len(files) == len(images) == len(set(images)):
        return dict(zip(images, files, strict=True))
    by_stem: dict[str, list[Path]] = {}
    for image in images:
        by_stem.setdefault(stem(image), []).append(image)
    pairs: dict[Path, Path] = {}
    for file in files:
        name = stem(file)
        starts = [name[:end] for end in range(len(name), 0, -1) if name[end : end + 1] in "-_. "]
        owners = next((by_stem[start] for start in starts if start in by_stem), [])
        if len(owners) != 1:
            raise ValueError(
                f"{file} has the name of {len(owners) or 'no'} image(s); name it after one, "
                "or give one label file for each image, in their order"
            )
        if pairs.setdefault(owners[0], file) != file:
            raise ValueError(f"{pairs[owners[0]]} and {file} both belong to {owners[0]}; keep one")
    return pairs


def is_stack(path: PathLike, bands: int) -> bool:
    """Tell whether a file holds slices, for a model of ``bands``. A ``.npy`` does not say."""
    if Path(path).suffix.lower() != ".npy":
        return is_volume(path)
    with naming(path):
        return as_slices(np.load(path, mmap_mode="r"), None, bands) is not None


def renumbered(labels: Labels, numbers: Mapping[str, int]) -> Labels:
    """Return polygons whose classes are text with the given number for each."""
    table = np.zeros(max(labels.names) + 1, np.int64)
    table[list(labels.names)] = [numbers[name] for name in labels.names.values()]

    def read(window: Window) -> Array:
        values = labels[window]
        return np.ma.masked_array(table[np.asarray(values)], np.ma.getmask(values))

    return replace(
        labels,
        read=read,
        names={int(table[label]): name for label, name in labels.names.items()},
        colours={int(table[label]): colour for label, colour in labels.colours.items()},
    )


def has_polygons(paths: Paths) -> bool:
    return any(file.suffix.lower() in POLYGON_SUFFIXES for file in label_files(paths))
