"""A DataArray is read by its names, and gives named variables with its coordinates."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import texgeo
from texgeo import haralick_map, haralick_regions

VALUES = np.random.default_rng(0).integers(1, 60, (3, 20, 24)) * np.arange(1, 4)[:, None, None]
SCENE = xr.DataArray(
    VALUES,
    {"band": ["red", "green", "blue"], "y": -np.arange(20.0), "x": np.arange(24.0), "crs": 0},
    ("band", "y", "x"),
)
LABELS = np.arange(24) // 8 * np.ones((20, 1), int) * 5


@pytest.mark.parametrize("order", [("band", "y", "x"), ("y", "x", "band")])
@pytest.mark.parametrize("chunked", [False, True])
def test_each_band_is_mapped(order, chunked):
    scene = SCENE.transpose(*order)
    found = haralick_map(scene.chunk(9) if chunked else scene, mask=SCENE[0].T > 5)
    assert bool(found.chunks) == chunked
    assert found["entropy"].dims == order
    assert all(found[name].identical(scene[name]) for name in scene.coords)
    for band, values in zip(SCENE.band, VALUES, strict=True):
        right = haralick_map(values, mask=VALUES[0] > 5)
        assert_array_equal(found["entropy"].sel(band=band), right["entropy"])


def test_times_are_images_and_depths_are_slices():
    plain = SCENE.drop_vars("band")
    for name in ("time", "polarisation"):
        series = haralick_map(plain.rename(band=name))["contrast"]
        assert_array_equal(series[2], haralick_map(VALUES[2])["contrast"])
    volume = haralick_map(plain.rename(band="z").transpose("y", "x", "z"), window=3)["contrast"]
    assert_array_equal(volume.transpose("z", ...), haralick_map(VALUES, window=3)["contrast"])
    with pytest.raises(ValueError, match="spatial"):
        haralick_map(SCENE, offsets=[(1, 0, 0)])
    with pytest.raises(ValueError, match="'time'"):
        texgeo.swt2([plain.rename(band="time")])


def test_declared_colours_are_one_image():
    found = haralick_map(texgeo.declare_bands(SCENE, "rgb"))["contrast"]
    right = haralick_map(texgeo.declare_bands(np.moveaxis(VALUES, 0, -1), "rgb"))["contrast"]
    assert found.dims == ("y", "x")
    assert_array_equal(found, right)


@pytest.mark.parametrize("chunks", [None, 9])
def test_a_fill_value_is_left_out(chunks):
    image = SCENE[0].where(SCENE.x > 4, -1).assign_attrs(_FillValue=-1)
    found = haralick_map(image.chunk(chunks) if chunks else image)["contrast"]
    assert_array_equal(found, haralick_map(np.ma.masked_equal(image.values, -1))["contrast"])


@pytest.mark.parametrize("chunked", [False, True])
def test_regions_of_each_band(chunked):
    labels = xr.DataArray(LABELS.T, dims=("x", "y"))
    found = haralick_regions(SCENE.chunk(9) if chunked else SCENE, labels)
    assert bool(found.chunks) == chunked
    assert found["asm"].dims == ("band", "label")
    assert found.label.values.tolist() == [5, 10]
    assert_array_equal(found["asm"].sel(band="blue"), haralick_regions(VALUES[2], LABELS)["asm"])


def test_the_standard_families_of_each_band_stay_lazy():
    scene, options = SCENE.chunk(9), {"features": ["rlm_sre", "szm_sze"]}
    found = texgeo.grey_level_map(scene, window=3, **options)
    regions = texgeo.grey_level_features(scene, LABELS, **options)
    assert found.chunks and regions.chunks
    for name in options["features"]:
        assert_array_equal(found[name][1], texgeo.grey_level_map(VALUES[1], window=3)[name])
        assert_array_equal(regions[name][1], texgeo.grey_level_features(VALUES[1], LABELS)[name])


@pytest.mark.parametrize("attrs", [{"missing_value": -1}, {"_FillValue": -2, "nodata": -1}])
def test_every_declared_fill_is_left_out(attrs):
    image = SCENE[0].astype(float).where(SCENE.x > 4)
    filled = image.fillna(-1).assign_attrs(attrs)
    assert texgeo.haralick_map(filled).equals(texgeo.haralick_map(image))
