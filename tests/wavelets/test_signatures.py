import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from oracles import wavelets as oracle
from oracles.images import texture
from texgeo import LocalBinaryPatterns, WaveletGGD, WaveletSIRV, read_image

pytestmark = pytest.mark.kernel

TRANSFORMS = st.fixed_dictionaries(
    {
        "wavelet": st.sampled_from(["db4", "haar", "sym6", "bior2.2"]),
        "levels": st.integers(1, 3),
        "boundary": st.sampled_from(["symmetric", "periodic"]),
    }
)
SHAPES = st.tuples(st.integers(24, 70), st.integers(24, 70))


@given(SHAPES, TRANSFORMS)
def test_ggd_by_moments(shape, transform):
    image = texture(shape).round()
    expected = oracle.ggd_signature(image, **transform)
    assert oracle.record_error(WaveletGGD(**transform).transform(image), expected) < 1e-4


@pytest.mark.parametrize("shape", [(63, 50), (30, 200)])
def test_ggd_by_likelihood(shape):
    image = texture(shape)
    expected = oracle.ggd_signature(image, "ml")
    assert oracle.record_error(WaveletGGD(method="ml").transform(image), expected) < 1e-3


@settings(max_examples=25)
@given(SHAPES, TRANSFORMS, st.sampled_from([(3, 3), (1, 1), (1, 4), (2, 2), (4, 3), (5, 5)]))
def test_sirv(shape, transform, neighborhood):
    image = texture(shape)
    expected = oracle.sirv_signature(image, neighborhood, 1e-6, **transform)
    ours = WaveletSIRV(neighborhood=neighborhood, **transform).transform(image)
    assert oracle.record_error(ours, expected) < 1e-3


def test_an_image_of_several_tiles():
    image = texture((201, 230))
    assert oracle.record_error(WaveletGGD().transform(image), oracle.ggd_signature(image)) < 1e-4
    expected = oracle.sirv_signature(image, tol=1e-5)
    assert oracle.record_error(WaveletSIRV().transform(image), expected) < 1e-3


@pytest.mark.parametrize("blur", [1.5, 2])
def test_smooth_images_with_ill_conditioned_covariances(rng, blur):
    image = gaussian_filter(rng.standard_normal((64, 64)), blur, mode="wrap")
    expected = oracle.sirv_signature(image, tol=1e-6)
    assert np.linalg.cond(expected["covariance"]).max() > 1e4
    assert oracle.record_error(WaveletSIRV().transform(image), expected) < 1e-3
    assert oracle.record_error(WaveletGGD().transform(image), oracle.ggd_signature(image)) < 1e-3


@pytest.mark.data
def test_photographs(data):
    for path in sorted((data / "vistex40").glob("*/*.01.tif"))[::3]:
        image = read_image(path)[:64, :64] @ [0.299, 0.587, 0.114]
        expected = oracle.sirv_signature(image, tol=1e-6)
        assert oracle.record_error(WaveletSIRV().transform(image), expected) < 1e-3, path


@given(
    st.tuples(st.integers(11, 60), st.integers(11, 60)),
    st.lists(
        st.tuples(st.sampled_from([1, 1.5, 2, 3, 5]), st.integers(1, 30)), min_size=1, max_size=3
    ),
)
def test_binary_patterns_match_scikit_image(shape, rings):
    image = np.random.default_rng(0).standard_normal(shape)
    radii, points = zip(*rings, strict=True)
    expected = oracle.binary_patterns(image, radii, points)
    # A neighbour within rounding of its centre may move one pixel to another code.
    one_pixel = 1 / np.prod(np.array(shape) - 10)
    difference = LocalBinaryPatterns(radii, points).transform(image) - expected
    assert np.abs(difference).sum() <= min(2.001 * one_pixel, 0.01)


def test_binary_patterns_count_equal_neighbours_as_bright(rng):
    image = rng.integers(3, size=(300, 200), dtype=np.uint8)
    expected = oracle.binary_patterns(image, [1, 2], [4, 4])
    assert_allclose(LocalBinaryPatterns([1, 2], 4).transform(image), expected, rtol=1e-12)


def test_binary_patterns_in_a_mask_equal_those_of_the_crop():
    image, mask = texture((50, 60)), np.zeros((50, 60), bool)
    mask[5:40, 8:45] = True
    patterns = LocalBinaryPatterns()
    assert_allclose(patterns.transform(image, mask), patterns.transform(image[5:40, 8:45]))


def test_flat_areas_are_the_unions_of_flat_squares():
    image = texture((70, 61))
    image[:30, 35:] = image[50:, :9] = image[40:48, 30:38] = 255
    image[55:62, 20:50] = image[10:30, 3:10] = 0  # a pixel too thin
    mask = np.ones(image.shape, bool)
    mask[:30, 35:] = mask[50:, :9] = mask[40:48, 30:38] = False
    for describe in (WaveletGGD().transform, WaveletSIRV().transform):
        assert oracle.record_error(describe(image), describe(image, mask)) < 1e-4
