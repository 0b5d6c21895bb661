"""The reader against rasterio, on files that GDAL wrote."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio.enums import ColorInterp

from oracles.scenes import GRID, open_scene, write_scene
from texgeo import band_roles, find_images, read_image
from texgeo.io import formats, gdal, tiff
from texgeo.io.rasters import open_raster

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
VRT = """<VRTDataset rasterXSize="50" rasterYSize="40"><VRTRasterBand dataType="Byte" band="1">
<SimpleSource><SourceFilename relativeToVRT="1">{}</SourceFilename></SimpleSource>
</VRTRasterBand></VRTDataset>"""


@pytest.fixture
def bands(rng):
    return rng.integers(1, 128, (40, 50, 6), np.uint8)


@pytest.fixture(params=["tifffile", "GDAL"])
def either_library(request, monkeypatch):
    """A TIFF reads the same when a file beside it has GDAL decode it."""
    if request.param == "GDAL":
        monkeypatch.setattr(formats, "open_plain_tiff", lambda content: None)
        monkeypatch.setattr(tiff, "_needs_gdal", lambda page: True)


@pytest.mark.parametrize(
    ("dtype", "count", "options"),
    [
        ("u1", 1, {}),
        ("u1", 3, {"compress": "jpeg", "photometric": "ycbcr", "tiled": True}),
        ("u1", 3, {"compress": "webp", "webp_lossless": True}),
        ("i1", 2, {"compress": "packbits", "interleave": "band"}),
        ("u2", 3, {"nbits": 12}),
        ("u2", 4, {"compress": "lzw", "predictor": 2, "blockysize": 7}),
        ("i2", 6, {"compress": "zstd", "tiled": True, "blockxsize": 16, "blockysize": 32}),
        ("i4", 5, {"endianness": "big", "interleave": "band", "bigtiff": True}),
        ("f4", 2, {"compress": "deflate", "predictor": 3}),
        ("f4", 1, {"compress": "lerc"}),
        ("f8", 3, {"driver": "COG", "blocksize": 128}),
        ("u1", 1, {"driver": "JP2OpenJPEG"}),
        ("u2", 2, {"driver": "JP2OpenJPEG"}),
        ("i2", 6, {"driver": "JP2OpenJPEG"}),
        ("u2", 3, {"driver": "PNG"}),
    ],
)
@pytest.mark.parametrize("nodata", [None, 0])
def test_files_and_their_windows_read_as_in_rasterio(
    either_library, bands, dtype, count, options, nodata
):
    write_scene("a.tif", (bands[..., :count] | 1).astype(dtype), nodata=nodata, **options)
    with open_scene("a.tif") as file:
        expected = np.moveaxis(file.read(), 0, -1).squeeze()
    with open_raster("a.tif") as raster:
        assert (raster.shape, raster.dtype) == (expected.shape, expected.dtype)
        assert_array_equal(np.asarray(raster[:, :]), expected, strict=True)
        for window in (np.s_[5:33, 17:49], np.s_[39:99, :1], np.s_[::7, 3::5], np.s_[4:4, :]):
            assert_array_equal(raster[window], expected[window])
        assert raster.position.transform == GRID["transform"]
    assert_array_equal(read_image("a.tif", count), np.atleast_3d(expected)[..., -1])


@pytest.mark.parametrize("nodata", [None, 0])
def test_threads_read_at_once(either_library, bands, nodata):
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}
    write_scene("a.tif", bands, nodata=nodata, **tiles)
    windows = [np.s_[n % 30 : n % 30 + 10, n % 23 :] for n in range(200)]
    with open_raster("a.tif") as raster, ThreadPoolExecutor(8) as pool:
        assert raster.block_shape == (16, 16)
        for window, found in zip(windows, pool.map(raster.__getitem__, windows), strict=True):
            assert_array_equal(found, bands[window])


def test_bands_by_number_name_or_list(either_library, bands):
    write_scene("a.tif", bands[..., :3].astype("u2"), descriptions=["B4", "B8", "B11"])
    assert band_roles(read_image("a.tif")) == "spectral"
    assert_array_equal(read_image("a.tif", "b8"), bands[..., 1])
    with open_raster("a.tif", ["B11", 1, "2"]) as raster:
        assert (raster.names, raster.numbers) == (["B11", "B4", "B8"], [3, 1, 2])
        assert_array_equal(raster[:, :], bands[..., [2, 0, 1]])
    for band in (0, 4, -1, 1.5, True, "nir", [1, 9]):
        with pytest.raises(ValueError, match="from 1 to 3, or by name: B4, B8, B11"):
            read_image("a.tif", band)


def test_only_declared_colours_are_rgb(either_library, bands):
    kinds = [ColorInterp.blue, ColorInterp.green, ColorInterp.red]
    write_scene("a.tif", bands[..., :3], photometric="minisblack", colorinterp=kinds)
    assert band_roles(read_image("a.tif")) == "rgb"
    assert_array_equal(read_image("a.tif"), bands[..., 2::-1])
    assert band_roles(read_image("a.tif", [1, 2, 3])) == "spectral"


@pytest.mark.parametrize("driver", ["GTiff", "JP2OpenJPEG"])
@pytest.mark.parametrize("nodata", [None, 0])
def test_a_fourth_band_is_data_unless_it_is_a_mask(either_library, bands, driver, nodata):
    pixels = bands[..., :4].copy()
    pixels[:30, :, 3] = 0
    kinds = [ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha]
    write_scene("infrared.jp2", pixels, driver, nodata=nodata, colorinterp=kinds)
    image = read_image("infrared.jp2")
    assert band_roles(image) == "spectral" and not np.ma.is_masked(image)
    assert_array_equal(image, pixels)
    pixels[30:, :, 3], pixels[30, :9, 3] = 255, 99
    write_scene("masked.jp2", pixels, driver, nodata=nodata, colorinterp=kinds)
    with open_raster("masked.jp2") as raster:
        assert raster.roles == "rgb"
        assert_array_equal(raster[:, :].mask[..., 0], pixels[..., 3] == 0)
    assert_array_equal(np.ma.filled(read_image("masked.jp2", 4), 0), pixels[..., 3])


def test_scale_and_offset_apply_after_nodata(either_library, bands):
    stored = bands[..., :2].astype("u2")
    write_scene("a.tif", stored, scales=[1e-4, 2], offsets=[-0.1, 1e9], nodata=7)
    assert_allclose(read_image("a.tif").data, stored * [1e-4, 2] + [-0.1, 1e9], rtol=1e-12)
    with open_raster("a.tif", scaled=False) as raster:
        assert_array_equal(np.asarray(raster[:, :]), stored, strict=True)
    first = read_image("a.tif", 1, nodata=9)
    assert first.dtype == np.float32
    assert_array_equal(first.mask, np.isin(stored[..., 0], (7, 9)))


@pytest.mark.parametrize(
    "form", ["inside", "beside", "aux", "sparse", "lerc", "given", "png", "jpeg", "jp2", "vrt"]
)
def test_missing_pixels_in_every_form(bands, form):
    missing = np.broadcast_to(np.arange(50) < 16, (40, 50))
    pixels, options = np.where(missing, 0, bands[..., 0]), {}
    drivers = {"png": "PNG", "jpeg": "JPEG", "jp2": "JP2OpenJPEG"}
    name = f"a.{form if form in (*drivers, 'vrt') else 'tif'}"
    if form in ("inside", "beside", *drivers):
        write_scene("first.tif", pixels, mask=~missing)
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=form == "inside"):
            rasterio.shutil.copy("first.tif", name, driver=drivers.get(form, "GTiff"))
    elif form == "sparse":
        tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True}
        write_scene(name, np.where(missing, -9999, pixels.astype("f4")), nodata=-9999, **tiles)
    elif form == "lerc":
        write_scene(name, np.where(missing, np.nan, pixels), compress="lerc")
    elif form == "vrt":
        write_scene("first.tif", pixels, nodata=0)
        rasterio.shutil.copy("first.tif", name, driver="VRT")
    else:
        write_scene(name, pixels)
        options = {"nodata": 0} if form == "given" else {}
    if form == "aux":
        band = '<PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand>'
        Path("a.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert_array_equal(np.ma.masked_invalid(read_image(name, **options)).mask, missing)


@pytest.mark.parametrize(("dtype", "left_out"), [("u1", [1, 0, 0]), ("u2", [1, 1, 0])])
def test_one_dark_channel_of_eight_bits_is_a_colour(either_library, dtype, left_out):
    write_scene("a.tif", np.array([[[0, 0, 0], [0, 9, 9], [9, 9, 9]]], dtype), nodata=0)
    assert read_image("a.tif").mask[0, :, 2].tolist() == left_out


@pytest.mark.parametrize("nodata", [None, 0])
def test_a_colour_table_gives_colours(either_library, nodata):
    table = {0: (0, 0, 0), 1: (9, 80, 200)}
    write_scene("a.tif", np.uint8([[0, 1]]), colormap=table, nodata=nodata, photometric="palette")
    assert read_image("a.tif").tolist() == [[[None if nodata == 0 else 0] * 3, [9, 80, 200]]]
    assert read_image("a.tif", "green")[0, 1] == 80


@pytest.mark.parametrize("name", ["caf\udce9.tif", "caf\udce9/a.tif"])
def test_a_latin_1_name(bands, name):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        write_scene("a.tif", bands[..., 0], mask=bands[..., 0] > 9)
    Path(name).parent.mkdir(exist_ok=True)
    for end in ("", ".msk"):
        Path(f"a.tif{end}").rename(name + end)
    with open_raster(name) as raster:
        assert_array_equal(raster[:, :].mask, bands[..., 0] <= 9)
        assert raster.position.crs == GRID["crs"]


def test_a_vrt_is_read_only_by_name(bands):
    Image.fromarray(bands[..., 0]).save("a.png")
    Path("inner.vrt").write_text(VRT.format("a.png"))
    Path("outer.vrt").write_text(VRT.format("inner.vrt"))
    assert_array_equal(read_image("outer.vrt"), bands[..., 0])
    assert find_images(".") == [Path("a.png")]
    Path("outer.vrt").rename("outer.tif")
    with pytest.raises(ValueError, match=r"end its name in \.vrt"):
        read_image("outer.tif")


@pytest.fixture
def server():
    """The address of a server of this test's own, which must hear nothing."""
    requests = []

    class Listener(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)

    with HTTPServer(("127.0.0.1", 0), Listener) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}"
        listener.shutdown()
    assert not requests


