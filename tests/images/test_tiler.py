"""Tiles give the whole image's result, wherever the image is."""

import threading
from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from scipy import ndimage

import texgeo
from texgeo.images.batches import as_image
from texgeo.images.tiler import Operator, apply, map_tiles


def blur_and_phase(image):
    """Reads 5 pixels away, and depends on the position within cells of 4."""
    values = np.asarray(image.stacks[0][0][..., : image.band_count]).sum(axis=-1, dtype=float)
    if image.masks[0] is not None:
        values = values * image.masks[0].reshape(image.shape)
    phase = np.indices(image.shape).sum(axis=0) % 4
    return np.stack([ndimage.maximum_filter(values, 11) + values, phase], axis=-1)


OPERATOR = Operator(blur_and_phase, (float, (2,)), halo=5, alignment=4, side=14)
RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.integers(1, 255, (61, 83, 4), dtype=np.uint8)
IMAGE[:40, :40, 3] = 0  # on its own, this corner would pass for transparent
MASK = RANDOM.random((61, 83)) > 0.3
WHOLE = blur_and_phase(as_image(IMAGE, mask=MASK))


@pytest.fixture(params=[1, 3])
def threads(request):
    texgeo.set_num_threads(request.param)
    yield request.param
    texgeo.set_num_threads(None)


class Strips:
    shape, block_shape = IMAGE.shape, (1, 83)

    def __init__(self):
        self.reads = []

    def __getitem__(self, window):
        self.reads.append(window)
        return texgeo.declare_bands(IMAGE, "spectral")[window]


def test_tiles_of_an_array(threads):
    np.testing.assert_array_equal(apply(OPERATOR, IMAGE, MASK), WHOLE)


@pytest.mark.parametrize("chunks", [(7, 30, 1), (20, 20, 4), -1])
def test_chunks_of_a_dask_array(chunks):
    result = apply(OPERATOR, da.from_array(IMAGE[::-1], chunks)[::-1], MASK)
    assert result.shape == WHOLE.shape
    np.testing.assert_array_equal(result.compute(), WHOLE)


def test_tiles_of_a_dask_array():
    for window, values in map_tiles(replace(OPERATOR, side=28), da.from_array(IMAGE, 30), MASK):
        np.testing.assert_array_equal(values, WHOLE[window])


def test_a_data_array_keeps_its_coordinates_and_stays_lazy():
    image = xr.DataArray(IMAGE, {"x": np.arange(83) * 10.0}, ("y", "x", "band"))
    mask = xr.DataArray(MASK.T, dims=("x", "y"))
    result = apply(OPERATOR, image.transpose("band", "y", "x").chunk(32), mask)
    assert result.chunks
    assert result.x.equals(image.x)
    np.testing.assert_array_equal(result, WHOLE)


def test_each_row_of_strips_is_read_once(threads):
    strips = Strips()
    np.testing.assert_array_equal(apply(OPERATOR, strips, MASK), WHOLE)
    assert [columns for _, columns in strips.reads] == [slice(0, 83)] * 4


def test_only_a_few_tiles_are_computed_ahead(threads):
    done = []
    operator = Operator(lambda image: done.append(1) or np.zeros(image.shape), side=4)
    results = map_tiles(operator, IMAGE)
    next(results)
    results.close()
    assert len(done) <= 2 * threads + 1
    assert not [t for t in threading.enumerate() if t.name.startswith("texgeo-")]


def test_threads_share_the_strips_of_a_row(threads):
    strips = Strips()
    strips.thread_safe = True
    np.testing.assert_array_equal(apply(replace(OPERATOR, side=32), strips, MASK), WHOLE)
    assert (len(strips.reads) > 2) == (threads > 1)


def test_tiles_with_vast_results_take_turns(threads):
    seen = set()
    operator = Operator(
        lambda image: seen.add(threading.get_ident()) or np.zeros(image.shape), f"V{2**25}", side=8
    )
    list(map_tiles(operator, IMAGE))
    assert seen == {threading.get_ident()}


@pytest.mark.parametrize(("cores", "each"), [(3, 1), (16, 4), (64, 8)])
def test_tiles_that_take_much_memory_run_few_at_a_time(cores, each):
    workers, shares = set(), set()

    def noting(image):
        workers.add(threading.get_ident())
        shares.add(texgeo.get_config()["threads"])
        return blur_and_phase(image)

    texgeo.set_num_threads(cores)
    try:
        result = apply(
            replace(OPERATOR, function=noting, most_tiles=4, threads_a_tile=8), IMAGE, MASK
        )
    finally:
        texgeo.set_num_threads(None)
    assert np.array_equal(result, WHOLE)
    assert len(workers) <= 4
    assert shares == {each}
