"""Finds the file of regions that belongs to each image."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from texgeo.io.atomic import PathLike
from texgeo.io.datasets import Paths, as_paths, find_images, stem
from texgeo.io.errors import FileError
from texgeo.io.formats import IMAGE_SUFFIXES, NIFTI_SUFFIXES
from texgeo.io.vectors import POLYGON_SUFFIXES

_IMAGES = (*IMAGE_SUFFIXES, *NIFTI_SUFFIXES)


class Pair(NamedTuple):
    image: Path
    candidates: list[Path]
    folder: Path

    def regions(self) -> Path:
        """Return the image's one file of regions."""
        if not self.candidates:
            raise FileError(
                f"{self.image}: {self.folder} holds no regions for it; give them the image's "
                f"name, or one such as {stem(self.image)}_mask"
            )
        if len(self.candidates) > 1:
            raise FileError(
                f"{self.image}: both {self.candidates[0]} and {self.candidates[1]} could be its "
                "regions; keep one"
            )
        return self.candidates[0]


def pair_files(sources: Paths, regions: PathLike) -> list[Pair]:
    """Pair each image with ``regions``, or if that is a folder, with the file of its name there.

    The name may have an ending that starts with ``_``, ``-``, ``.`` or a space and holds a word,
    as ``a_mask.png`` has for ``a.tif``. Among several, the sub-folders decide.
    """
    regions = Path(regions)
    roots = as_paths(sources)
    place = regions.resolve()
    if regions.is_dir() and any(root.resolve() == place for root in roots):
        raise ValueError(f"{regions} holds both images and regions; give a folder for each")
    images = {
        path: path.parent.relative_to(root) if path != root else None
        for root in roots
        for path in find_images(root, _IMAGES)
        if path == root or not path.resolve().is_relative_to(place)
    }
    if not images:
        raise ValueError(f"there is no image besides {regions}; give the images to describe")
    if not regions.is_dir():
        return [Pair(image, [regions], regions) for image in images]

    stems = {stem(image) for image in images}
    owned = defaultdict(list)
    for path in find_images(regions, (*_IMAGES, *POLYGON_SUFFIXES)):
        owned[_owner(stem(path), stems)].append(path)
    shared = Counter(map(stem, images))
    pairs = []
    for image, folder in images.items():
        found = owned[stem(image)]
        found = [path for path in found if stem(path) == stem(image)] or found
        if folder is not None and (len(found) > 1 or shared[stem(image)] > 1):
            found = [path for path in found if path.parent.relative_to(regions) == folder]
        elif shared[stem(image)] > 1:
            found = [path for path in found if path.parent.name == image.parent.name]
        pairs.append(Pair(image, found, regions))
    return pairs


def _owner(name: str, images: set[str]) -> str | None:
    """Return the longest of the images' names that ``name`` is, or adds words to.

    An ending with digits, as in ``a_2_mask``, is taken for part of another image's name.
    """
    ending = re.search(r"\D*$", name)
    ends = [at for at in range(ending.start() if ending else 0, len(name)) if name[at] in "_-. "]
    return next((name[:at] for at in (len(name), *ends[::-1]) if name[:at] in images), None)
