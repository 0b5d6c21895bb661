import warnings

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from rasterio import Affine
from scipy import ndimage

from oracles.scenes import write_scene
from texgeo import read_labels, read_strokes, write_image
from texgeo.io.labels import open_labels
from texgeo.io.rasters import open_raster
from texgeo.io.strokes import open_strokes

RED, GREEN, BLUE, BLACK = 0x1FF0000, 0x100FF00, 0x10000FF, 0x1000000
LINES = [(20, 15, 35, 110), (70, 20, 115, 100), (60, 115, 100, 115)]
CANVASES = {
    "grey": ("L", 0, [100, 200, 255], [100, 200, 255]),
    "black": ("RGB", "black", ["red", "#c81e5a", "white"], [RED, 0x1C81E5A, 255]),
    "white": ("RGB", "white", ["red", "#c81e5a", "black"], [RED, 0x1C81E5A, BLACK]),
    "layer": ("RGBA", (0, 0, 0, 0), ["red", "#c81e5a", "black"], [RED, 0x1C81E5A, BLACK]),
}


@pytest.fixture
def read(tmp_path):
    def call(picture, name="a.png"):
        if not isinstance(picture, Image.Image):
            picture = Image.fromarray(np.asarray(picture, getattr(picture, "dtype", np.uint8)))
        picture.save(tmp_path / name)
        return read_labels(tmp_path / name)

    return call


@pytest.fixture
def strokes(tmp_path):
    def call(picture, name="a.png"):
        picture.save(tmp_path / name)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*soft edges" if picture.mode == "L" else "none")
            return read_strokes(tmp_path / name).filled()

    return call


def paint(canvas, width, resample, lines=LINES):
    """Return strokes with soft edges, and the labels of the same strokes with hard ones."""
    mode, background, paints, labels = CANVASES[canvas]
    pictures = Image.new(mode, (1024, 1024), background), Image.new("I", (1024, 1024))
    for picture, fills in zip(pictures, (paints, labels), strict=True):
        for line, fill in zip(lines, fills, strict=True):
            ImageDraw.Draw(picture).line([8 * end + 3 for end in line], fill, int(8 * width))
    hard = pictures[1].resize((128, 128), Image.Resampling.NEAREST)
    return pictures[0].resize((128, 128), resample), np.array(hard)


def assert_same_strokes(found, clean, overlap):
    assert_array_equal(np.unique(found), np.unique(clean))
    for label in np.unique(clean):
        ours, theirs = found == label, clean == label
        assert (ours & theirs).sum() > overlap * (ours | theirs).sum()
        assert ndimage.binary_dilation(theirs, np.ones((5, 5)))[ours].all()


def test_a_colour_is_the_same_label_in_every_file(read, tmp_path):
    red, green, blue, grey = [255, 0, 0], [0, 255, 0], [0, 0, 255], [7] * 3
    assert read([[[0] * 3, red, green]]).tolist() == [[0, RED, GREEN]]
    assert read([[[255] * 3, red, blue, grey]], "a.tif").tolist() == [[0, RED, BLUE, 7]]
    assert read([[[9, 9, 9, 0], [*red, 255], [*blue, 90]]]).tolist() == [[0, RED, BLUE]]
    assert read([[[0] * 3, grey, [200] * 3]]).tolist() == [[0, 7, 200]]
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(np.uint16([[red, green]]) * 257))
    assert read_labels(tmp_path / "deep.png").tolist() == [[RED, GREEN]]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(
    "row", [[RED, 0, 7], [RED, 255, 255], [BLACK, BLACK, RED], [BLACK, 255, 0], [BLACK, 255]]
)
def test_colour_labels_read_back(tmp_path, suffix, row):
    write_image(tmp_path / f"a{suffix}", np.uint32([row]))
    assert read_labels(tmp_path / f"a{suffix}").tolist() == [row]


@pytest.mark.parametrize("resample", ["BOX", "BILINEAR"])
@pytest.mark.parametrize("width", [3, 5, 12])
@pytest.mark.parametrize("canvas", CANVASES)
def test_soft_edges_give_the_clean_strokes(strokes, canvas, width, resample):
    soft, clean = paint(canvas, width, Image.Resampling[resample])
    assert_same_strokes(strokes(soft), clean, 0.7)


