from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from skimage.feature import graycomatrix

from oracles import cooccurrence as oracle
from texgeo import cooccurrence

pytestmark = pytest.mark.kernel


def expected(image, offsets, levels, valid=None, symmetric=False):
    return [oracle.counts(image, offset, levels, valid, symmetric) for offset in offsets]


@pytest.mark.parametrize("levels", [1, 2, 5, 8, 16, 17, 32, 33, 256])
@pytest.mark.parametrize("symmetric", [False, True])
def test_counts_equal_scikit_image(rng, levels, symmetric):
    image = rng.integers(levels, size=(131, 97), dtype=np.uint8)
    image[40:70] = levels - 1
    theirs = graycomatrix(image, [1], np.arange(4) * np.pi / 4, levels, symmetric)[:, :, 0]
    ours = cooccurrence(image, oracle.DIRECTIONS, levels=levels, symmetric=symmetric)
    assert_array_equal(ours, theirs.transpose(2, 0, 1))


@pytest.mark.parametrize(
    "shape", [(1, 70001), (70001, 1), (3, 40000), (301, 523), (5, 200, 190), (70, 31, 33)]
)
@pytest.mark.parametrize("levels", [7, 32, 300])
def test_large_images_and_far_offsets(rng, shape, levels):
    image = rng.integers(levels, size=shape, dtype=np.uint16)
    valid = rng.random(shape) < 0.9
    valid.ravel()[5000:9000] = False
    near = rng.integers(-1, 2, (4, len(shape)))
    far = rng.integers(1 - np.array(shape), shape, (5, len(shape)))
    offsets = [*near, *far, np.array(shape)]
    ours = cooccurrence(image, offsets, levels=levels, mask=valid)
    assert_array_equal(ours, expected(image, offsets, levels, valid))


@given(st.data())
def test_any_shape_type_stride_and_mask(data):
    axes = data.draw(st.integers(2, 3))
    shape = data.draw(st.tuples(*[st.integers(1, 90 if axes == 2 else 20)] * axes))
    steps = data.draw(st.tuples(*[st.sampled_from([1, 1, 2, -1])] * axes))
    offsets = data.draw(st.lists(st.tuples(*[st.integers(-4, 4)] * axes), min_size=1, max_size=5))
    levels, symmetric = data.draw(st.integers(1, 40)), data.draw(st.booleans())
    dtype = data.draw(st.sampled_from(list("BbHhIiLlefd")))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    image = rng.integers(100, size=np.abs(steps) * shape).astype(dtype)
    image = image[tuple(slice(None, None, step) for step in steps)]
    valid = rng.random(shape) < 0.8 if data.draw(st.booleans()) else None
    options = {"levels": levels, "value_range": (10, 90), "mask": valid, "symmetric": symmetric}
    ours = cooccurrence([image], offsets, **options)[0]
    quantized = oracle.quantize(image, levels, 10, 90)
    assert_array_equal(ours, expected(quantized, offsets, levels, valid, symmetric))
    normed = cooccurrence([image], offsets, normed=True, **options)[0]
    assert_allclose(normed, ours / np.maximum(ours.sum((1, 2), keepdims=True), 1), rtol=1e-15)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("normed", [False, True])
def test_axes_may_lie_in_memory_in_any_order(rng, order, normed):
    volume = rng.integers(99, size=(17, 20, 33), dtype=np.uint8)[:, ::-1].transpose(order)
    options = {"levels": 9, "value_range": "image", "normed": normed}
    for image, offsets in (volume, [(1, 2, -3), (0, 0, 1)]), (volume[0], [(2, -1), (0, 1)]):
        right = cooccurrence(image.copy(), offsets, **options)
        assert_array_equal(cooccurrence(image, offsets, **options), right)


@given(st.tuples(st.integers(-5, 5), st.integers(-5, 5)))
def test_opposite_offset_transposes(offset):
    image = np.random.default_rng(0).integers(9, size=(40, 33))
    forth, back = cooccurrence(image, [offset, np.negative(offset)], levels=9)
    assert_array_equal(forth, back.T)


@pytest.mark.parametrize("extremes", [(0, 255), (10, 202), (100, 164), (3, 251), (200, 232)])
@pytest.mark.parametrize("levels", [8, 32, 256])
def test_a_picture_has_the_same_levels_in_every_type(rng, extremes, levels):
    image = rng.integers(*extremes, size=(70, 70), dtype=np.uint8, endpoint=True)
    right = expected(oracle.quantize(image, levels, *extremes), [(0, 1)], levels)
    for form in image, image * np.uint16(257), image / 255, image / np.float32(255), image + 1e9:
        assert_array_equal(cooccurrence(form, [(0, 1)], levels=levels, value_range="image"), right)
