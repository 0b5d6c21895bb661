"""The reader against tifffile, on TIFFs as microscopes and slide scanners save them."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from texgeo import band_roles, read_image
from texgeo.io import errors
from texgeo.io.rasters import open_raster

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
NAMES = ["DAPI", "GFP", "Cy5"]


@pytest.fixture
def channels(rng):
    return rng.integers(0, 256, (3, 40, 50), np.uint8)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "metadata": {"axes": "CYX", "Labels": NAMES}},
        {"imagej": True, "metadata": {"axes": "CYX", "Labels": NAMES}, "truncate": True},
        {"ome": True, "metadata": {"axes": "CYX", "Channel": {"Name": NAMES}}},
        {"ome": True, "metadata": {"Channel": {"Name": NAMES}}, "tile": (16, 32), "compression": 8},
    ],
)
def test_channels_stored_as_pages(channels, options):
    tifffile.imwrite("a.tif", channels, photometric="minisblack", **options)
    image = read_image("a.tif")
    assert band_roles(image) == "spectral"
    assert_array_equal(image, np.moveaxis(channels, 0, -1))
    with open_raster("a.tif", ["cy5", 1]) as raster:
        assert raster.names == ["Cy5", "DAPI"]
        assert_array_equal(raster[9:35, 20:44], image[9:35, 20:44, [2, 0]])


def test_separate_images_are_not_read_as_the_first(channels):
    with tifffile.TiffWriter("a.ome.tif") as tiff:
        tiff.write(channels[0])
        tiff.write(channels[1, 1:])
    with pytest.raises(ValueError, match="2 separate images"):
        read_image("a.ome.tif")


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_false_colours_are_only_for_display(rng, channels, dtype):
    table = rng.integers(0, 256, (3, 256), np.uint16) << 8
    extra = [(320, 3, table.size, table.ravel())] if dtype == "u2" else []
    options = {"extratags": extra} if extra else {"colormap": table}
    tifffile.imwrite("a.tif", channels[0].astype(dtype), imagej=True, **options)
    assert_array_equal(read_image("a.tif"), channels[0])


@pytest.mark.parametrize(("dtype", "options"), [("f4", {}), ("i2", {}), ("u1", {"imagej": True})])
def test_white_is_zero_does_not_change_measurements(channels, dtype, options):
    tifffile.imwrite("a.tif", channels[0].astype(dtype), **options)
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["PhotometricInterpretation"].overwrite(0)
    assert_array_equal(read_image("a.tif"), channels[0])


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "bigtiff": True},
        {"compression": "lzw", "predictor": True, "rowsperstrip": 7},
        {"compression": "zstd", "rowsperstrip": 40},
        {"compression": "jpeg2000", "tile": (32, 16)},
        {"tile": (16, 16)},
    ],
)
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_windows_are_those_of_the_whole(channels, planar, options, orientation):
    deep = channels * np.uint16(200)
    image = np.moveaxis(deep, 0, -1)
    options = options | {"planarconfig": planar, "extratags": [(274, 3, 1, orientation)]}
    tifffile.imwrite("a.tif", image if planar == "contig" else deep, photometric="rgb", **options)
    image = np.rot90(image, {1: 0, 3: 2, 6: -1}[orientation])
    with open_raster("a.tif") as raster:
        for window in (np.s_[:, :], np.s_[5:33, 17:39], np.s_[39:, 1:], np.s_[8:20, :]):
            assert_array_equal(raster[window], image[window], strict=True)


@pytest.mark.parametrize("kind", ["svs", "ome.tif"])
def test_a_slide_is_read_by_windows(monkeypatch, kind):
    tile = np.dstack(np.mgrid[:256, :256, :1]).astype(np.uint8)
    options = {"tile": (256, 256), "compression": "jpeg", "photometric": "rgb", "dtype": "u1"}
    named = {"metadata": {"Name": "label"}} if kind == "ome.tif" else {"metadata": None}
    with tifffile.TiffWriter(f"a.{kind}") as tiff:
        whole = {"subifds": 1} if kind == "ome.tif" else {"description": "Aperio Image", **named}
        tiff.write(iter([tile] * 64), shape=(2048, 2048, 3), **options, **whole)
        tiff.write(iter([tile] * 4), shape=(512, 512, 3), subfiletype=kind != "svs", **options)
        tiff.write(tile[:90], **named)
    monkeypatch.setattr(errors, "MAX_VALUES", 2**20)
    with pytest.raises(ValueError, match="limit"):
        read_image(f"a.{kind}")
    with open_raster(f"a.{kind}") as raster:
        assert (raster.shape, raster.roles, raster.position) == ((2048, 2048, 3), "rgb", None)
        tracemalloc.start()
        window = raster[1024:1280, 1792:]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert_allclose(window, tile, atol=4)
    assert peak < 2**20


@pytest.mark.parametrize("shape", [(86, 83, 204), (145, 145, 200), (64, 27, 25), (9, 200, 3)])
@pytest.mark.parametrize("order", "CF")
def test_hyperspectral_arrays(rng, shape, order):
    cube = np.asarray(rng.integers(0, 256, shape, np.uint8), order=order)
    np.save("a.npy", cube)
    assert_array_equal(read_image("a.npy"), cube)
    with open_raster("a.npy", [3, 1]) as raster:
        assert_array_equal(raster[2:7, 5:], cube[2:7, 5:, [2, 0]])


@pytest.mark.parametrize(("last", "roles"), [(255, "rgba"), (90, "spectral")])
def test_all_windows_of_an_array_have_the_roles_of_the_whole(last, roles):
    pixels = np.full((9, 9, 4), 255, np.uint8)
    pixels[0, 0, 3], pixels[8, 8, 3] = 0, last
    np.save("a.npy", pixels)
    assert band_roles(read_image("a.npy")) == band_roles(pixels) == roles
    with open_raster("a.npy") as raster:
        assert np.ma.is_masked(raster[:2, :2]) == (roles == "rgba")


def test_a_line_scan_may_be_very_long():
    scan = np.arange(2 * 600_000, dtype=np.uint16).reshape(-1, 2)
    tifffile.imwrite("a.tif", scan)
    with open_raster("a.tif") as raster:
        assert_array_equal(raster[599_000:, :], scan[599_000:])


def test_channels_in_several_ome_files(channels):
    planes = "".join(
        f'<TiffData FirstC="{n}" PlaneCount="1"><UUID FileName="{n}.ome.tif">u{n}</UUID></TiffData>'
        for n in range(3)
    )
    sizes = 'SizeX="50" SizeY="40" SizeC="3" SizeZ="1" SizeT="1"'
    pixels = f'<Pixels DimensionOrder="XYCZT" Type="uint8" {sizes}>{planes}</Pixels>'
    for n, channel in enumerate(channels):
        document = f'<?xml version="1.0"?><OME UUID="u{n}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(f"{n}.ome.tif", channel, description=document, metadata=None)
    for name in ("0.ome.tif", "1.ome.tif"):
        assert_array_equal(read_image(name), np.moveaxis(channels, 0, -1))
    Path("2.ome.tif").unlink()
    with pytest.raises(ValueError, match="plane 3 of its stack is missing"):
        read_image("0.ome.tif")


@pytest.mark.parametrize("metadata", [None, {}, {"axes": "YX"}])
def test_pages_of_several_shapes_are_not_read_as_the_first(channels, metadata):
    for name, other in {"a.tif": channels[1, 5:], "b.tif": channels[0, ::2, ::2]}.items():
        with tifffile.TiffWriter(name) as tiff:
            tiff.write(channels[0], metadata=metadata)
            tiff.write(other, metadata=metadata)
    with pytest.raises(ValueError, match="separate images"):
        read_image("a.tif")
    assert_array_equal(read_image("b.tif"), channels[0])


def test_an_unmarked_thumbnail_may_come_first(channels):
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(channels[0, ::4, ::4])
        tiff.write(channels[0])
    assert_array_equal(read_image("a.tif"), channels[0])


@pytest.mark.parametrize("count", [2, 5, 10])
def test_bands_that_tifffile_saves_as_narrow_pages(rng, count):
    image = rng.integers(0, 4000, (40, 50, count), np.uint16)
    tifffile.imwrite("a.tif", image)
    assert_array_equal(read_image("a.tif"), image)
    assert_array_equal(read_image("a.tif", band=2), image[..., 1])