@pytest.mark.parametrize("prefix", ["", "/vsicurl/", "/vsizip//vsicurl/", "WMS:"])
def test_a_vrt_of_remote_files_is_refused(server, prefix):
    Path("inner.vrt").write_text(VRT.format(f"{prefix}{server}/a.tif"))
    Path("outer.vrt").write_text(VRT.format("inner.vrt"))
    for name in ("inner.vrt", "outer.vrt"):
        with pytest.raises(ValueError, match="nothing over a network"):
            read_image(name)


def test_no_other_file_reaches_a_server(server, bands):
    service = f"<GDAL_WMTS><GetCapabilitiesUrl>{server}/map</GetCapabilitiesUrl></GDAL_WMTS>"
    Path("service.tif").write_text(service)
    Path("a.vrt").write_text(VRT.format("service.tif"))
    for name, sidecar in (("b.tif", service), ("c.tif", VRT.format(f"/vsicurl/{server}/a.tif"))):
        write_scene(name, bands[..., 0])
        Path(f"{name}.msk").write_text(sidecar)
    for name in ("service.tif", "a.vrt", "b.tif", "c.tif"):
        with pytest.raises(ValueError, match=name):
            read_image(name)
    with pytest.raises(FileNotFoundError):
        read_image(f"{server}/a.tif")
    write_scene("d.tif", bands[..., 0])
    item = f'<MDI key="OVERVIEW_FILE">{server}/a.tif</MDI>'
    document = f'<SRS>{server}/crs</SRS><Metadata domain="OVERVIEWS">{item}</Metadata>'
    Path("d.tif.aux.xml").write_text(f"<PAMDataset>{document}</PAMDataset>")
    halved = '<SrcRect xOff="0" yOff="0" xSize="50" ySize="40"/>'
    halved += '<DstRect xOff="0" yOff="0" xSize="25" ySize="20"/></SimpleSource>'
    Path("d.vrt").write_text(VRT.format("d.tif").replace("</SimpleSource>", halved))
    for name in ("d.tif", "d.vrt"):
        with pytest.raises(ValueError, match="nothing over a network"):
            read_image(name)


