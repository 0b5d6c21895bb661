import warnings

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from scipy import ndimage

from texgeo import read_labels, read_strokes, write_image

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
