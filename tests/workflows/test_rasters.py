import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.testing import assert_allclose

import texgeo
from oracles.geotiffs import NODATA, read_on_grid, write_geotiff
from texgeo.workflows import maps


@pytest.fixture(autouse=True)
def small_windows(monkeypatch, tmp_path):
    monkeypatch.setattr(maps, "_TILE_SIDE", 75)
    monkeypatch.chdir(tmp_path)


def whole_map(pixels, function=texgeo.haralick_map, **options):
    values = structured_to_unstructured(function(pixels, **options))
    values[np.ma.getmaskarray(np.ma.atleast_3d(pixels))[..., 0]] = np.nan
    return values


def test_a_map_by_windows_is_the_whole_map_on_the_same_grid(scene):
    options = {"window": 9, "levels": 16, "features": ["entropy", "contrast"]}
    texgeo.map_raster("scene.tif", "map.tif", band=2, preview="map.png", **options)
    values, names, nodata = read_on_grid("map.tif")
    assert names == ("entropy", "contrast") and np.isnan(nodata)
    assert_allclose(values, whole_map(scene, **options), rtol=1e-6)
    assert len(np.unique(texgeo.read_image("map.png"))) > 100


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("output", ["map.npy", "map.tif"])
def test_plain_tiffs(rng, channels, output):
    pixels = rng.integers(0, 60000, (160, 170, *channels), np.uint16)
    tifffile.imwrite("plain.tif", pixels)
    texgeo.map_raster("plain.tif", output)
    expected = whole_map(pixels, offsets=[(0, 1), (1, 1), (1, 0), (1, -1)])
    assert_allclose(texgeo.read_image(output), expected, rtol=1e-6, atol=1e-7)


def test_regions_of_a_band(scene):
    rows = texgeo.describe_regions("scene.tif", "strokes.tif", band=2, preview="regions.png")
    records = texgeo.haralick_regions(scene, texgeo.read_labels("strokes.tif"))
    assert [row["label"] for row in rows] == [1, 2, 3]
    assert [row["contrast"] for row in rows] == records["contrast"].tolist()
    assert Path("regions.png").exists()


def test_labels_must_lie_on_the_grid_of_the_image(scene):
    labels = np.ones(scene.shape, np.uint8)
    write_geotiff("moved.tif", labels, transform=rasterio.Affine(10, 0, 5e5 + 30, 0, -10, 4e6))
    write_geotiff("small.tif", labels[1:])
    for name, message in {"moved.tif": "not on the grid", "small.tif": "full size"}.items():
        with pytest.raises(ValueError, match=message):
            texgeo.describe_regions("scene.tif", name, band=2)


@pytest.mark.parametrize(("band", "message"), [(2, "damaged")])
def test_unusable_rasters_are_named_and_leave_no_output(scene, band, message):
    Path("cut.tif").write_bytes(Path("scene.tif").read_bytes()[:600_000])
    with pytest.raises(ValueError, match=f"cut.tif: .*{message}"):
        texgeo.map_raster("cut.tif", "map.tif", band=band, value_range=(0, 400))
    assert {path.name for path in Path().iterdir()} == {"cut.tif", "scene.tif", "strokes.tif"}


def test_complex_values_are_refused():
    write_geotiff("radar.tif", np.ones((9, 9), np.complex64))
    with pytest.raises(ValueError, match=r"radar\.tif: its values are complex"):
        texgeo.map_raster("radar.tif", "map.tif")


def test_a_huge_header_is_refused():
    tifffile.imwrite("huge.tif", np.zeros((8, 8), np.uint8), metadata=None)
    with tifffile.TiffFile("huge.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages.first.tags[tag].overwrite(10**6)
    with pytest.raises(ValueError, match="limit"):
        texgeo.map_raster("huge.tif", "map.tif")


@pytest.mark.parametrize("layout", [{"tiled": True}, {"compress": "deflate", "blockysize": 2}])
def test_each_band_and_window_is_mapped_as_if_alone(rng, layout):
    red, infrared = rng.gamma(4, [[[1]], [[50]]], (2, 170, 700)).astype(np.float32)
    red[160, 3], infrared[:9] = 1e6, NODATA
    write_geotiff("two.tif", red, infrared, nodata=NODATA, **layout)
    with rasterio.open("two.tif", "r+") as file:
        file.set_band_description(2, "nir")
    texgeo.map_raster("two.tif", "map.tif", band=["nir", 1], window=[3, 9], features="entropy")
    values, names, _ = read_on_grid("map.tif")
    assert names == ("nir_entropy_w3", "nir_entropy_w9", "b1_entropy_w3", "b1_entropy_w9")
    bands = (np.ma.masked_equal(infrared, NODATA), red)
    alone = [whole_map(band, window=side, features="entropy") for band in bands for side in (3, 9)]
    assert_allclose(values, np.dstack(alone), rtol=1e-6)
    with rasterio.open("map.tif") as file:
        tags = {key: json.loads(file.tags()[key]) for key in ("windows", "levels", "ranges")}
    ranges = [[band.min(), band[band < 1e6].max()] for band in bands]
    assert tags == {"windows": [3, 9], "levels": 32, "ranges": ranges}


def test_bands_that_are_not_colours_are_averaged(rng):
    bands = rng.integers(0, 4000, (3, 40, 50), np.uint16)
    write_geotiff("three.tif", *bands)
    texgeo.map_raster("three.tif", "map.npy", value_range=(0.1, 4000))
    expected = whole_map(bands.mean(axis=0), value_range=(0.1, 4000))
    assert_allclose(np.load("map.npy"), expected, rtol=1e-6, atol=1e-7)


def test_a_volume_map_keeps_its_geometry(rng, monkeypatch):
    nibabel = pytest.importorskip("nibabel")
    monkeypatch.setattr(maps, "_CUBE_SIDE", 4)
    voxels, affine = rng.random((19, 11, 3)), np.diag([-0.5, 0.5, 3, 1]) + np.eye(4, k=3)
    voxels[4, 4, 1] = np.nan
    nibabel.save(nibabel.Nifti1Image(voxels, affine), "ct.nii.gz")
    texgeo.map_raster("ct.nii.gz", "map.nii.gz", window=3, preview="map.png")
    found, expected = nibabel.load("map.nii.gz"), texgeo.haralick_map(voxels.T, window=3)
    expected[1, 4, 4] = np.nan
    assert_allclose(found.affine, affine)
    assert_allclose(found.get_fdata()[..., 0], expected["contrast"].T, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"features": ["rlm_sre", "szm_sze", "stat_mean"], "directions": "each"},
        {"features": ["ngt", "ngl_lde"], "bin_width": 9.5, "distance": 2},
        {"features": "cm_contrast", "equal_probability": True, "directions": "merge"},
        {"features": "szm_sze", "levels": [50, 100, 150]},
    ],
)
def test_the_standard_families_by_windows(scene, options):
    texgeo.map_raster("scene.tif", "map.tif", band=2, window=5, **options)
    values, names, _ = read_on_grid("map.tif")
    assert_allclose(values, whole_map(scene, texgeo.grey_level_map, window=5, **options), rtol=1e-6)
    if options.get("directions") == "each":
        assert names[:4] == ("rlm_sre_0", "rlm_sre_135", "rlm_sre_90", "rlm_sre_45")