def test_names_and_nodata_in_gdal_s_spelling(either_library):
    write_scene("a.tif", np.uint16([[[1, 2], [1, 3]]]), descriptions=['<µ & "m">', None])
    with open_scene("a.tif", "r+") as file:
        file.update_tags(note="anything")
    with open_raster("a.tif") as raster:
        assert raster.names == ['<µ & "m">', "band 2"]
    with open_scene("a.tif", "r+") as file:
        file.update_tags(NODATA_VALUES="1 2")
    assert read_image("a.tif").tolist() == [[[None, None], [1, 3]]]


def test_gdal_s_cache_is_limited_only_while_a_large_scene_is_open(bands, monkeypatch):
    monkeypatch.setattr(gdal, "_LARGE_BYTES", 2**20)
    monkeypatch.setattr(gdal, "_CACHE_BYTES", 2**20)
    write_scene("a.tif", np.ones((2000, 600), np.uint8), blockysize=1)
    before = rasterio.env.get_gdal_config("GDAL_CACHEMAX")
    with ThreadPoolExecutor(1) as pool:
        first, second = pool.map(open_raster, ["a.tif"] * 2)
    first.close()
    assert rasterio.env.get_gdal_config("GDAL_CACHEMAX") == 2**20
    second.close()
    assert rasterio.env.get_gdal_config("GDAL_CACHEMAX") == before


def test_infrared_is_found_in_a_small_footprint():
    pixels = np.zeros((3000, 8, 4), np.uint8)
    pixels[300:400] = 90
    write_scene("a.tif", pixels)
    assert band_roles(read_image("a.tif")) == "spectral"


def test_a_mask_beside_a_file_may_be_in_capitals(bands):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        write_scene("A.TIF", bands[..., 0], mask=bands[..., 0] > 9)
    Path("A.TIF.msk").rename("A.TIF.MSK")
    assert_array_equal(read_image("A.TIF").mask, bands[..., 0] <= 9)
