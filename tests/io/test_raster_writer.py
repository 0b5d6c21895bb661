import errno
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

from oracles.scenes import GRID, open_scene, write_scene
from texgeo import band_roles, declare_bands, read_image, read_labels, read_strokes, write_image
from texgeo.io import geotiff
from texgeo.io.rasters import Grid, open_raster
from texgeo.io.writers import create_raster

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
GREY = np.ones((40, 50), np.uint8)
POINTS = [GroundControlPoint(r, c, 2 * c, 90 - r) for r, c in ((0, 0), (40, 0), (10, 50))]


def write(path, values, like=None, side=170, **options):
    names = [f"band {n}é" for n in range(np.atleast_3d(values).shape[2])]
    windows = [
        np.s_[row : row + side, column : column + side]
        for row in range(0, values.shape[0], side)
        for column in range(0, values.shape[1], side)
    ]
    with (
        create_raster(path, like or Grid(values.shape), values.dtype, names, **options) as put,
        ThreadPoolExecutor(3) as pool,
    ):
        list(pool.map(lambda window: put(window, values[window]), windows[::-1]))


@pytest.mark.parametrize("side", [170, 256, 999])
@pytest.mark.parametrize(("dtype", "count"), [("f4", 3), ("u1", 1), ("i8", 2)])
def test_windows_in_any_order_from_any_thread(rng, side, dtype, count):
    values = rng.integers(1, 9, (300, 530, count)).astype(dtype)
    for name in ("a.tif", "a.npy"):
        write(name, values, side=side, tags={"window": 7})
        assert_array_equal(np.asarray(read_image(name)), values.squeeze(), strict=True)
    assert_array_equal(np.load("a.npy"), values.squeeze())
    assert_array_equal(tifffile.imread("a.tif"), np.moveaxis(values, -1, 0).squeeze())
    with open_scene("a.tif") as file:
        assert_array_equal(file.read(), np.moveaxis(values, -1, 0))
        assert (file.descriptions[0], file.tags()["window"]) == ("band 0é", "7")


@pytest.mark.parametrize("big", [False, True])
def test_one_tile_and_bigtiff(monkeypatch, big):
    monkeypatch.setattr(geotiff, "_CLASSIC_BYTES", 0 if big else 2**30)
    write("a.tif", GREY)
    with tifffile.TiffFile("a.tif") as tiff:
        assert tiff.is_bigtiff == big
    assert_array_equal(read_image("a.tif"), GREY)


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_labels_keep_their_numbers_and_show_their_colours(name):
    labels = np.uint8([[0, 1, 7, 7, 7]])
    write(name, labels, colours={1: (255, 0, 0), 7: (255, 255, 255)})
    assert_array_equal(read_labels(name), labels)
    with Image.open(name) as picture:
        assert np.array(picture.convert("RGB"))[0, 1:3].tolist() == [[255, 0, 0], [255] * 3]


@pytest.mark.parametrize("output", ["out.tif", "out.png"])
@pytest.mark.parametrize("form", ["tags", "boxes", "world", "points", "bare points", "rpc"])
def test_the_position_is_kept(form, output):
    if form == "world":
        Image.fromarray(GREY).save("a.jpg")
        Path("a.jgw").write_text("10\n0\n0\n-10\n500005\n3999995\n")
    elif "points" in form:
        crs = rasterio.CRS() if "bare" in form else GRID["crs"]
        write_scene("a.jpg", GREY, transform=None, gcps=POINTS, crs=crs)
    elif form == "rpc":
        terms = [[1.0] + [0.5] * 19]
        rpcs = RPC(1, 2, 3, 4, *terms * 2, 5, 6, 7, 8, *terms * 2, 9, 10)
        write_scene("a.jpg", GREY, transform=None, crs=None, rpcs=rpcs)
    else:
        write_scene("a.jpg", GREY, "JP2OpenJPEG" if form == "boxes" else "GTiff")
    with open_raster("a.jpg") as raster:
        write(output, GREY, raster)
        coarse = raster.coarsened(2, (20, 25), (1, 0)).position
    with open_scene(output) as file:
        if "points" in form:
            assert [(p.row, p.x) for p in file.gcps[0]] == [(p.row, p.x) for p in POINTS]
            assert (file.gcps[1] or None) == (crs or None)
        elif form == "rpc":
            assert (file.rpcs.line_off, file.rpcs.samp_scale) == (5, 10)
            assert (coarse.rpcs.line_off, coarse.rpcs.samp_scale) == (1.75, 5)
        else:
            assert file.transform == GRID["transform"]
            assert file.crs == (None if form == "world" else GRID["crs"])


