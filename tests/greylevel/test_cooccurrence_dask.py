import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from texgeo import Cooccurrence, HaralickFeatures, haralick_map

da = pytest.importorskip("dask.array")


def assert_same(lazy, whole):
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (whole.shape, whole.dtype)
    assert lazy.compute().tobytes() == whole.tobytes()


@settings(max_examples=20)
@given(st.data())
def test_a_map_in_chunks_equals_the_whole_to_the_bit(data):
    axes = data.draw(st.integers(2, 3))
    shape = data.draw(st.tuples(*[st.integers(5, 40 if axes == 2 else 9)] * axes))
    chunks = [data.draw(st.integers(size // 4 + 1, size)) for size in shape]
    window = data.draw(st.sampled_from([7, 3, 1, 21]))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    image = rng.random(shape) * np.arange(shape[-1])  # each chunk has a range of its own
    mask = rng.random(shape) < 0.8 if data.draw(st.booleans()) else None
    lazy = haralick_map(da.from_array(image, chunks), window=window, mask=mask)
    assert_same(lazy, haralick_map(image, window=window, mask=mask))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_colour_masked_and_empty_chunks(rng, dtype):
    image = np.ma.array(rng.integers(1, 200, (30, 30, 3)).astype(dtype), mask=False)
    image[:10] = np.ma.masked
    mask, options = rng.random((30, 30)) < 0.9, {"offsets": [(0, 1), (2, 0)]}
    lazy = haralick_map(da.from_array(image, (10, 16, 1)), mask=da.from_array(mask, 7), **options)
    assert_same(lazy, haralick_map(image, mask=mask, **options))


@pytest.mark.parametrize("value", [0, 3e17, np.nan])
def test_a_flat_or_blank_raster(value):
    image = np.full((12, 12), value)
    assert_same(haralick_map(da.from_array(image, 6)), haralick_map(image))


def test_nothing_is_read_before_compute_but_bad_options_are_refused():
    def fail(block):
        raise AssertionError("a chunk was read")

    image = da.zeros((200_000, 200_000), chunks=50_000).map_blocks(fail, meta=np.empty((0, 0)))
    assert haralick_map(image).shape == image.shape
    for options in {"window": 4}, {"levels": 13000}, {"mask": np.eye(3)}:
        with pytest.raises(ValueError, match=next(iter(options))):
            haralick_map(image, **options)


def test_finding_the_range_does_not_hold_the_whole_raster():
    chunks, held = [], []

    def read(block):
        chunk = np.eye(8)
        chunks.append(weakref.ref(chunk))
        held.append(sum(reference() is not None for reference in chunks))
        return chunk

    image = da.zeros((800, 8), chunks=8).map_blocks(read, meta=np.empty((0, 0)))
    assert haralick_map(image)["contrast"].mean().compute(scheduler="synchronous") > 0
    assert max(held) < 25


@pytest.mark.parametrize("kind", [Cooccurrence, HaralickFeatures])
def test_transformers_learn_one_range_from_all_chunks(rng, kind):
    images = rng.random((7, 20, 20)) * np.arange(1, 8)[:, None, None]
    mask = images < 6
    lazy = kind().fit_transform(da.from_array(images, (2, 10, 20)), mask=mask)
    assert isinstance(lazy, da.Array)
    assert_array_equal(lazy.compute(), kind().fit_transform(images, mask=mask))
