"""A data set in the layout of MVTec AD."""

from pathlib import Path
from typing import NamedTuple

from texgeo.io.datasets import find_images

GOOD = "good"


class Case(NamedTuple):
    """A test image."""

    path: Path
    kind: str
    """`GOOD`, or the name of its folder of defects."""
    truth: Path | None
    """The mask of its defects."""


def sub_folder(folder: Path | None, *names: str) -> Path | None:
    """Return the folder at ``names`` below ``folder``, in any letter case, if there is one."""
    for name in names:
        inside = sorted(folder.iterdir()) if folder and folder.is_dir() else []
        matches = (each for each in inside if each.name.casefold() == name.casefold())
        folder = next(filter(Path.is_dir, matches), None)
    return folder


def find_cases(folder: Path) -> list[Case]:
    """Return the images of ``test/KIND``, each with any mask in ``ground_truth/KIND``."""
    test = sub_folder(folder, "test")
    if not (test and sub_folder(test, GOOD) and sub_folder(folder, "train", GOOD)):
        raise ValueError(
            f"{folder} is not in MVTec's layout; give a folder with train/good, test/good, and "
            "another folder in test for each kind of defect"
        )
    truths = sub_folder(folder, "ground_truth")
    masks = {_key(path, truths): path for path in find_images(truths)} if truths else {}
    cases = []
    for path in find_images(test):
        kind, *rest = path.relative_to(test).parts
        if not rest:
            raise ValueError(f"{path} is of no kind; move it to test/good, or to another folder")
        if kind.casefold() == GOOD:
            cases.append(Case(path, GOOD, None))
            continue
        key = _key(path, test)
        truth = masks.get(f"{key}_mask") or masks.get(key)
        if masks and not truth:
            raise ValueError(
                f"{path} has no mask; add {kind}/{path.stem}_mask.png to {truths}, or remove that "
                "folder to score whole images only"
            )
        cases.append(Case(path, kind, truth))
    if all(case.kind == GOOD for case in cases) or all(case.kind != GOOD for case in cases):
        raise ValueError(f"{test} needs both good and defective images; add the missing ones")
    return cases


def _key(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix().casefold()