@pytest.mark.parametrize("width", [3, 5, 12])
@pytest.mark.parametrize("canvas", CANVASES)
def test_ringing_makes_no_class(strokes, canvas, width):
    soft, clean = paint(canvas, width, Image.Resampling.LANCZOS)
    found = strokes(soft)
    # Overshoot changes the very colour of a narrow stroke.
    names = [np.median(found[clean == label]) for label in np.unique(clean)]
    assert len(set(names)) == 4
    assert_same_strokes(found, np.take(names, np.unique(clean, return_inverse=True)[1]), 0.7)


@pytest.mark.parametrize("canvas", CANVASES)
def test_soft_strokes_that_cross(strokes, canvas):
    lines = [(20, 15, 100, 110), (20, 100, 115, 20), (10, 90, 120, 85)]
    soft, clean = paint(canvas, 6, Image.Resampling.BOX, lines)
    assert_same_strokes(strokes(soft, "a.tif"), clean, 0.8)


@pytest.mark.parametrize("canvas", CANVASES)
def test_thin_soft_lines(strokes, canvas):
    soft, clean = paint(canvas, 1.5, Image.Resampling.BOX)
    assert_same_strokes(strokes(soft), clean, 0.4)


@pytest.mark.parametrize("opacity", [None, 1, 0.4])
def test_a_wide_soft_brush(read, opacity):
    clean = np.zeros((200, 200), np.uint32)
    clean[30:170, 30:60], clean[30:170, 130:160] = RED, BLUE
    red, blue = (ndimage.gaussian_filter(255.0 * (clean == label), 4) for label in (RED, BLUE))
    layers = [red, 0 * red, blue]
    if opacity:
        layers = [*(255 * (layer > 0) for layer in layers), opacity * (red + blue)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*soft edges")
        assert_same_strokes(read(np.dstack(layers).round().astype(np.uint8)), clean, 0.9)


def test_hard_lines_of_one_pixel_stay(strokes):
    soft, _ = paint("grey", 6, Image.Resampling.BOX)
    for line, value in {(5, 60, 60, 70): 50, (50, 5, 120, 8): 1, (3, 20, 3, 100): 128}.items():
        ImageDraw.Draw(soft).line(line, value)
    labels = strokes(soft)
    assert np.unique(labels).tolist() == [0, 1, 50, 100, 128, 200, 255]
    assert (labels[:, :15] == 50).sum() == 10 and (labels == 1).sum() == 71


@pytest.mark.parametrize("count", [250, 2000])
@pytest.mark.parametrize("reach", [0, 1, 2, 99])
@pytest.mark.parametrize("shuffled", [False, True])
def test_many_small_regions_stay(read, rng, count, reach, shuffled):
    places = rng.choice(128 * 128, count, replace=False)
    seeds = np.zeros((128, 128), np.min_scalar_type(count))
    seeds.flat[places if shuffled else np.sort(places)] = np.arange(1, count + 1)
    distances, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    regions = seeds[tuple(nearest)] * (distances <= reach)
    assert_array_equal(read(regions), regions)


@pytest.mark.parametrize("border", [1, 128])
def test_a_thin_border_class_stays(read, border):
    inside = np.hypot(*np.ogrid[-20:20, -20:20]) < 12
    regions = np.where(inside, 2 * border - (border > 1), border * ndimage.binary_dilation(inside))
    assert_array_equal(read(regions.astype(np.uint8)), regions)


@pytest.mark.parametrize(("mode", "fill"), [("L", 255), ("RGB", "red")])
def test_strokes_left_on_their_picture_are_refused(strokes, example, mode, fill):
    with Image.open(example / "mosaic.png") as mosaic:
        picture = mosaic.convert(mode)
    ImageDraw.Draw(picture).line(LINES[0], fill, 9)
    with pytest.raises(ValueError, match="without the picture"):
        strokes(picture)


def test_what_is_no_label_image_is_refused(read, tmp_path, rng):
    np.save(tmp_path / "a.npy", [[0.5, 1]])
    with pytest.raises(ValueError, match="whole numbers"):
        read_labels(tmp_path / "a.npy")
    with pytest.raises(ValueError, match="too many"):
        read(rng.integers(0, 256, (300, 300, 3), np.uint8))


RADIUS = np.hypot(*np.ogrid[-64:64, -64:64])
EXACT = {
    "shells": np.clip(np.ceil(61 - RADIUS), 0, 60),
    "zones": np.clip(np.ceil(40 - RADIUS), 0, 6) * 40,
    "rows": np.arange(128)[:, None].repeat(128, 1),
    "mask": 255.0 * (RADIUS > 9),
}


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
@pytest.mark.parametrize("form", ["grey", "palette", "RGB"])
@pytest.mark.parametrize("kind", EXACT)
def test_numbers_are_read_exactly(read, rng, kind, form, name):
    picture = Image.fromarray(EXACT[kind].astype(np.uint8))
    if form == "palette":
        picture.putpalette(rng.integers(1, 255, 768, np.uint8).tobytes())
    assert_array_equal(
        read(picture.convert("RGB") if form == "RGB" else picture, name), EXACT[kind]
    )


def test_hardening_names_the_numbers_that_it_drops(tmp_path):
    write_image(path := tmp_path / "a.png", EXACT["zones"].astype(np.uint8))
    with pytest.warns(UserWarning, match=r"a\.png: the values 40, 80, 120, 160, 200 are"):
        assert np.unique(read_strokes(path).filled()).tolist() == [0, 240]
    write_image(path, EXACT["shells"].astype(np.uint8))
    assert_array_equal(read_strokes(path).filled(), EXACT["shells"])


def test_regions_in_colour_are_never_hardened(tmp_path):
    soft, _ = paint("black", 5, Image.Resampling.BOX)
    soft.save(path := tmp_path / "a.png")
    with open_raster(path) as image, open_labels(path, image) as regions:
        assert len(np.unique(regions[:, :])) == len(soft.getcolors())


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.gif"])
@pytest.mark.parametrize("form", ["colour", "web", "adaptive", "reversed"])
@pytest.mark.parametrize("canvas", ["white", "black", "clear"])
def test_the_canvas_is_no_class_and_a_colour_is_one_class(tmp_path, canvas, form, name):
    indices = np.zeros((20, 20), np.uint8)
    indices[2:5], indices[9:11] = 1, 2
    colours = np.uint8([[255 * (canvas == "white")] * 3, [255, 0, 0], [0, 0, 255]])
    picture, options = Image.fromarray(colours[indices]), {}
    if form == "web":
        picture = picture.convert("P")
    elif form != "colour":
        picture = Image.fromarray(indices if form == "adaptive" else 2 - indices)
        picture.putpalette(colours[:: 1 if form == "adaptive" else -1].tobytes())
    if canvas == "clear" and form == "colour":
        picture.putalpha(Image.fromarray(indices > 0))
    elif canvas == "clear" and name != "a.tif":
        options = {"transparency": picture.getpixel((0, 0))}
    picture.save(tmp_path / name, **options)
    with open_strokes(tmp_path / name) as strokes:
        assert_array_equal(strokes[:, :].filled(), np.take([0, RED, BLUE], indices))
        assert strokes.colours == {RED: (255, 0, 0), BLUE: (0, 0, 255)}
    assert_array_equal(read_labels(tmp_path / name) != 0, indices != 0)


def test_a_table_of_classes_keeps_its_numbers(tmp_path):
    picture = Image.fromarray(np.uint8([[0, 0, 0, 1, 3]]))
    picture.putpalette([value for n in range(256) for value in (n, n // 2, 0)])
    picture.save(tmp_path / "a.png")
    with open_strokes(tmp_path / "a.png") as strokes:
        assert strokes[:, :].tolist() == [[None, None, None, 1, 3]]
        assert strokes.colours == {1: (1, 0, 0), 3: (3, 1, 0)}


@pytest.mark.parametrize("mode", ["L", "RGB", "P"])
def test_greys_on_white(strokes, mode):
    picture = Image.fromarray(np.uint8([[255, 255, 255, 0, 128]])).convert(mode)
    assert strokes(picture).tolist() == [[0, 0, 0, BLACK, 128]]


def test_white_is_the_object_only_in_one_bit(tmp_path):
    mask = RADIUS < 20
    tifffile.imwrite(tmp_path / "a.tif", ~mask, photometric="miniswhite")
    Image.fromarray(mask).save(tmp_path / "b.tif", compression="group4")
    Image.fromarray(mask).save(tmp_path / "c.png")
    Image.fromarray(mask).save(tmp_path / "d.pbm")
    tifffile.imwrite(tmp_path / "e.tif", mask.view(np.uint8), photometric="miniswhite")
    write_scene(
        tmp_path / "f.tif",
        (~mask).view(np.uint8),
        nbits=1,
        photometric="miniswhite",
        descriptions=["x"],
    )
    for path in tmp_path.iterdir():
        assert_array_equal(read_labels(path), mask, err_msg=path.name)


@pytest.mark.parametrize(
    ("dtype", "fill", "nodata"),
    [("u1", 255, 255), ("u1", 255, None), ("i2", -1, None), ("i2", -9, -9), ("f4", np.nan, None)],
)
def test_class_zero_is_kept_or_its_loss_is_an_error(tmp_path, dtype, fill, nodata):
    write_scene(
        path := tmp_path / "a.tif", np.array([[fill] * 4 + [0, 1, 2]], dtype), nodata=nodata
    )
    with open_strokes(path) as strokes:
        assert strokes[:, :].tolist() == [[None] * 4 + [0, 1, 2]]
        assert strokes.classes.tolist() == [0, 1, 2]
    if (fill, nodata) != (255, None):
        write_scene(path, np.array([[fill, 0, 0, 1, 2]], dtype), nodata=nodata)
        with pytest.raises(ValueError, match="whether 0 is a class"):
            read_strokes(path)
    write_scene(path, np.array([[0, 0, 0, 1, 2]], dtype), nodata=nodata)
    assert read_strokes(path).tolist() == [[None] * 3 + [1, 2]]


@pytest.mark.parametrize("opener", [open_labels, open_strokes])
@pytest.mark.parametrize(
    ("driver", "bands"), [("GTiff", 1), ("GTiff", 3), ("PNG", 1), ("JP2OpenJPEG", 1)]
)
def test_labels_lie_on_the_grid_however_it_is_spelled(tmp_path, opener, driver, bands):
    labels, path = np.ones((9, 9, bands), np.uint8), tmp_path / "labels"
    write_scene(tmp_path / "image.tif", labels)
    with open_raster(tmp_path / "image.tif") as image:
        for crs in ("EPSG:32631+5773", "+proj=utm +zone=31 +ellps=WGS84 +towgs84=0,0,0", None):
            write_scene(path, labels, driver, crs=crs)
            with opener(path, image) as found:
                assert found[:, :].all()
        moved = Affine(10, 0, 5e5 + 8, 0, -10, 4e6)
        for other in ({"crs": "EPSG:32632"}, {"crs": "EPSG:4326"}, {"transform": moved}):
            write_scene(path, labels, driver, **other)
            with pytest.raises(ValueError, match="not on the grid"), opener(path, image):
                pass


def test_a_transparent_value_does_not_make_numbers_paint(tmp_path):
    for kind, read in (("zones", read_labels), ("shells", read_strokes)):
        Image.fromarray(EXACT[kind].astype(np.uint8)).save(tmp_path / "a.png", transparency=0)
        assert_array_equal(np.ma.filled(read(tmp_path / "a.png")), EXACT[kind])


def test_thin_zones_of_a_colour_ramp_are_not_lost_in_silence(read):
    with pytest.warns(UserWarning, match="#280000, #500000"):
        read(np.dstack([EXACT["zones"], 0 * RADIUS, 0 * RADIUS]).astype(np.uint8))


def test_a_grey_gif_gives_its_values(read):
    zones = np.repeat(np.uint8([[1, 2, 7]]), 4, axis=0)
    assert_array_equal(read(Image.fromarray(zones), "a.gif"), zones)


@pytest.mark.parametrize("name", ["a.webp", "a.jp2"])
def test_lossy_labels_are_refused(tmp_path, name):
    zones = np.kron(np.uint8([[0, 100], [200, 50]]), np.ones((35, 35), np.uint8))
    options = {"a.webp": ({}, {"lossless": True}), "a.jp2": ({"irreversible": True}, {})}
    Image.fromarray(zones).save(tmp_path / name, **options[name][0])
    with pytest.raises(ValueError, match="blurs labels"):
        read_labels(tmp_path / name)
    Image.fromarray(zones).save(tmp_path / name, **options[name][1])
    assert_array_equal(read_labels(tmp_path / name), zones)


def test_regions_name_a_zero_that_may_be_a_label(tmp_path):
    write_scene(tmp_path / "a.tif", np.uint8([[0, 1, 255]]), nodata=255)
    with (
        pytest.warns(UserWarning, match="the value 0 is left out"),
        open_raster(tmp_path / "a.tif") as like,
        open_labels(tmp_path / "a.tif", like) as labels,
    ):
        assert labels[:, :].tolist() == [[0, 1, 0]]
