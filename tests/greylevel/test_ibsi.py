"""IBSI's reference values, for its phantom and for its CT scan."""

import csv
import json
import re
from functools import cache
from pathlib import Path

import pytest

import texgeo

FOLDER = Path(__file__).parent / "ibsi"
FAMILIES = ("stat_", "ih_", "cm_", "rlm_", "szm_", "dzm_", "ngt_", "ngl_")


def misses(rows, image, labels, **options):
    """Return the rows whose value is not met."""

    @cache
    def record(suffix):
        slices = "merge" if "2_5D" in suffix else "average" if "2D" in suffix else "volume"
        directions = "merge" if "comb" in suffix else "average"
        return texgeo.grey_level_features(
            image, labels, slices=slices, directions=directions, **options
        )[0]

    wrong = []
    for row in rows:
        found = record(row["tag"].removeprefix(row["feature"]))[row["feature"]]
        value, tolerance = float(row["value"]), float(row["tolerance"])
        if not (abs(found - value) <= tolerance or float(f"{found:.3g}") == value):
            wrong.append((row["tag"], found, value, tolerance))
    return wrong


def read_rows(path):
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if row["tag"].startswith(FAMILIES)]


@pytest.mark.kernel
def test_the_phantom():
    phantom = json.loads((FOLDER / "phantom.json").read_text())
    rows = read_rows(FOLDER / "reference-phantom.csv")
    assert len(rows) == 449
    assert not misses(rows, phantom["image"], phantom["mask"], bin_width=1, origin=1)


@pytest.fixture(scope="module")
def recipe():
    """The functions that the manual gives for IBSI's preparation."""
    page = (Path(__file__).parents[2] / "docs/grey-levels.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    exec(next(block for block in blocks if "def resample" in block), names)
    return names["resample"], names["resegment"]


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "spacing", "order", "limits", "deviations", "levels", "voxels"),
    [
        ("A", None, 1, (-500, 400), None, {"bin_width": 25, "origin": -500}, 114_596),
        ("B", (3, 2, 2), 1, (-500, 400), None, {}, 27_359),
        ("C", (2, 2, 2), 1, (-1000, 400), None, {"bin_width": 25, "origin": -1000}, 45_981),
        ("D", (2, 2, 2), 1, None, 3, {}, 44_465),
        ("E", (2, 2, 2), 3, (-1000, 400), 3, {}, 44_484),
    ],
    ids="ABCDE",
)
def test_the_ct_scan(data, recipe, name, spacing, order, limits, deviations, levels, voxels):
    resample, resegment = recipe
    image, region = (texgeo.read_volume(data / f"ibsi/ct/{x}.nii.gz") for x in ("image", "mask"))
    if spacing:
        image, region = resample(image, region, (3, 0.977, 0.977), spacing, order)
        image = image.round()
    kept = resegment(image, region > 0, limits, deviations)
    assert kept.sum() == voxels
    rows = [r for r in read_rows(data / "ibsi/reference-ct.csv") if r["configuration"] == name]
    assert len(rows) == (313 if name in "AB" else 177)
    assert not misses(rows, image, region, mask=kept, **levels)
