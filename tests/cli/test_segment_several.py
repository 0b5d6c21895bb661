"""`texgeo segment` on folders, stacks, polygons and truths, with what a model remembers."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn import metrics

import texgeo
from oracles.mosaics import IMAGE, STROKES, TRUTH

GRID = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}


def write(path, values):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    texgeo.write_image(path, values)


def write_scene(path, *bands, **profile):
    size = {"height": 120, "width": 170, "count": len(bands), "dtype": bands[0].dtype}
    with rasterio.open(path, "w", photometric="minisblack", **size, **GRID, **profile) as file:
        file.write(np.stack(bands))


def write_polygons(path, **classes):
    """Write a box over each stroke of the named classes."""
    features = []
    for name, label in classes.items():
        for row in range(10, 120, 30):
            edges = np.flatnonzero(np.diff(STROKES[row] == label, prepend=0, append=0)).tolist()
            for left, right in zip(edges[::2], edges[1::2], strict=True):
                ring = [(left, row), (right, row), (right, row + 2), (left, row + 2), (left, row)]
                shape = {"type": "Polygon", "coordinates": [ring]}
                properties = {"cover": name, "note": "x"}
                features.append({"type": "Feature", "properties": properties, "geometry": shape})
    Path(path).write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@pytest.fixture(autouse=True)
def files(here):
    for name, values in {"a.png": IMAGE, "a-strokes.png": STROKES, "truth.png": TRUTH}.items():
        write(name, values)


def test_a_folder_learns_from_the_images_that_have_strokes(shell):
    for name in ("a", "a-2", "deep/c"):
        write(f"in/{name}.png", IMAGE)
    write("in/blank.tif", np.full((9, 9), np.nan, np.float32))
    Path("in/cut.png").write_bytes(Path("a.png").read_bytes()[:99])
    write("marks/a_strokes.png", STROKES * (STROKES == 3))
    write("marks/a-2.png", STROKES * (STROKES != 3))
    write("true/c.png", TRUTH)
    done = shell("segment in --strokes marks -o out --preview out --truth true", code=3)
    assert "blank.tif: all of its pixels are missing" in done.err and "cut.png" in done.err
    made = {str(path.relative_to("out")) for path in Path("out").rglob("*.*")}
    assert made == {f"{name}.{kind}" for name in ("a", "a-2", "deep/c") for kind in ("tif", "png")}
    assert (texgeo.read_labels("out/deep/c.tif") == TRUTH).mean() > 0.9
    assert int(done.rows[-1]["pixels"]) == TRUTH.size
    line = (
        "segment in/a.png in/a-2.png --strokes marks/a_strokes.png --strokes marks/a-2.png -o two"
    )
    assert "3 classes" in shell(line).err


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("a.png truth.png --strokes a-strokes.png -o out.tif", 1, "give a folder"),
        ("a.png truth.png --strokes regions.png -o out", 1, "name of no image"),
        ("a.png a.tif --strokes a-strokes.png -o out", 1, "name of 2 image"),
        ("a.png a.tif --strokes a-strokes.png --strokes a-strokes.png -o out", 1, "both give"),
        ("a.png truth.png --strokes a-strokes.png -o out --preview .", 1, "also an input"),
        ("a.png --strokes a-strokes.png -o out.tif --truth ones.png", 1, "none of the model's"),
        ("a.png --model m.texgeo -o out.tif --detail 1", 2, "--detail needs --strokes"),
    ],
)
def test_mistakes_with_several_files_write_nothing(shell, line, code, message):
    write("a.tif", IMAGE)
    write("ones.png", np.ones_like(IMAGE))
    assert message in shell(f"segment {line}", code=code).err
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("kind", ["tif", "npy"])
def test_a_stack_goes_slice_by_slice(shell, kind):
    stack = np.stack([IMAGE, IMAGE[::-1]] * 3)
    strokes = np.pad(STROKES[None], [(2, 3), (0, 0), (0, 0)])
    for name, values in {"stack": stack, "marks": strokes}.items():
        np.save(name, values) if kind == "npy" else tifffile.imwrite(f"{name}.tif", values)
    line = f"segment stack.{kind} --strokes marks.{kind} --truth marks.{kind} --preview p.png"
    done = shell(f"{line} -o out.{kind} --probabilities shares.npy")
    labels = tifffile.imread("out.tif") if kind == "tif" else np.load("out.npy")
    assert_array_equal(labels, texgeo.TextureSegmenter().fit(IMAGE, STROKES).predict(stack))
    assert np.load("shares.npy").shape == (6, 120, 170, 3) and float(done.rows[-1]["kappa"]) > 0.9


@pytest.mark.parametrize("output", ["out.png", "out.tif"])
def test_the_truth_is_scored_and_numbers_are_shown_in_colour(shell, output):
    truth = TRUTH * (np.arange(170) > 20)
    write("truth.png", truth)
    line = f"segment a.png --strokes a-strokes.png -o {output} --truth truth.png --detail 1"
    *rows, total = shell(line).rows
    pair = truth[truth > 0], texgeo.read_labels(output)[truth > 0]
    counts = [[int(row[f"as {label}"]) for label in (3, 7, 200)] for row in rows]
    assert_array_equal(counts, metrics.confusion_matrix(*pair))
    assert [float(r["iou"]) for r in rows] == pytest.approx(
        metrics.jaccard_score(*pair, average=None)
    )
    assert float(total["kappa"]) == pytest.approx(metrics.cohen_kappa_score(*pair))
    with Image.open(output) as picture:
        colours = [colour for _, colour in picture.convert("RGB").getcolors()]
    assert len(colours) == 3 and min(map(max, colours)) > 150


def test_a_model_remembers_its_band_and_its_fill(shell):
    filled = np.where(np.arange(170) < 9, -99, IMAGE.astype(np.int16))
    write_scene("scene.tif", 0 * filled, filled, filled[::-1])
    line = "segment scene.tif --strokes a-strokes.png --band 2 --nodata -99 -o first.npy"
    shell(f"{line} --save-model m.texgeo")
    shell("segment scene.tif --model m.texgeo -o second.npy")
    assert_array_equal(np.load("second.npy"), np.load("first.npy"))
    assert_array_equal(np.load("first.npy") == 0, filled == -99)
    assert (
        "with band 2" in shell("segment scene.tif --model m.texgeo --band 3 -o c.npy", code=1).err
    )


def test_class_zero_is_learned_from_a_file_with_nodata(shell):
    classes = np.searchsorted([3, 7, 200], TRUTH).astype(np.uint8)
    write_scene("scene.tif", np.where(np.arange(170) < 9, np.nan, IMAGE))
    write_scene("marks.tif", np.where(STROKES, classes, 255).astype(np.uint8), nodata=255)
    write_scene("true.tif", classes)
    rows = shell("segment scene.tif --strokes marks.tif -o out.tif --truth true.tif").rows
    assert [row["class"] for row in rows] == ["0", "1", "2", "(all)"]
    with rasterio.open("out.tif") as file:
        labels = file.read(1, masked=True)
    assert labels.mask[:, :9].all() and (labels == classes).mean() > 0.9


def test_polygons_name_their_classes_alike_in_all_files(shell):
    write("b.png", IMAGE)
    write_polygons("a.geojson", water=3, forest=7)
    write_polygons("b.geojson", water=3, city=200)
    line = "segment a.png b.png --strokes a.geojson --strokes b.geojson --field cover -o out"
    assert "1 = city, 2 = forest, 3 = water" in shell(f"{line} --save-model m.texgeo").err
    assert (texgeo.read_labels("out/a.tif") == 3 - np.searchsorted([3, 7], TRUTH)).mean() > 0.9
    rows = shell("segment a.png --model m.texgeo -o c.tif --truth a.geojson --field cover").rows
    assert min(float(row["iou"]) for row in rows if row["class"] in ("forest", "water")) > 0.85


@pytest.mark.parametrize(("mark", "nodata"), [(None, None), (255, None), (9, 9), (-1, None)])
def test_class_zero_is_scored_however_the_truth_marks_the_unknown(shell, mark, nodata):
    classes = (TRUTH != 3).astype(np.int16 if mark == -1 else np.uint8)
    write_scene("marks.tif", np.where(STROKES, classes, 255).astype(np.uint8), nodata=255)
    if mark:
        classes[:2] = mark
    write_scene("true.tif", classes, nodata=nodata)
    rows = shell("segment a.png --strokes marks.tif -o out.tif --truth true.tif --detail 1").rows
    counts = [(classes == 0).sum(), (classes == 1).sum()]
    assert [int(row["pixels"]) for row in rows] == [*counts, sum(counts)]


@pytest.mark.parametrize(("dtype", "mark"), [("i2", -1), ("u1", 255), ("f4", np.nan), ("u2", 9)])
def test_class_zero_is_learned_from_a_stack(shell, dtype, mark):
    marks = np.full((5, *IMAGE.shape), mark, dtype)
    marks[2] = np.where(STROKES, np.searchsorted([3, 7, 200], TRUTH), mark)
    tifffile.imwrite("stack.tif", np.stack([IMAGE] * 5))
    tifffile.imwrite("marks.tif", marks, extratags=[(42113, "s", 0, "9", True)] * (mark == 9))
    rows = shell("segment stack.tif --strokes marks.tif --truth marks.tif -o o.tif").rows
    assert [row["class"] for row in rows] == ["0", "1", "2", "(all)"]
    assert int(rows[-1]["pixels"]) == np.count_nonzero(STROKES) and float(rows[-1]["kappa"]) > 0.9


def test_a_stack_with_one_image_of_strokes_is_told_what_it_needs(shell):
    tifffile.imwrite("stack.tif", np.stack([IMAGE] * 6))
    with pytest.raises(ValueError, match="give a stack of strokes"):
        texgeo.train_segmenter("stack.tif", "a-strokes.png")
