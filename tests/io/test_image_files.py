import io
import re
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from texgeo import read_image, read_labels, write_image
from texgeo.io.plain_tiff import open_plain_tiff


@pytest.fixture
def deep(rng):
    return rng.integers(0, 2**16, (20, 30, 3), dtype=np.uint16)


@pytest.fixture
def colour(deep):
    return (deep >> 8).astype(np.uint8)


@pytest.mark.parametrize(
    "name", ["a.png", "a.PNG", "a.TIFF", "a.bmp", "a.ppm", "a.webp", "é ü.png"]
)
def test_lossless_formats_are_exact(tmp_path, colour, name):
    Image.fromarray(colour).save(tmp_path / name, lossless=True)
    assert_array_equal(read_image(tmp_path / name), colour, strict=True)


@pytest.mark.parametrize("suffix", [".png", ".pgm", ".tif", ".bmp"])
def test_grey_stays_two_dimensional(tmp_path, colour, suffix):
    Image.fromarray(colour[..., 0]).save(tmp_path / f"a{suffix}")
    assert_array_equal(read_image(tmp_path / f"a{suffix}"), colour[..., 0], strict=True)


@pytest.mark.parametrize("channels", [0, slice(None)])
def test_sixteen_bits_keep_their_depth(tmp_path, deep, channels):
    pixels = deep[..., channels].copy()
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    header = b"P%d 30 20 65535\n" % (3 + pixels.ndim)
    (tmp_path / "a.pnm").write_bytes(header + pixels.astype(">u2").tobytes())
    tifffile.imwrite(tmp_path / "a.tif", pixels, compression="lzw", byteorder=">")
    np.save(tmp_path / "a.npy", pixels.astype(">u2"))
    for path in tmp_path.iterdir():
        assert_array_equal(read_image(path), pixels, strict=True)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "i4"])
def test_tiff_sample_types(tmp_path, rng, dtype):
    pixels = (100 * rng.normal(size=(9, 11))).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", pixels, byteorder=">")
    assert_array_equal(read_image(tmp_path / "a.tif"), pixels)


@pytest.mark.parametrize("bands", [2, 4, 6])
def test_bands_are_not_taken_for_alpha(tmp_path, rng, bands):
    planes = rng.integers(0, 3, (bands, 9, 11), dtype=np.uint16)
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, planes, photometric="minisblack", planarconfig="separate")
    assert_allclose(np.atleast_3d(read_image(path)).mean(axis=-1), planes.mean(axis=0))
    assert_array_equal(read_image(path, band=2), planes[1])
    with pytest.raises(ValueError, match=f"from 1 to {bands}"):
        read_image(path, band=7)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".gif"])
def test_palettes_give_colours_but_label_images_give_indices(tmp_path, colour, suffix):
    picture = Image.fromarray(colour).quantize(7)
    picture.save(path := tmp_path / f"a{suffix}")
    assert_array_equal(read_image(path)[..., :3], picture.convert("RGB"))
    assert_array_equal(read_labels(path), picture)


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
@pytest.mark.parametrize("mode", ["CMYK", "RGB"])
def test_inks_and_jpeg_give_colours(tmp_path, mode, suffix):
    picture = Image.new("CMYK", (16, 16), (200, 30, 90, 60))
    picture.convert(mode).save(tmp_path / f"a{suffix}")
    assert_allclose(read_image(tmp_path / f"a{suffix}"), picture.convert("RGB"), atol=3)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, colour, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(colour).save(path := tmp_path / f"a{suffix}", exif=exif, lossless=True)
    with Image.open(io.BytesIO(path.read_bytes())) as picture:
        assert_allclose(read_image(path), ImageOps.exif_transpose(picture), atol=2)


