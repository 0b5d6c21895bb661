import mahotas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter
from skimage.feature import graycoprops

from oracles import cooccurrence as oracle
from texgeo import cooccurrence, haralick
from texgeo.greylevel.pairing import VOLUME_DIRECTIONS

pytestmark = pytest.mark.kernel


def texture(rng, shape, levels):
    smooth = gaussian_filter(rng.random(shape), 1)
    return oracle.quantize(smooth, levels, smooth.min(), smooth.max()).astype(np.uint8)


@given(st.integers(1, 70), st.floats(0.02, 1), st.sampled_from([1, 1e-200, 1e-3, 1e290]))
def test_features_match_their_definitions_at_any_scale(levels, filled, scale):
    rng = np.random.default_rng(levels)
    matrix = rng.integers(1, 50, (levels, levels)) * (rng.random((levels, levels)) < filled)
    matrix[-1, 0] += 1
    oracle.assert_features(haralick(matrix * scale), list(oracle.features(matrix).values()))


@pytest.mark.parametrize("levels", [8, 32, 256])
@pytest.mark.parametrize("symmetric", [False, True])
def test_properties_match_scikit_image(rng, levels, symmetric):
    image = texture(rng, (60, 70), levels)
    matrices = cooccurrence(image, oracle.DIRECTIONS, levels=levels, symmetric=symmetric)
    ours, theirs = haralick(matrices), matrices.transpose(1, 2, 0)[:, :, None]
    same = "contrast dissimilarity homogeneity ASM energy correlation mean variance std"
    for name in same.split():
        assert_allclose(ours[name.lower()], graycoprops(theirs, name)[0], rtol=1e-11)
    assert_allclose(ours["entropy"] * np.log(2), graycoprops(theirs, "entropy")[0], rtol=1e-11)


@pytest.mark.parametrize("levels", [8, 32, 256])
def test_haralicks_13_match_mahotas(rng, levels):
    image = texture(rng, (60, 70), levels)
    ours = haralick(cooccurrence(image, oracle.DIRECTIONS, levels=levels, symmetric=True))
    theirs = mahotas.features.haralick(image, use_x_minus_y_variance=True)
    assert_allclose(oracle.table(ours)[:, :13], theirs, rtol=1e-9)


def test_volumes_match_mahotas(rng):
    volume = texture(rng, (12, 20, 25), 16)
    ours = haralick(cooccurrence(volume, VOLUME_DIRECTIONS, levels=16, symmetric=True))
    theirs = mahotas.features.haralick(volume, use_x_minus_y_variance=True, return_mean=True)
    assert_allclose(oracle.table(ours)[:, :13].mean(0), theirs, rtol=1e-9)


@pytest.mark.parametrize("name", oracle.FEATURES)
def test_a_feature_does_not_depend_on_the_others_or_on_the_batch(rng, name):
    matrices = rng.integers(9, size=(3, 7, 11, 11))
    assert haralick(matrices, name)[name][2, 5] == haralick(matrices[2, 5])[name]


@pytest.mark.parametrize("weight", [1, 49, 0.1, 1 / 3])
def test_a_flat_patch_has_correlation_1_and_no_entropy(weight):
    matrix = np.zeros((256, 256))
    matrix[201, 201] = weight
    record = haralick(matrix)
    assert record["correlation"] == 1
    assert record[["variance", "entropy", "contrast", "imc1", "imc2"]].item() == (0,) * 5


def test_an_outer_product_has_no_information_correlation(rng):
    records = haralick(rng.random((50, 32, 1)) * rng.random((50, 1, 32)))
    assert (records["imc2"] == 0).all()
    assert (records["imc1"] == 0).all()
    assert_allclose(records["correlation"], 0, atol=1e-13)


def test_a_nearly_flat_matrix_keeps_its_correlation():
    matrix = np.zeros((256, 256))
    matrix[255, 255], matrix[254, 254] = 1e12, 1
    record = haralick(matrix)
    assert 1 - 1e-9 < record["correlation"] <= 1
    assert record["variance"] == pytest.approx(1e-12, rel=1e-9, abs=0)
    assert 0 <= record["imc2"] < 1e-4
