import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oracles import cooccurrence as oracle
from texgeo import haralick_map, haralick_regions
from texgeo.greylevel.pairing import VOLUME_DIRECTIONS

pytestmark = pytest.mark.kernel

ALL = {"features": oracle.FEATURES, "value_range": None}


@settings(max_examples=25)
@given(st.data())
def test_a_map_equals_the_computation_for_each_window(data):
    axes = data.draw(st.integers(2, 3))
    shape = data.draw(st.tuples(*[st.integers(1, 11 if axes == 2 else 4)] * axes))
    offsets = data.draw(st.lists(st.tuples(*[st.integers(-2, 2)] * axes), min_size=1, max_size=3))
    window, levels = data.draw(st.sampled_from([5, 3, 1, 9, 31])), data.draw(st.integers(1, 20))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    image = rng.integers(levels, size=shape)
    valid = rng.random(shape) < data.draw(st.sampled_from([1, 0.8, 0.3]))
    ours = haralick_map(image, window=window, levels=levels, offsets=offsets, mask=valid, **ALL)
    oracle.assert_features(ours, oracle.feature_map(image, window, offsets, levels, valid))


@pytest.mark.parametrize(
    ("shape", "window", "levels"),
    [((70, 600), 7, 32), ((150, 300), 101, 8), ((40, 40), 5, 300), ((9, 20, 30), 5, 16)],
)
def test_default_directions_across_tiles(rng, shape, window, levels):
    image = rng.integers(levels, size=shape)
    offsets = oracle.DIRECTIONS if len(shape) == 2 else VOLUME_DIRECTIONS
    ours = haralick_map(image, window=window, levels=levels, **ALL)
    for pixel in [
        np.zeros(len(shape), int),
        np.array(shape) - 1,
        *rng.integers(shape, size=(9, len(shape))),
    ]:
        box = tuple(slice(max(0, x - window // 2), x + window // 2 + 1) for x in pixel)
        oracle.assert_features(
            ours[tuple(pixel)], oracle.mean_features(image[box], offsets, levels)
        )


@pytest.mark.parametrize("window", [3, 7, 21])
def test_a_tile_with_a_halo_equals_the_whole_to_the_bit(rng, window):
    image = rng.normal(size=(90, 700))
    image[rng.random(image.shape) < 0.1] = np.nan
    options = {"window": window, "value_range": (-2, 2), "features": oracle.FEATURES}
    whole, halo = haralick_map(image, **options), window // 2
    for top, left, rows, cols in [(0, 0, 1, 1), (13, 251, 40, 300), (80, 693, 10, 7)]:
        y, x = max(0, top - halo), max(0, left - halo)
        tile = haralick_map(image[y : top + rows + halo, x : left + cols + halo], **options)
        inner = tile[top - y :, left - x :][:rows, :cols]
        assert inner.tobytes() == whole[top : top + rows, left : left + cols].tobytes()


def test_nothing_drifts_along_a_long_row(rng):
    image = rng.integers(256, size=(3, 100_000))
    image[:, -20:] = 255
    last = haralick_map(image, levels=256, **ALL)[1, -5]
    assert last[["entropy", "contrast", "variance", "imc2"]].item() == (0, 0, 0, 0)
    assert last[["correlation", "energy", "homogeneity"]].item() == (1, 1, 1)


@pytest.mark.parametrize("name", oracle.FEATURES)
def test_one_feature_alone_is_the_same(rng, name):
    image, labels = rng.random((20, 30)), rng.integers(3, size=(20, 30))
    whole = haralick_map(image, features=oracle.FEATURES)
    assert_array_equal(haralick_map(image, features=name)[name], whole[name])
    alone = haralick_regions(image, labels, features=name)
    assert_array_equal(alone[name], haralick_regions(image, labels)[name])


@given(st.data())
def test_regions_equal_the_computation_for_each_label(data):
    axes = data.draw(st.integers(2, 3))
    shape = data.draw(st.tuples(*[st.integers(1, 60 if axes == 2 else 12)] * axes))
    offsets = data.draw(st.lists(st.tuples(*[st.integers(-3, 3)] * axes), min_size=1, max_size=4))
    levels, grain = data.draw(st.integers(1, 70)), data.draw(st.sampled_from([1, 3, 20]))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    image, valid = rng.integers(levels, size=shape), rng.random(shape) < 0.9
    labels = rng.choice([0, 1, 7, 2**40, 2**62 + 1], shape)[tuple(np.indices(shape) // grain)]
    ours = haralick_regions(image, labels, levels=levels, offsets=offsets, mask=valid, **ALL)
    assert_array_equal(ours["label"], np.unique(labels[labels > 0]))
    for record in ours:
        inside = valid & (labels == record["label"])
        oracle.assert_features(record, oracle.mean_features(image, offsets, levels, inside))


def test_a_large_region_beside_100_000_small_ones(rng):
    labels = np.full((2200, 1200), 5, np.uint32)
    small = (rng.permutation(100_000) * 40_000 + 6).reshape(250, 400)
    labels[:750] = small.repeat(3, 0).repeat(3, 1)
    image = rng.integers(32, size=labels.shape, dtype=np.uint8)
    ours = haralick_regions(image, labels, **ALL)
    assert_array_equal(ours["label"], [5, *np.sort(small, axis=None)])
    oracle.assert_features(ours[0], oracle.mean_features(image[750:], oracle.DIRECTIONS, 32))
    for row, col in rng.integers(small.shape, size=(20, 2)):
        patch = image[3 * row : 3 * row + 3, 3 * col : 3 * col + 3]
        record = ours[np.searchsorted(ours["label"], small[row, col])]
        oracle.assert_features(record, oracle.mean_features(patch, oracle.DIRECTIONS, 32))