def test_alpha_nodata_and_inverted_grey(tmp_path, colour):
    rgba = np.dstack([colour, colour[..., 0] // 128 * 255])
    for name in ("a.png", "a.tif"):
        Image.fromarray(rgba).save(tmp_path / name)
        assert_array_equal(read_image(tmp_path / name), rgba)
    grey = np.array([[0, -9999], [3, 4]], np.int16)
    tifffile.imwrite(tmp_path / "b.tif", grey, extratags=[(42113, "s", 0, "-9999")])
    assert read_image(tmp_path / "b.tif").tolist() == [[0, None], [3, 4]]
    tifffile.imwrite(tmp_path / "c.tif", colour[..., 0], photometric="miniswhite")
    assert_array_equal(read_image(tmp_path / "c.tif"), 255 - colour[..., 0])


@pytest.mark.parametrize("nodata", ["-3.40282346638528860e+38", "-3.40282e+38"])
def test_the_extreme_float_as_nodata(tmp_path, nodata):
    pixels = np.float32([[0, np.finfo("f4").min]])
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[(42113, "s", 0, nodata)])
    assert read_image(tmp_path / "a.tif").tolist() == [[0, None]]


def test_thumbnails_and_damaged_metadata_are_passed_over(tmp_path, colour):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(colour[::4, ::4], subfiletype=1)
        tiff.write(colour)
    Image.fromarray(colour).save(tmp_path / "b.jpg", exif=b"Exif\0\0no tags at all")
    assert_array_equal(read_image(tmp_path / "a.tif"), colour)
    assert read_image(tmp_path / "b.jpg").shape == colour.shape


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_one_grey_can_be_transparent(tmp_path, dtype):
    Image.fromarray(np.array([[0, 7, 200]], dtype)).save(tmp_path / "a.png", transparency=7)
    top = np.iinfo(dtype).max
    assert read_image(tmp_path / "a.png").tolist() == [[[0, top], [7, 0], [200, top]]]
    assert read_labels(tmp_path / "a.png").tolist() == [[0, 0, 200]]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".ppm", ".webp", ".npy"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_truncated_files_are_named(tmp_path, colour, suffix, share):
    path = tmp_path / f"broken{suffix}"
    np.save(path, colour) if suffix == ".npy" else Image.fromarray(colour).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"broken{suffix}: "):
        read_image(path)


def test_huge_headers_are_refused(tmp_path, colour):
    png = bytearray(imagecodecs.png_encode(colour))
    png[16:24] = struct.pack(">II", 10**6, 10**6)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    (tmp_path / "a.pgm").write_bytes(b"P5 1000000 1000000 255\n0000")
    tifffile.imwrite(tmp_path / "a.tif", colour)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages.first.tags[tag].overwrite(10**6)
    for path in tmp_path.iterdir():
        for read in (read_image, read_labels):
            with pytest.raises(ValueError, match="limit"):
                read(path)


def test_label_images_are_not_held_to_the_limit_of_pillow(tmp_path, colour, monkeypatch):
    picture = Image.fromarray(colour).quantize(7)
    picture.save(tmp_path / "a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert_array_equal(read_labels(tmp_path / "a.png"), picture)


def test_what_is_not_one_image_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object))
    np.save(tmp_path / "b.npy", np.zeros(5))
    tifffile.imwrite(tmp_path / "c.tif", np.zeros((5, 8, 8), np.uint8))
    for shape in [(3, 20, 30), (40, 20, 20)]:
        np.save(tmp_path / f"{shape}.npy", np.zeros(shape))
        tifffile.imwrite(tmp_path / "pages.tif", np.zeros((8, 8)), append=True)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=re.escape(path.name)):
            read_image(path)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".npy"])
def test_written_images_read_back(tmp_path, deep, suffix):
    write_image(tmp_path / f"a{suffix}", deep[..., 0])
    assert_array_equal(read_image(tmp_path / f"a{suffix}"), deep[..., 0], strict=True)


def as_pillow_shows(path):
    with Image.open(path) as picture:
        mode = "RGBA" if picture.has_transparency_data else "RGB"
        return np.array(ImageOps.exif_transpose(picture).convert(mode))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
