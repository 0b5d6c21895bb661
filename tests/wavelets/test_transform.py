import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oracles import wavelets as oracle
from texgeo import swt2

pytestmark = pytest.mark.kernel

TOLERANCES = {np.float32: 1e-5, np.float64: 1e-12}


def assert_transform(image, dtype, **settings):
    ours = swt2(image.astype(dtype), **settings)
    theirs = oracle.swt2(image.astype(dtype).astype(float), **settings)
    assert ours.dtype == dtype
    largest = max(np.abs(theirs).max(), np.abs(image).max())
    assert_allclose(ours, theirs, rtol=0, atol=TOLERANCES[dtype] * largest)


def test_periodic_borders_equal_pywavelets(rng):
    images = rng.integers(256, size=(3, 64, 64), dtype=np.uint8)
    (_, coarse), (_, fine) = pywt.swt2(images, "db4", 2)
    expected = np.stack([*fine, *coarse], axis=1)
    assert_allclose(swt2(images, boundary="periodic"), expected, atol=1e-12 * expected.max())


def test_every_discrete_wavelet(rng):
    image = rng.standard_normal((16, 24))
    for wavelet in pywt.wavelist(kind="discrete"):
        assert_transform(image, np.float64, wavelet=wavelet, boundary="periodic")


@given(
    st.tuples(st.integers(1, 70), st.integers(1, 70)),
    st.sampled_from(["db4", "haar", "sym5", "bior2.2", "coif2"]),
    st.integers(1, 3),
    st.sampled_from(["symmetric", "periodic"]),
    st.sampled_from(list(TOLERANCES)),
)
def test_any_size(shape, wavelet, levels, boundary, dtype):
    image = np.random.default_rng(0).standard_normal(shape)
    assert_transform(image, dtype, wavelet=wavelet, levels=levels, boundary=boundary)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(("shape", "levels"), [((63, 50), 2), ((200, 200), 4), ((401, 390), 2)])
def test_tiles_and_deep_levels(rng, shape, levels, dtype):
    assert_transform(rng.standard_normal(shape), dtype, levels=levels)


def test_single_precision_keeps_a_faint_texture_on_a_bright_ground(rng):
    image = (1000 + rng.standard_normal((40, 40))).astype(np.float32)
    expected = oracle.swt2(image.astype(float))
    assert_allclose(swt2(image), expected, rtol=0, atol=1e-5 * np.abs(expected).max())


def test_a_rectangle_in_a_mask_is_transformed_as_if_alone(rng):
    image, mask = rng.standard_normal((70, 80)), np.zeros((70, 80), bool)
    mask[20:50, 25:60] = True
    subbands = swt2(image, mask=mask)
    assert_array_equal(np.isnan(subbands), np.broadcast_to(~mask, subbands.shape))
    assert_allclose(subbands[:, 20:50, 25:60], swt2(image[20:50, 25:60]), atol=1e-12)
