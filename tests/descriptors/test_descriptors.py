import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from oracles import descriptors as oracle
from oracles.images import texture
from texgeo import _core
from texgeo.descriptors.recipes import Recipe, describe
from texgeo.images.batches import as_batch, as_image

pytestmark = pytest.mark.kernel

EVERY_CELL = np.empty(0, np.uint8)


def part(name, images):
    return describe(as_batch(images), Recipe((name,), ("flat_areas",), 0))[:, 0]


@pytest.mark.parametrize("shape", [(8, 8), (63, 50), (9, 200), (130, 70), (1100, 33)])
def test_derivative_descriptors(shape):
    image = texture(shape)
    ours = part("derivatives", [image])[0]
    assert_allclose(ours, oracle.derivative_descriptor(image), atol=2e-3 if 8 in shape else 1e-3)


@pytest.mark.parametrize("channels", [3, 5, 13])
def test_colour_descriptors(channels):
    image = np.dstack([texture((50, 61), c) + texture((50, 61)) + 9 * c for c in range(channels)])
    ours = part("colour_moments", [image, image * 1e-200, 1e9 + image, image * 1e300])
    assert_allclose(ours, [oracle.colour_descriptor(image)] * 4, atol=1e-6)


def test_only_images_with_colour_have_a_colour_descriptor():
    grey, red = texture(), np.zeros((9, 9, 3)) + np.array([200, 0, 0])
    images = [grey, np.dstack([grey] * 3), np.dstack([grey, grey > 99]), red * np.nan, red]
    missing = np.isnan(part("colour_moments", images))
    assert missing.sum(axis=1).tolist() == [10, 10, 10, 10, 0]


@pytest.mark.parametrize("shape", [(1, 1), (5, 30), (70, 131)])
def test_local_descriptors(shape):
    image = np.dstack([texture((70, 131), c)[: shape[0], : shape[1]] for c in range(3)])
    ours = _core.local_descriptors(as_image(image), np.tile([120, 40], (4, 1)), EVERY_CELL)
    scaled = (image - 120) / 40
    expected = oracle.local_descriptors(scaled.mean(axis=2), scaled.transpose(2, 0, 1))
    assert_allclose(ours, expected, atol=5e-3)


def test_cells_that_are_not_wanted_or_hold_no_pixel_give_nan(rng):
    image = texture((80, 140))
    image[:, 100:] = np.nan
    wanted = rng.random((20, 35)) < 0.1
    whole = _core.local_descriptors(as_image(image), np.array([[120, 40]]), EVERY_CELL)
    assert np.isfinite(whole[:, :27]).all()
    assert np.isnan(whole[:, 27:]).all()
    some = _core.local_descriptors(as_image(image), np.array([[120, 40]]), wanted)
    assert_array_equal(some, np.where(wanted[..., None], whole, np.nan))


@given(st.integers(0, 200), st.integers(1, 40), st.integers(1, 150))
def test_products_match_numpy_and_ignore_other_rows(rows, depth, cols):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape, np.float32) for shape in ((rows, depth), (depth, cols)))
    assert_allclose(_core.multiply(a, b), a @ b.astype(float), atol=1e-4)
    assert_allclose(_core.laplace_kernel(a, b), np.exp(-cdist(a, b.T)), rtol=1e-5)
    for function in (_core.multiply, _core.laplace_kernel):
        assert_array_equal(function(a[:1], b), function(a, b)[:1])