@pytest.mark.parametrize(
    "suffix", [".png", ".jpg", ".tif", ".bmp", ".gif", ".webp", ".ppm", ".jp2", ".avif"]
)
def test_whatever_pillow_writes_reads_as_it_shows_it(tmp_path, colour, suffix, mode):
    opacity = np.where(colour[..., :1] > 60, 255, 0).astype(np.uint8)
    picture = Image.fromarray(np.dstack([colour, opacity]) if "A" in mode else colour).convert(mode)
    try:
        picture.save(path := tmp_path / f"a{suffix}")
    except (OSError, ValueError):
        pytest.skip("the format has no such mode")
    found = np.atleast_3d(read_image(path))
    found = found * 255 if found.max() == 1 else found
    found = found[..., [0, 0, 0, 1][: found.shape[2] + 2]] if found.shape[2] < 3 else found
    assert_allclose(found, as_pillow_shows(path), atol=1)


def test_a_bmp_without_an_alpha_mask_is_opaque(tmp_path, colour):
    header = struct.pack("<2sI4xI3I2H24x", b"BM", 54 + 2400, 54, 40, 30, 20, 1, 32)
    rows = np.dstack([colour[::-1, :, ::-1], 0 * colour[..., 0]])
    (tmp_path / "a.bmp").write_bytes(header + rows.tobytes())
    assert_array_equal(read_image(tmp_path / "a.bmp"), colour)


@pytest.mark.parametrize("orientation", [2, 3, 6, 8])
def test_avif_rotation(tmp_path, colour, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(colour).save(path := tmp_path / "a.avif", exif=exif, speed=10)
    assert_array_equal(read_image(path), as_pillow_shows(path))


def test_deep_avif_and_jpeg_keep_their_depth(tmp_path, deep):
    values = deep[..., 0] >> 4
    (tmp_path / "a.avif").write_bytes(
        imagecodecs.avif_encode(values, 100, bitspersample=12, speed=10)
    )
    (tmp_path / "a.jpg").write_bytes(imagecodecs.jpeg8_encode(values, 100, bitspersample=12))
    for path in tmp_path.iterdir():
        assert_allclose(read_image(path), values, atol=2)


def test_premultiplied_alpha(tmp_path, deep, colour):
    alpha = deep[..., :1].astype(np.uint8)
    stored = np.dstack([colour * (alpha / 255), alpha]).astype(np.uint8)
    tifffile.imwrite(path := tmp_path / "a.tif", stored, extrasamples=["assocalpha"])
    assert_array_equal(read_image(path), as_pillow_shows(path))


@pytest.mark.parametrize("text", [b"P2\n# note\n2 1\n1000\n7 999\n", b"P5 2 1 1000 \0\7\3\xe7"])
def test_netpbm_values_are_not_rescaled(tmp_path, text):
    (tmp_path / "a.pgm").write_bytes(text)
    assert read_image(tmp_path / "a.pgm").tolist() == [[7, 999]]


def test_a_sound_file_is_not_called_damaged(tmp_path, colour, monkeypatch):
    Image.fromarray(colour).save(tmp_path / "a.png", "TGA")
    tifffile.imwrite(tmp_path / "b.tif", colour, photometric="cielab")
    tifffile.imwrite(tmp_path / "c.tif", colour)
    with tifffile.TiffFile(tmp_path / "c.tif", mode="r+") as tiff:
        tiff.pages.first.tags["Compression"].overwrite(34661)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"{path.name}: .*texgeo") as caught:
            read_image(path)
        assert not re.search("damaged|remove", str(caught.value).replace(str(path), ""))
    Image.fromarray(colour).save(tmp_path / "a.png")
    monkeypatch.setattr(imagecodecs, "png_decode", lambda content: np.empty(2**60, np.uint8))
    with pytest.raises(MemoryError, match=r"a\.png: there is not enough memory"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
@pytest.mark.parametrize("channels", [0, slice(None)])
def test_plain_tiffs_read_as_in_tifffile(tmp_path, deep, channels, dtype, compression):
    pixels, path = deep[..., channels].astype(dtype), tmp_path / "a.tif"
    options = {"photometric": "rgb" if channels else None, "predictor": compression == "zlib"}
    tifffile.imwrite(path, pixels, compression=compression, rowsperstrip=7, **options)
    assert open_plain_tiff(path.read_bytes())
    assert_array_equal(read_image(path), pixels, strict=True)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match=r"a\.tif"):
        read_image(path)
