from pathlib import Path

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

import texgeo
from oracles.geotiffs import NODATA, read_on_grid, write_geotiff
from oracles.mosaics import IMAGE, STROKES
from texgeo.estimators.segmenter import labeller
from texgeo.workflows.segment_inputs import pair_files


@pytest.fixture(autouse=True)
def small_windows(monkeypatch, tmp_path):
    monkeypatch.setattr(labeller, "_SIDE", 256)
    monkeypatch.chdir(tmp_path)


def test_segmenting_by_windows_gives_the_whole_result(scene):
    segmenter = texgeo.train_segmenter("scene.tif", "strokes.tif", band=2)
    outputs = {"probabilities": "shares.tif", "preview": "labels.png"}
    texgeo.segment_raster(segmenter, "scene.tif", "labels.tif", band=2, **outputs)
    whole = texgeo.TextureSegmenter().fit(scene, texgeo.read_labels("strokes.tif"))
    labels, _, nodata = read_on_grid("labels.tif")
    assert nodata == 0
    assert_array_equal(labels[..., 0] == 0, scene.mask)
    assert_array_equal(labels[..., 0], whole.predict(scene))
    shares, names, _ = read_on_grid("shares.tif")
    assert names == ("class 1", "class 2", "class 3")
    assert_allclose(shares[~scene.mask], whole.predict_proba(scene)[~scene.mask], atol=1e-4)
    assert np.isnan(shares[scene.mask]).all()


@pytest.mark.parametrize(
    ("count", "dtype", "profile"),
    [(count, "i2", {"nodata": NODATA}) for count in (2, 3, 4, 6)]
    + [(4, "u1", {"photometric": "RGB", "nodata": 0})],
)
def test_segmenting_uses_every_band(example, rng, count, dtype, profile):
    mosaic, truth = (texgeo.read_image(example / f"{name}.png") for name in ("mosaic", "regions"))
    bands = np.array([*rng.integers(126, 130, (count - 1, 512, 512)), mosaic | 1], dtype)
    bands[:, :20] = profile["nodata"]
    write_geotiff("bands.tif", *bands, **profile)
    segmenter = texgeo.train_segmenter("bands.tif", example / "strokes.png")
    texgeo.segment_raster(segmenter, "bands.tif", "labels.npy")
    labels = np.load("labels.npy")
    assert not labels[:20].any() and labels[20:].all()
    assert np.mean(labels[20:] == truth[20:]) > 0.8


@pytest.mark.parametrize("names", [(-1, 2**41, 3), (-1, 200, 3), (70_000, 1, 2)])
def test_wide_labels_stay_integers(example, names):
    np.save("strokes.npy", np.array([0, *names])[texgeo.read_labels(example / "strokes.png")])
    segmenter = texgeo.train_segmenter(example / "mosaic.png", "strokes.npy")
    with pytest.raises(ValueError, match="cannot hold"):
        texgeo.segment_raster(segmenter, example / "mosaic.png", "a.png", probabilities="p.npy")
    assert not Path("p.npy").exists()
    texgeo.segment_raster(segmenter, example / "mosaic.png", "a.npy")
    labels = np.load("a.npy")
    assert labels.dtype.kind in "iu" and np.unique(labels).tolist() == sorted(names)


def test_all_windows_are_read_at_one_scale(example):
    segmenter = texgeo.train_segmenter(example / "mosaic.png", example / "strokes.png")
    mosaic = texgeo.read_image(example / "mosaic.png")
    deep = np.hstack([mosaic.astype(np.uint16) * 257, np.tile(mosaic, 2)[:, :700]])[:300]
    write_geotiff("deep.tif", deep)
    texgeo.segment_raster(segmenter, "deep.tif", "labels.npy")
    assert_array_equal(np.load("labels.npy"), segmenter.predict(deep))


def test_an_unsuitable_raster_is_refused_before_any_output(scene):
    segmenter = texgeo.train_segmenter("scene.tif", "strokes.tif")
    with pytest.raises(ValueError, match=r"^scene\.tif: the image has 1 band"):
        texgeo.segment_raster(segmenter, "scene.tif", "labels.tif", band=2)
    assert {path.name for path in Path().iterdir()} == {"scene.tif", "strokes.tif"}


def test_unfitted_models_are_refused(scene):
    with pytest.raises(ValueError, match="not fitted"):
        texgeo.segment_raster(texgeo.TextureSegmenter(), "scene.tif", "labels.tif")


@pytest.mark.parametrize("count", [2, 4])
def test_format_1_reads_stored_values_and_repeats_the_last_of_2_or_4_bands(count):
    bands = [np.roll(IMAGE, 9 * band).astype("u2") for band in range(count)]
    repeated = np.dstack([*bands, bands[-1]])
    segmenter = texgeo.TextureSegmenter().fit(repeated, STROKES)
    segmenter.scale_["by_count"] = True  # as the upgrade marks it
    write_geotiff("bands.tif", *bands)
    with rasterio.open("bands.tif", "r+") as file:
        file.scales, file.offsets = [1e-4] * count, [-0.1] * count
    texgeo.segment_raster(segmenter, "bands.tif", "labels.npy", probabilities="shares.npy")
    assert_array_equal(np.load("shares.npy"), segmenter.predict_proba(repeated))


def test_strokes_belong_to_an_image_whose_ending_is_double():
    images = [Path("a.ome.tif"), Path("b.nii.gz")]
    assert pair_files(images, "a-strokes.png") == {images[0]: Path("a-strokes.png")}
    assert pair_files(images, "b_mask.nii.gz") == {images[1]: Path("b_mask.nii.gz")}
