"""Regions against the definitions, and maps against the regions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import texgeo
from oracles import grey_levels as oracle
from texgeo.greylevel.options import MAP_FAMILIES, grey_level_tags

pytestmark = pytest.mark.kernel

ALL = [*grey_level_tags(), "cm_mcc"]
SHAPES = st.tuples(st.integers(1, 9), st.integers(1, 40)) | st.tuples(
    st.integers(2, 4), st.integers(1, 5), st.integers(1, 9)
)
AGGREGATIONS = st.fixed_dictionaries(
    {
        "directions": st.sampled_from(["average", "merge", "each"]),
        "slices": st.sampled_from(["volume", "average", "merge"]),
        "distance": st.sampled_from([1, 1, 2, 5]),
        "tolerance": st.sampled_from([0, 0, 2]),
    }
)


def random_levels(rng, shape, levels, blur):
    noise = gaussian_filter(rng.random(shape), blur)
    return (levels * (noise - noise.min()) / (np.ptp(noise) + 1e-9)).astype(int)


@given(SHAPES, st.sampled_from([1, 2, 3, 8, 40, 300]), AGGREGATIONS, st.integers(0, 999))
def test_regions_equal_the_definitions(shape, levels, options, seed):
    rng = np.random.default_rng(seed)
    image = random_levels(rng, shape, levels, rng.choice([0, 1]))
    labels = random_levels(rng, shape, 3, rng.choice([0, 3])) + rng.integers(2)
    mask = rng.random(shape) < rng.choice([0.3, 0.9, 1])
    records = texgeo.grey_level_features(
        image, labels, features=ALL, levels=levels, value_range=None, mask=mask, **options
    )
    assert records["label"].tolist() == sorted(set(labels.flat) - {0})
    for record in records:
        region = labels == record["label"]
        expected = oracle.features(image, (image + 1) * mask, region, levels, **options)
        oracle.assert_record(record, expected)


@pytest.mark.parametrize("shape", [(70, 90), (9, 12, 70)])
def test_long_runs_and_deep_zones(rng, shape):
    image = random_levels(rng, shape, 3, 12) + 3 * (rng.random(shape) < 0.003)
    region = rng.random(shape) < 0.999
    record = texgeo.grey_level_features(image, region, levels=6, value_range=None)[0]
    oracle.assert_record(record, oracle.features(image, image + 1, region, 6))


@pytest.mark.parametrize("slices", ["volume", "average"])
def test_threads_share_a_large_region_without_changing_it(rng, slices):
    image = gaussian_filter(rng.random((12, 60, 200)), 1)
    region = gaussian_filter(rng.random(image.shape), 3) > 0.49
    records = []
    try:
        for threads in 1, 2, 7:
            texgeo.set_num_threads(threads)
            records.append(texgeo.grey_level_features(image, region, levels=8, slices=slices))
    finally:
        texgeo.set_num_threads(0)
    assert records[0].tobytes() == records[1].tobytes() == records[2].tobytes()
    expected = oracle.statistics(image[region])
    assert all(np.isclose(records[0][f"stat_{name}"], expected[name]) for name in expected)


def assert_map_equals_windows(image, mask, window, features, pixels, **options):
    found = texgeo.grey_level_map(image, window=window, features=features, mask=mask, **options)
    for pixel in pixels:
        labels = np.zeros(image.shape, np.uint8)
        sides = zip(pixel, window, strict=True)
        labels[tuple(slice(max(0, x - n // 2), x + n // 2 + 1) for x, n in sides)] = 1
        record = texgeo.grey_level_features(image, labels, features=features, mask=mask, **options)
        oracle.assert_record(found[pixel], {name: record[name][0] for name in found.dtype.names})


@given(SHAPES, st.sampled_from([1, 2, 5, 32, 255, 256]), AGGREGATIONS, st.integers(0, 999))
def test_a_map_equals_the_features_of_each_window(shape, levels, options, seed):
    rng = np.random.default_rng(seed)
    image = random_levels(rng, shape, levels, rng.choice([0, 1]))
    mask = rng.random(shape) < rng.choice([0.2, 0.9, 1])
    window = [rng.choice([3, 5, 7]) for _ in shape[:-1]] + [rng.choice([1, 3, 5, 11])]
    pixels = [tuple(rng.integers(shape)) for _ in range(6)]
    features = [*MAP_FAMILIES, "cm_mcc"] if levels < 32 else MAP_FAMILIES
    options |= {"levels": levels, "value_range": None}
    assert_map_equals_windows(image, mask, window, features, pixels, **options)


@pytest.mark.parametrize("blur", [0, 4])
@pytest.mark.parametrize(
    ("shape", "window", "levels"),
    [((17, 300), (15, 17), 255), ((17, 17), (17, 17), 4096), ((7, 7, 40), (5, 5, 5), 255)],
)
def test_windows_that_fill_the_lanes(rng, shape, window, levels, blur):
    image = levels - 1 - random_levels(rng, shape, 3 if blur else levels, blur)
    pixels = [tuple(n // 2 for n in shape), tuple(n - 1 for n in shape)]
    options = {"levels": levels, "value_range": None}
    assert_map_equals_windows(image, None, window, MAP_FAMILIES, pixels, **options)


@pytest.mark.parametrize("directions", ["average", "merge", "each"])
@pytest.mark.parametrize("window", [(3, 3), (13, 13)])
def test_one_feature_alone_is_the_same(rng, window, directions):
    image = rng.random((9, 14))
    features = [*MAP_FAMILIES, "cm_mcc"]
    options = {"window": window, "levels": 6, "directions": directions}
    whole = texgeo.grey_level_map(image, features=features, **options)
    region = texgeo.grey_level_features(image, features=features, directions=directions)
    for tag in whole.dtype.names:
        alone = texgeo.grey_level_map(image, features=tag, **options)
        assert np.allclose(alone[tag], whole[tag], 1e-9, 1e-9, equal_nan=True), tag
        alone = texgeo.grey_level_features(image, features=tag, directions=directions)
        assert np.array_equal(alone[tag], region[tag]), tag
