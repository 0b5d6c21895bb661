from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import texgeo
from texgeo.io import read_ahead
from texgeo.io.samples import Tiling


@pytest.fixture(scope="module")
def model(example):
    return texgeo.train(example / "photos", "ggd", tile=32)


@pytest.fixture
def mosaic(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return texgeo.read_image(example / "mosaic.png")


def predict(model, pixels, **options):
    texgeo.write_image("scene.tif", pixels)
    return list(texgeo.predict_files(model, "scene.tif", **options))


def corners(rows):
    return [(row["row"], row["column"]) for row in rows]


@pytest.mark.parametrize(
    ("shape", "overlap", "tops", "lefts"),
    [
        ((64, 70), 0, [0, 32], [0, 32, 38]),
        ((50, 64), 16, [0, 16, 18], [0, 16, 32]),
        ((20, 40), 0, [0], [0, 8]),
    ],
)
def test_tiles_cover_the_edges(model, mosaic, shape, overlap, tops, lefts):
    pixels = mosaic[: shape[0], : shape[1]]
    rows = predict(model, pixels, overlap=overlap, all_probabilities=True)
    assert corners(rows) == [(top, left) for top in tops for left in lefts]
    tiles = [pixels[top : top + 32, left : left + 32] for top, left in corners(rows)]
    shares = [[row[f"probability_{name}"] for name in model.classes_] for row in rows]
    assert_allclose(shares, model[-1].calibrated_proba(model[0].transform(tiles)))
    assert [row["label"] for row in rows] == model.predict(tiles).tolist()


def test_blank_tiles_are_skipped(model, mosaic, rng):
    pixels = np.ma.masked_array(mosaic[:32, :160].copy())
    pixels[:, 32:64] = 240
    pixels[:, 64:96] = rng.integers(238, 243, (32, 32))
    pixels[1:, 96:128] = np.ma.masked
    assert corners(predict(model, pixels)) == [(0, 0), (0, 64), (0, 128)]
    assert corners(predict(model, pixels, blank=3)) == [(0, 0), (0, 128)]
    with pytest.raises(ValueError, match=r"scene\.tif: every tile is blank"):
        predict(model, pixels[:, 32:64])


@pytest.mark.parametrize("value", [np.uint8([241, 203, 229]), np.float32([0.1]), [1e9 + 0.3] * 5])
def test_rounding_makes_no_texture_of_one_value(value):
    tile = np.tile(value, (37, 37, 1))
    assert Tiling(37, blank=0).textured([tile, tile + np.eye(37, dtype=np.uint8)[..., None]]) == [
        False,
        True,
    ]


@pytest.mark.parametrize("layout", [{"tile": (128, 128)}, {"rowsperstrip": 16}])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_streamed_scene_gives_the_rows_of_a_whole_one(
    model, mosaic, monkeypatch, layout, threads
):
    pixels = np.tile(mosaic, (1, 3))[:300, :1100]
    pixels[:90, :200] = 0
    tifffile.imwrite("scene.tif", pixels, compression="zlib", bigtiff=True, **layout)
    whole = list(texgeo.predict_files(model, "scene.tif", overlap=5, nodata=0))
    monkeypatch.setattr(read_ahead, "_SCENE_BYTES", 0)
    monkeypatch.setattr(read_ahead, "TASK_BYTES", 0)
    monkeypatch.setattr("texgeo.io.scenes._WINDOW_SIDE", 128)
    monkeypatch.setattr(read_ahead, "check_any_valid", None)
    texgeo.set_num_threads(threads)
    try:
        assert list(texgeo.predict_files(model, "scene.tif", overlap=5, nodata=0)) == whole
    finally:
        texgeo.set_num_threads(None)


def test_training_streams_scenes_too(mosaic, monkeypatch):
    for name, half in {"grass": mosaic[:100, :250], "gravel": mosaic[:100, 260:]}.items():
        tifffile.imwrite(f"{name}.tif", half, tile=(32, 32), bigtiff=True)
    whole = texgeo.train(".", "ggd", tile=24)
    monkeypatch.setattr(read_ahead, "_SCENE_BYTES", 0)
    monkeypatch.setattr(read_ahead, "TASK_BYTES", 0)
    monkeypatch.setattr("texgeo.io.scenes._WINDOW_SIDE", 64)
    monkeypatch.setattr(read_ahead, "check_any_valid", None)
    assert_array_equal(texgeo.train(".", "ggd", tile=24)[-1].centroids_, whole[-1].centroids_)


def test_the_rasters_keep_the_position_and_agree_with_the_table(model, mosaic):
    pixels = mosaic[:500, :300].copy()
    pixels[:32, :32] = 7
    grid = rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)
    with rasterio.open("scene.tif", "w", "GTiff", 300, 500, 1, "EPSG:32633", grid, "uint8") as file:
        file.write(pixels, 1)
    outputs = {"probabilities": "shares.tif", "preview": "heat.png", "table": "rows.csv"}
    texgeo.predict_raster(model, "scene.tif", "classes.tif", **outputs)
    rows = list(texgeo.predict_files(model, "scene.tif"))
    with rasterio.open("classes.tif") as file, rasterio.open("shares.tif") as shares:
        assert file.transform == rasterio.Affine(320, 0, 500_000, 0, -320, 4_000_000)
        assert (file.shape, file.crs.to_epsg(), file.tags()["class_2"]) == (
            (16, 10),
            32633,
            "grass",
        )
        assert len({file.colormap(1)[number] for number in (1, 2, 3)}) == 3
        assert shares.descriptions == tuple(model.classes_)
        numbers, best = file.read(1).ravel(), shares.read().max(axis=0).ravel()
    assert numbers[0] == 0 and np.isnan(best[0])
    assert_array_equal(model.classes_[numbers[1:] - 1], [row["label"] for row in rows])
    assert_allclose(best[1:], [row["probability"] for row in rows], 1e-6)
    assert len(Path("rows.csv").read_text().splitlines()) == 160
    with Image.open("heat.png") as picture:
        assert min(picture.size) > 500


def test_overlapping_tiles_are_averaged_by_area(model, mosaic):
    rows = predict(model, mosaic[150:182, 100:180], overlap=8, all_probabilities=True)
    tiles = np.array([[row[f"probability_{name}"] for name in model.classes_] for row in rows])
    texgeo.predict_raster(model, "scene.tif", probabilities="shares.npy", overlap=8)
    expected = [tiles[0], (tiles[0] + 3 * tiles[1]) / 4, (tiles[1] + 3 * tiles[2]) / 4, tiles[2]]
    assert_allclose(np.load("shares.npy"), [expected] * 2, atol=1e-6)


def test_a_failure_leaves_no_raster(model, mosaic):
    texgeo.write_image("scene.png", mosaic[:64, :64] * np.uint8(0))
    with pytest.raises(ValueError, match="blank"):
        texgeo.predict_raster(model, "scene.png", "classes.tif", preview="heat.png")
    assert [path.name for path in Path().iterdir()] == ["scene.png"]


def test_a_model_of_format_1_reads_stored_values(mosaic, example):
    model = texgeo.train(example / "photos", "tangent-kernel")
    grid = rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)
    with rasterio.open("scene.tif", "w", "GTiff", 99, 99, 1, "EPSG:32633", grid, "uint8") as file:
        file.write(mosaic[:99, :99], 1)
        file.scales = [1e-3]
    with pytest.raises(ValueError, match="its values run from"):
        list(texgeo.predict_files(model, "scene.tif"))
    model[0].by_count_ = True
    assert next(texgeo.predict_files(model, "scene.tif"))["label"] == "grass"
