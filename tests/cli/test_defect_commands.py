"""`train`, `predict` and `evaluate` with the method defects."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

import texgeo
from texgeo.estimators.defects import detector as detector_module


@pytest.fixture(scope="module")
def trained(example):
    return texgeo.train_detector(example / "defects/train/good")


@pytest.fixture
def model(trained, here):
    texgeo.save(trained, "d.texgeo")
    return trained


def test_train_takes_only_the_good_images_of_a_data_set(shell, model):
    assert "11 good images" in shell("train defects -m defects -o new.texgeo").err
    assert Path("new.texgeo").read_bytes() == Path("d.texgeo").read_bytes()
    shell("train defects/train/good -m defects --false-alarms 0.001 -o new.texgeo")
    assert texgeo.load("new.texgeo").threshold(128**2) > model.threshold(128**2)


def test_predict_writes_verdicts_boxes_masks_and_overlays(shell, model):
    rows = shell("predict d.texgeo defects/test --masks out --overlays out").rows
    good, hole = (
        next(row for row in rows if row["path"] == f"defects/test/{kind}/00.png")
        for kind in ("good", "hole")
    )
    assert (good["verdict"], good["defects"], good["top"]) == ("good", "0", "")
    assert (hole["verdict"], hole["defects"]) == ("defective", "1")
    image = texgeo.read_image(hole["path"])
    assert float(hole["score"]) == -model.score_samples([image])[0]
    mask = texgeo.read_image("out/hole/00_mask.png") == 255
    box = tuple(
        slice(int(hole[a]), int(hole[b])) for a, b in [("top", "bottom"), ("left", "right")]
    )
    assert mask.sum() == mask[box].sum() == int(hole["pixels"]) < 1000
    assert mask[texgeo.read_image("defects/ground_truth/hole/00_mask.png") > 0].all()
    assert not texgeo.read_image("out/good/00_mask.png").any()
    overlay = texgeo.read_image("out/hole/00_overlay.png").astype(int)
    assert overlay[40, 85, 0] > overlay[40, 85, 2] + 100
    assert overlay[110, 10].tolist() == [image[110, 10]] * 3


def test_outputs_never_collide_or_replace_an_input(shell, model):
    Path("in").mkdir()
    for name in ("a.png", "a.tif", "b.png"):
        texgeo.write_image(f"in/{name}", texgeo.read_image("defects/test/hole/00.png"))
    shell("predict d.texgeo in --masks in")
    made = sorted(path.name for path in Path("in").glob("*_mask.png"))
    assert made == ["a.png_mask.png", "a.tif_mask.png", "b_mask.png"]
    assert "also an input" in shell("predict d.texgeo in --masks in", code=1).err
    assert "not a folder" in shell("predict d.texgeo in --overlays mosaic.png", code=1).err


def test_bad_files_are_named_and_the_others_finish(shell, model):
    Path("defects/test/good/empty.png").touch()
    np.save("defects/test/good/gone.npy", np.full((40, 40), np.nan))
    outcome = shell("predict d.texgeo defects/test/good --masks out", code=3)
    assert "empty.png" in outcome.err
    assert "gone.npy: the image has no valid pixel" in outcome.err
    assert len({row["path"] for row in outcome.rows}) == len([*Path("out").iterdir()]) == 5
    Path("defects/test/good/empty.png").unlink()
    refused = shell("train defects/test/good -m defects -o x.texgeo", code=1)
    assert "gone.npy: the image has no valid pixel" in refused.err


def test_a_detector_keeps_its_band_and_fill(shell, here, rng):
    def write(path, image):
        np.save(path, np.dstack([rng.integers(1, 255, image.shape), image]))

    Path("bands").mkdir()
    for path in Path("defects/train/good").iterdir():
        write(f"bands/{path.stem}", texgeo.read_image(path))
    shell("train bands -m defects --band 2 --nodata 0 -o d.texgeo")
    image = texgeo.read_image("defects/test/good/00.png")
    image[50:70, 50:70] = 0
    write("filled", image)
    assert shell("predict d.texgeo filled.npy").rows[0]["verdict"] == "good"
    assert "band 2" in shell("predict d.texgeo filled.npy --band 1", code=1).err


def test_a_strip_streams(here, rng, monkeypatch):
    strip = rng.integers(100, 140, (40_000, 96), np.uint8)
    detector = texgeo.DefectDetector().fit([strip[:4000]])
    strip[2040:2056, 30:34] = strip[39_000, 70] = 10
    tifffile.imwrite("strip.tif", strip, rowsperstrip=64)
    expected = detector.inspect(strip).defects
    monkeypatch.setattr(detector_module, "_TILE_SIDE", 1024)
    monkeypatch.setattr("texgeo.workflows.defects.predict._PNG_PIXELS", 1000)
    monkeypatch.setattr("texgeo.workflows.defects.overlay._MOST_PIXELS", 500_000)
    rows = list(texgeo.inspect_files(detector, "strip.tif", masks="out", overlays="out"))
    assert [(row["top"], row["pixels"]) for row in rows] == [(a.top, a.pixels) for a in expected]
    assert len(rows) == 2
    mask = tifffile.imread("out/strip_mask.tif")
    assert np.count_nonzero(mask) == sum(row["pixels"] for row in rows)
    red, _, blue = texgeo.read_image("out/strip_overlay.png")[39_000 // 3, 70 // 3].astype(int)
    assert red > blue + 50
    tracemalloc.start()
    list(texgeo.inspect_files(detector, "strip.tif"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * strip.size  # the whole map would take 4 bytes a pixel


def test_evaluate_scores_images_and_pixels(shell, model):
    shutil.move("defects/test/stain", "defects/test/<b>x")
    shutil.move("defects/ground_truth/stain", "defects/ground_truth/<b>x")
    rows = json.loads(shell("evaluate defects -m defects --format json --report r.html").out)
    assert [row["defect"] for row in rows] == ["all", "<b>x", "hole", "scratch"]

    paths = texgeo.find_images(["defects/test/good", "defects/test/scratch"])
    images = [texgeo.read_image(path) for path in paths]
    truths = [
        texgeo.read_image(path) > 0 for path in texgeo.find_images("defects/ground_truth/scratch")
    ]
    maps = np.ravel([model.anomaly_map(image) for image in images])
    pixels = roc_auc_score(np.ravel([np.zeros_like(truths), truths]), maps)
    assert rows[3]["pixel_auroc"] == pytest.approx(pixels, abs=1e-4)
    assert (rows[3]["images"], rows[3]["image_auroc"], rows[3]["found"]) == (5, 1, 1)
    assert_array_equal(rows[3]["false_alarm_rate"], np.mean(model.predict(images[:5]) == -1))

    page = Path("r.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert page.count("data:image/png") >= 2 + 2 * 4


def test_evaluate_says_what_a_data_set_lacks(shell):
    assert "MVTec" in shell("evaluate photos -m defects", code=1).err
    Path("defects/ground_truth/hole/03_mask.png").unlink()
    assert "03.png has no mask" in shell("evaluate defects -m defects", code=1).err
    shutil.rmtree("defects/ground_truth")
    row = shell("evaluate defects -m defects --report r.html").rows[0]
    assert (row["image_auroc"], row["pixel_auroc"]) == ("1.0", "")


@pytest.mark.parametrize(
    "line",
    [
        "train defects -m defects --tile 32 -o x.texgeo",
        "train defects -m defects --set levels=2 -o x.texgeo",
        "train photos --false-alarms 0.1 -o x.texgeo",
        "predict d.texgeo new --tile 32",
        "evaluate defects -m defects --train-sizes 2",
    ],
)
def test_options_without_effect_are_refused(shell, model, line):
    assert "defects" in shell(line, code=2).err
