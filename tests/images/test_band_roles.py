"""What the channels of an array are, and how that travels with it."""

import pickle
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from PIL import Image

import texgeo
from texgeo.images.batches import as_batch, as_image

PIXELS = np.random.default_rng(0).integers(1, 255, (24, 20, 4), dtype=np.uint8)


def describe(images):
    return texgeo.swt2(images, levels=1)


def assert_reads_as(image, grey):
    np.testing.assert_allclose(describe([image]), describe([grey]), atol=1e-3)


@pytest.mark.parametrize("count", [2, 4])
def test_every_band_is_data(count):
    assert_reads_as(PIXELS[..., :count], PIXELS[..., :count].mean(axis=-1))


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(("dtype", "opaque"), [("u1", 255), (">u2", 65535), ("f4", 1)])
def test_a_channel_of_clear_and_opaque_is_alpha(count, dtype, opaque):
    image = PIXELS[..., :count].astype(dtype)
    image[..., -1] = opaque
    image[:3, :, -1] = 0
    assert_reads_as(image, np.ma.masked_array(image[..., :-1], image[..., [-1] * (count - 1)] == 0))


def test_soft_alpha_is_alpha_when_something_says_so():
    for image in (
        texgeo.declare_bands(PIXELS, "rgba"),
        Image.fromarray(PIXELS),
        xr.DataArray(PIXELS, {"band": list("RGBA")}, ("y", "x", "band")),
    ):
        assert_reads_as(image, PIXELS[..., :3])
    assert as_image(PIXELS, by_count=True).has_alpha
    assert not as_image(texgeo.declare_bands(PIXELS, "spectral"), by_count=True).has_alpha


def test_each_image_of_a_stack_decides_alone():
    opaque = np.dstack([PIXELS[..., :3], np.full((24, 20), 255, np.uint8)])
    images = [PIXELS, opaque, opaque, PIXELS]
    masks = np.random.default_rng(1).random((4, 24, 20)) > 0.1
    together = texgeo.HaralickFeatures(value_range=(0, 256)).transform(np.stack(images), masks)
    apart = texgeo.HaralickFeatures(value_range=(0, 256)).transform(images, list(masks))
    np.testing.assert_array_equal(together, apart)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x[2:, ::-1],
        lambda x: x.astype(">f4") / 2,
        lambda x: np.stack([x, x])[1],
        lambda x: np.ma.masked_array(x, np.zeros(x.shape, bool))[1:],
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: pickle.loads(pickle.dumps(np.ma.masked_equal(x, 0))),
        lambda x: texgeo.cut_tiles(x, 16)[0, 0],
        lambda x: da.from_array(x, 8)[2:],
        lambda x: texgeo.declare_bands(da.from_array(np.asarray(x), 8), "spectral")[2:],
    ],
)
def test_a_declaration_follows_the_pixels(change):
    image = change(texgeo.declare_bands(PIXELS[..., :3], "spectral"))
    assert texgeo.band_roles(image) == "spectral"
    assert_reads_as(image, np.asarray(image).mean(axis=-1))


def test_a_declaration_ends_with_its_channels():
    image = texgeo.declare_bands(PIXELS, "rgba")
    assert texgeo.band_roles(image[..., :3]) == "rgb"
    assert type(image[..., 0]) is type(image.mean(axis=-1)) is np.ndarray
    assert type(image.max()) is np.uint8
    with pytest.raises(ValueError, match="cannot be rgb"):
        texgeo.declare_bands(PIXELS, "rgb")


@pytest.mark.parametrize("shape", [(4, 3, 48, 40), (4, 1, 48, 48), (2, 10, 48, 48)])
def test_channels_first_is_refused(shape):
    with pytest.raises(ValueError, match="channel axis"):
        describe(np.zeros(shape))


@pytest.mark.parametrize("wrap", [np.asanyarray, np.ma.masked_array, da.from_array])
def test_a_declaration_holds_only_while_the_channels_are_last(wrap):
    moved = np.moveaxis(wrap(texgeo.declare_bands(PIXELS[..., :3], "spectral")), -1, 0)
    with pytest.raises(ValueError, match="channel axis"):
        describe([moved])
    assert describe(moved).shape[0] == 3
    assert texgeo.band_roles(np.moveaxis(moved, 0, -1)) == "spectral"


def test_another_process_finds_a_declaration():
    images = [texgeo.declare_bands(PIXELS[..., :2], roles) for roles in ("grey-alpha", "spectral")]
    program = "import pickle, sys; print(*(x.roles for x in pickle.load(sys.stdin.buffer)))"
    done = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps(images), capture_output=True, check=True
    )
    assert done.stdout.split() == [b"grey-alpha", b"spectral"]


def test_gain_leaves_alpha_alone():
    opaque = np.dstack([PIXELS[..., :3], np.full((24, 20), 255, np.uint8)])
    assert_reads_as(texgeo.apply_gain(opaque, 0.5), texgeo.apply_gain(PIXELS[..., :3], 0.5))


def test_spectra_are_not_taken_for_channels_first():
    assert as_image(np.zeros((86, 83, 204))).band_count == 204
    assert as_image(texgeo.declare_bands(np.zeros((3, 48, 48)), "spectral")).band_count == 48


def test_one_image_of_many_bands_is_no_batch():
    with pytest.raises(ValueError, match="channel axis"):
        describe(np.zeros((48, 48, 10)))
    image = np.zeros((48, 48, 30))
    with pytest.raises(ValueError, match="channel axis"):
        as_batch(image, bands=30)
    with pytest.raises(ValueError, match="channel axis"):
        as_batch(texgeo.declare_bands(image, "spectral"))


def test_a_data_array_is_read_by_its_names():
    image = xr.DataArray(np.moveaxis(PIXELS[..., :3], -1, 0), dims=("band", "y", "x"))
    assert_reads_as(image, PIXELS[..., :3].mean(axis=-1))
    assert_reads_as(texgeo.declare_bands(image, "rgb"), PIXELS[..., :3])
    np.testing.assert_array_equal(describe(image.expand_dims(time=2)), describe([image] * 2))


@pytest.mark.parametrize("bad", [np.zeros((0, 9)), np.zeros((2, 9, 9, 2))])
def test_an_error_carries_the_index_of_its_image(bad):
    with pytest.raises(texgeo.ImageError, match=r"^image 2 ") as caught:
        describe([PIXELS, PIXELS, bad])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.index, str(copy)) == (2, f"image 2 {caught.value.reason}")
