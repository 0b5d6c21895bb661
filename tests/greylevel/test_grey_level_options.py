"""Levels, undefined features, limits and the kinds of input of IBSI's features."""

import pickle

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.recfunctions import structured_to_unstructured
from scipy.stats import rankdata

import texgeo
from oracles import grey_levels as oracle
from texgeo import grey_level_features, grey_level_map


def levels_of(values, **options):
    """The level of each value, from 1."""
    return grey_level_map([values], window=1, features="ih_mean", **options)["ih_mean"][0].tolist()


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ([0, 1, 2, 3, 4], {"levels": 2}, [1, 1, 2, 2, 2]),
        ([-9, 0, 0.5, 9], {"levels": 4, "value_range": (0, 1)}, [1, 1, 3, 4]),
        ([3, 27, 28, 53], {"bin_width": 25}, [1, 1, 2, 3]),
        ([-30, 3, 27, 50], {"bin_width": 25, "origin": -25}, [1, 2, 3, 4]),
        ([0, 0.3, 0.7], {"bin_width": 0.1}, [1, 4, 8]),
        ([0, 5, 99], {"bin_width": 2, "value_range": (0, 6)}, [1, 3, 4]),
        ([5, 10, 11, 99], {"levels": [10, 20, 50]}, [1, 1, 2, 4]),
        ([1, 1, 1, 2, 7, 1e9], {"levels": 3, "equal_probability": True}, [1, 1, 1, 2, 3, 3]),
        ([0, 3], {"levels": 4, "value_range": None}, [1, 4]),
    ],
)
def test_levels(values, options, expected):
    assert levels_of(values, **options) == expected