@pytest.mark.parametrize("profile", [{}, {"transform": None, "gcps": POINTS}])
def test_a_coarser_grid_lies_on_the_same_ground(profile):
    write_scene("a.tif", GREY, **profile)
    with open_raster("a.tif") as fine:
        write("b.tif", GREY[:4, :5], fine.coarsened(8, (4, 5), (3, 6)))
        with open_raster("b.tif") as coarse:
            corner = coarse.position.pixel_to_ground() @ [2, 1, 1]
        assert_allclose(corner, fine.position.pixel_to_ground() @ [6 + 16, 3 + 8, 1])


@pytest.mark.parametrize("writer", [write, write_image])
def test_no_stale_file_is_left_beside_an_output(writer):
    for name in ("a.tif", "a.tif.ovr", "a.tif.aux.xml", "a.tif.msk", "a.tfw", "a.TFW", "a.wld"):
        Path(name).touch()
    others = {Path(name) for name in ("b.tif", "b.jpg", "b.wld", "b.jgw")}
    for path in others:
        path.touch()
    writer("a.tif", GREY)
    writer("b.tif", GREY)
    assert set(Path().iterdir()) == {Path("a.tif"), *others}


@pytest.mark.parametrize("writer", [write, write_image])
@pytest.mark.parametrize("name", ["a.tif", "a.npy", "a.png"])
def test_a_failed_write_gives_the_true_cause_and_loses_nothing(rng, capfd, writer, name):
    Path(name).write_bytes(b"old")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError) as caught:
            writer(name, rng.integers(0, 256, (300, 300), np.uint8))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, name)
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]
    assert not capfd.readouterr().err


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    ("name", "dtype"), [("a.png", "u1"), ("a.png", "u2"), ("a.tif", "u1"), ("a.tif", ">f4")]
)
@pytest.mark.parametrize("roles", ["grey", "grey-alpha", "rgb", "rgba"])
def test_images_read_back_the_same(rng, name, dtype, roles, masked):
    count = ["grey", "grey-alpha", "rgb", "rgba"].index(roles) + 1
    image = rng.integers(1, 200, (9, 11, count)).astype(dtype)
    image = image[..., 0] if roles == "grey" else declare_bands(image, roles)
    if masked:
        image = np.ma.masked_array(image)
        image[2:4, 5:] = np.ma.masked
    write_image(name, image)
    found = read_image(name)
    assert band_roles(found) == roles
    if masked and name == "a.png" and roles in ("grey-alpha", "rgba"):
        image = np.dstack([image.data[..., :-1], image[..., -1].filled(0)])
    assert found.tolist() == image.tolist()


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_spectral_bands_read_back_as_such(rng, count):
    image = declare_bands(rng.integers(0, 2, (9, 11, count), np.uint8) * 255, "spectral")
    write_image("a.tif", image)
    assert band_roles(read_image("a.tif")) == "spectral"
    assert_array_equal(read_image("a.tif"), image)
    with pytest.raises(ValueError, match="cannot hold"):
        write_image("a.png", image)


def test_a_mask_is_never_dropped():
    write_image("a.npy", np.ma.masked_equal([[1.0, 2.0]], 2))
    assert_array_equal(read_image("a.npy"), [[1, np.nan]])
    with pytest.raises(ValueError, match="cannot hold the mask"):
        write_image("a.npy", np.ma.masked_equal([[1, 2]], 2))


def test_a_table_may_say_that_its_colours_are_the_labels():
    colours = {1: (255, 0, 0), 2: (0, 0, 0), 3: (9, 9, 9)}
    write("a.tif", np.uint8([[0, 1, 2, 3]]), colours=colours, tags={"labels": "colours"})
    for read in (read_labels, lambda path: read_strokes(path).filled()):
        assert read("a.tif").tolist() == [[0, 0x1FF0000, 0x1000000, 9]]


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_turned_photograph_stays_on_its_ground(orientation):
    exif, picture = Image.Exif(), Image.new("L", (50, 40))
    exif[274] = orientation
    picture.putpixel((7, 3), 255)
    picture.save("a.png", exif=exif)
    Path("a.pgw").write_text("10\n0\n0\n-10\n500005\n3999995\n")
    with open_raster("a.png") as raster:
        [(row, column)] = np.argwhere(raster[:, :])
        ground = raster.position.pixel_to_ground() @ [column + 0.5, row + 0.5, 1]
    assert_allclose(ground, [500_075, 3_999_965, 1], rtol=1e-12)


def test_an_output_takes_nothing_from_its_input():
    write_scene("a.tiff", GREY)
    Path("a.tfw").touch()
    rasterio.shutil.copy("a.tiff", "a.vrt", driver="VRT")
    with open_raster("a.vrt") as raster:
        with pytest.raises(ValueError, match="also an input"):
            write("a.tiff", GREY, raster)
        write("a.tif", GREY, raster)
    assert Path("a.tfw").exists()
