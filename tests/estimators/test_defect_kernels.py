"""The anomaly map and its features against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import texgeo
from oracles import defects as oracle
from oracles.images import texture
from texgeo import _core
from texgeo.estimators.defects.cell_models import CellModel
from texgeo.images.batches import as_image

pytestmark = pytest.mark.kernel


def surface(shape, seed=0):
    bands = [
        20.0 + texture(shape[:2], seed + band) for band in range(np.prod(shape[2:], dtype=int))
    ]
    return np.dstack(bands).reshape(shape)


@pytest.mark.parametrize("shape", [(64, 80), (3, 5), (37, 131), (150, 70, 3)])
def test_features_match_the_oracle(shape):
    image = surface(shape)
    features = _core.surface_features(as_image(3 * image + 7), black=7, unit=100)
    expected = oracle.surface_features(image)
    assert features.keys() == expected.keys()
    for name, (_, vectors, _) in features.items():
        assert_allclose(np.moveaxis(vectors, 0, -1), expected[name], atol=1e-4, err_msg=name)


@pytest.mark.parametrize("shape", [(160, 144), (131, 118), (9, 200)])
def test_zones_match_the_oracle(shape):
    valid = np.ones(shape, bool)
    valid[4:45, 60:100] = valid[-3, 20] = False
    features = _core.surface_features(as_image(surface(shape), mask=valid), black=0, unit=1)
    for side, vectors, zones in features.values():
        assert_array_equal(zones, oracle.zones(valid, side))
        assert_array_equal(np.isfinite(vectors), np.broadcast_to(zones < 255, vectors.shape))


@pytest.mark.parametrize(("cells", "depth", "count"), [(1, 1, 1), (67, 25, 7), (1100, 32, 33)])
def test_nearest_distances_match_scipy(rng, cells, depth, count):
    vectors, mean = rng.normal(size=(cells, depth)), rng.normal(size=depth)
    whitening, prototypes = rng.normal(size=(depth, depth)), rng.normal(size=(count, depth))
    model = CellModel("tone", False, mean, whitening, prototypes, None, None, None)
    expected = cdist((vectors - mean) @ whitening.T, prototypes).min(axis=1)
    assert_allclose(_core.nearest_distances(vectors.T, model), expected, rtol=1e-4)


def test_the_map_matches_the_oracle():
    detector = texgeo.DefectDetector().fit([surface((64, 64, 3), 3 * seed) for seed in range(2)])
    image = surface((117, 130, 3), 9)
    features = _core.surface_features(as_image(image), **detector.levels_._asdict())
    expected = oracle.anomaly_map(features, detector.models_, image.shape[:2])
    assert_allclose(detector.anomaly_map(image), expected, rtol=1e-3)