@pytest.mark.kernel
@given(st.integers(-3, 255), st.integers(1, 300) | st.integers(1, 70_000), st.integers(1, 300))
def test_whole_numbers_get_their_exact_levels(low, span, levels):
    for dtype in np.uint8, np.uint16:
        values = np.arange(np.iinfo(dtype).max + 1)
        expected = np.clip((values - low) * levels // span, 0, levels - 1)
        options = {"levels": levels, "value_range": (low, low + span)}
        matrix = texgeo.cooccurrence(values.astype(dtype)[None], [(0, 0)], **options)[0]
        assert (matrix.diagonal() == np.bincount(expected, minlength=levels)).all()


@pytest.mark.parametrize("size", [1, 7, 1000, 150_000])
def test_equal_probability_follows_the_ranks(rng, size):
    values = rng.standard_cauchy(size).round(2)
    expected = (rankdata(values, "min") - 1).astype(int) * 16 // size + 1
    assert levels_of(values, levels=16, equal_probability=True) == expected.tolist()


def test_each_region_has_its_own_range_by_default(rng):
    patch = rng.integers(100, size=(8, 8))
    image, labels = np.hstack([patch, 500 + 3 * patch]), np.repeat([[4] * 8 + [9] * 8], 8, axis=0)
    for options in {}, {"equal_probability": True}:
        records = grey_level_features(image, labels, features=["cm", "szm"], **options)
        assert records[0].tolist()[1:] == records[1].tolist()[1:]
    shared = grey_level_features(image, labels, value_range="image")
    assert shared["ih_max"][0] < shared["ih_min"][1]
    widths = grey_level_features(image, labels, bin_width=5)
    for record, values, count in zip(widths, (patch, 3 * patch), widths["ih_max"], strict=True):
        levels = (values - values.min()) // 5 + 1
        expected = oracle.features(values, levels, levels > 0, int(count))
        oracle.assert_record(record[["cm_inv_diff_norm", "ih_min_grad", "rlm_hgre"]], expected)


def test_tiny_flat_and_empty_regions_do_not_stop_the_others(rng):
    image = rng.random((6, 12))
    labels = np.zeros((6, 12), int)
    labels[0, 0], labels[2:4, :3], labels[5, :3], labels[:, 6:] = 1, 2, 3, 4
    image[labels == 2], image[labels == 3] = 0.1, np.nan
    pixel, flat, empty, usual = grey_level_features(image, labels)
    assert np.isnan(pixel[["cm_contrast", "ngt_busyness"]].tolist()).all()
    assert pixel[["stat_mean", "rlm_sre", "szm_lze"]].tolist() == (image[0, 0], 1, 1)
    assert flat[["stat_var", "stat_kurt", "cm_corr", "ngt_coarseness"]].tolist() == (0, 0, 1, 1e6)
    assert np.isnan(empty.tolist()[1:]).all() and np.isfinite(usual.tolist()).all()
    assert usual == grey_level_features(image, labels * (labels == 4))[0]
    assert grey_level_features(image, 0 * labels).shape == (0,)


def test_a_large_offset_changes_no_spread(rng):
    image = rng.integers(64, size=(30, 30)) / 64
    near, far = (grey_level_features(image + offset)[0] for offset in (0, 1e9))
    for name in "stat_var", "stat_skew", "stat_mad", "cm_contrast":
        assert far[name] == pytest.approx(near[name], rel=1e-5, abs=1e-5)


def test_any_layout_or_type_is_a_plain_copy(rng):
    volume, labels = rng.integers(200, size=(5, 9, 3)), rng.integers(3, size=(5, 9, 3))
    expected = grey_level_features(volume, labels).tolist()
    for same in (
        np.asfortranarray(volume),
        volume.astype(">u2"),
        volume.astype("f2"),
        volume.tolist(),
    ):
        assert grey_level_features(same, np.asfortranarray(labels, float)).tolist() == expected
    mask = volume > 20
    masked = grey_level_features(volume, labels, mask=mask)
    assert (
        grey_level_features(np.ma.array(volume, mask=~mask), labels).tobytes() == masked.tobytes()
    )


def test_labels_or_a_window_tell_a_colour_image_from_a_volume(rng):
    grey = rng.integers(256, size=(12, 12), dtype=np.uint8)
    colour, labels = np.dstack([grey] * 3), np.ones((12, 12), int)
    assert grey_level_features(colour, labels) == grey_level_features(grey)
    assert (grey_level_map(colour, window=(5, 5)) == grey_level_map(grey, window=5)).all()
    narrow = np.ones(colour.shape, bool)
    assert grey_level_features(colour, mask=narrow) == grey_level_features(colour, narrow)
    with pytest.raises(ValueError, match="colour image"):
        grey_level_features(colour)


def test_a_window_of_one_slice_maps_each_slice_alone(rng):
    volume = rng.random((3, 8, 9))
    options = {"features": ["rlm", "ngt_contrast"], "value_range": (0, 1), "directions": "each"}
    found = grey_level_map(volume, window=(1, 5, 3), **options)
    assert found["rlm_sre"].shape == (3, 8, 9, 4) and found["ngt_contrast"].shape == (3, 8, 9)
    assert (found[1] == grey_level_map(volume[1], window=(5, 3), **options)).all()


@pytest.mark.parametrize(
    "options", [{}, {"bin_width": 1e-5, "directions": "each"}, {"levels": [0.001, 0.004]}]
)
def test_chunks_give_the_whole_map_to_the_bit(rng, options):
    image = np.ma.masked_less(rng.random((30, 75)), 0.1) / 200
    whole = grey_level_map(image, window=5, **options)
    lazy = grey_level_map(da.from_array(image, chunks=(16, 40), asarray=False), window=5, **options)
    assert lazy.compute().tobytes() == whole.tobytes()


def test_a_data_array_gives_a_dataset(rng):
    xarray = pytest.importorskip("xarray")
    scene = xarray.DataArray(rng.random((2, 9, 8)), dims=("band", "y", "x"))
    maps = grey_level_map(scene, window=3, features="cm_contrast", directions="each")
    alone = grey_level_map(scene.values[1], window=3, features="cm_contrast", directions="each")
    assert np.array_equal(maps["cm_contrast_1_0"][1], alone["cm_contrast"][..., 2])
    table = grey_level_features(scene, features="stat_mean")
    assert np.allclose(table["stat_mean"].squeeze("label"), scene.mean(("y", "x")))
    volume = scene.rename(band="z")
    table = grey_level_features(volume, features="rlm_sre", directions="each")
    assert len(table.data_vars) == 13


@pytest.mark.parametrize("volumes", [False, True])
def test_the_transformer_describes_each_image_as_a_region(rng, volumes):
    images = [rng.random((3,) * volumes + shape) for shape in [(9, 8), (9, 8), (7, 20)]]
    transformer = texgeo.GreyLevelFeatures(directions="each", volumes=volumes)
    rows = pickle.loads(pickle.dumps(transformer)).fit_transform(images)
    names = transformer.get_feature_names_out().tolist()
    assert rows.shape == (3, len(names)) == (3, 95 + 41 * (13 if volumes else 4))
    assert ("rlm_sre_1_-1_0" if volumes else "rlm_sre_1_-1") in names
    for row, image in zip(rows, images, strict=True):
        record = grey_level_features(image, directions="each")
        assert np.array_equal(row, structured_to_unstructured(record)[0, 1:])


def test_the_transformer_can_learn_one_range(rng):
    images = rng.random((2, 10, 10)) * [[[1]], [[0.25]]]
    transformer = texgeo.GreyLevelFeatures("ih_max", levels=8, value_range=None)
    assert transformer.fit_transform(images).tolist() == [[8], [2]]
    assert transformer.transform(da.from_array(images, 1)).compute().tolist() == [[8], [2]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "cm_contrst"}, "cm_contrst.*cm_contrast"),
        ({"features": ["glcm"]}, "glcm.*families"),
        ({"features": []}, "one or more"),
        ({"levels": 5000}, "limit is 1 to 4096"),
        ({"levels": 2000, "features": "cm_mcc"}, "limit for cm_mcc is 1024"),
        ({"levels": [2, 1]}, "rising"),
        ({"bin_width": 1e-9}, "limit of 4096 levels"),
        ({"bin_width": 0}, "positive"),
        ({"origin": 0}, "bin_width"),
        ({"bin_width": 1, "equal_probability": True}, "one of them"),
        ({"value_range": (0, 1), "equal_probability": True}, "come from the values"),
        ({"value_range": "whole"}, "value_range is 'whole'"),
        ({"directions": "mean"}, "directions is 'mean'"),
        ({"slices": "2d"}, "slices is '2d'"),
        ({"distance": 10**6}, "limit is 1 to 1024"),
        ({"distance": 91}, "limit of 32767"),
        ({"tolerance": -1}, "at least 0"),
    ],
)
@pytest.mark.parametrize("function", [grey_level_features, grey_level_map])
def test_bad_options_are_named(rng, function, options, message):
    with pytest.raises(ValueError, match=message):
        function(rng.random((4, 4)), **options)


def test_sizes_past_the_limits_are_refused_before_allocating():
    def image(*shape):
        return np.broadcast_to(np.uint8(1), shape)

    for call, message in [
        (lambda: grey_level_features(image(30_000, 30_000)), "a region has .* the limit"),
        (lambda: grey_level_features(image(600, 600, 600)), "a region has .* the limit"),
        (lambda: grey_level_features(image(1, 70_000)), "limit for run lengths"),
        (lambda: grey_level_map(image(20_000, 20_000)), "the map would hold"),
        (lambda: grey_level_map(image(9, 9), window=10**6 + 1), "limit of 32767"),
        (lambda: grey_level_map(image(9, 9, 9), window=15, directions="merge"), "merged"),
        (lambda: grey_level_map(image(9, 9), window=4), "odd"),
        (lambda: grey_level_map(image(9, 9), features="dzm"), "no distance zones"),
        (lambda: grey_level_map(da.ones((9, 9)), equal_probability=True), "edges"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
