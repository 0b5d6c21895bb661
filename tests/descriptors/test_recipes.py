import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import texgeo
from oracles import recipes as oracle
from oracles.images import texture
from texgeo.descriptors.augmentation import Copy
from texgeo.descriptors.recipes import DEFAULT_RECIPE, Recipe, columns_of, describe
from texgeo.images.batches import as_batch

pytestmark = pytest.mark.kernel

TURN_INVARIANT = ("energies", "ratios", "tails", "orientation")


def coloured(shape, bands=3):
    return np.dstack(
        [texture(shape, b, 1 + b / 3) + texture(shape, 9) + 9 * b for b in range(bands)]
    )


def vectors(images, *parts, copies=(), mask=None, **changes):
    recipe = DEFAULT_RECIPE._replace(parts=parts or DEFAULT_RECIPE.parts, **changes)
    return describe(as_batch(images, mask=mask), recipe, copies)


@pytest.mark.parametrize("shape", [(8, 8), (63, 50), (9, 200), (201, 190)])
@pytest.mark.parametrize(
    "part", [*TURN_INVARIANT, "neighbourhoods", "modulation", "colour", "colour_texture", "bands"]
)
def test_parts_match_their_oracles(part, shape):
    image = coloured(shape, 5 if part == "bands" else 3)
    assert_allclose(vectors([image], part)[0, 0], oracle.describe(part, image), atol=3e-3)


def test_the_patterns_are_the_roots_of_the_public_ones():
    expected = np.sqrt(texgeo.LocalBinaryPatterns().transform(texture()))
    assert_allclose(vectors([texture()], "patterns")[0, 0], expected, atol=1e-6)


@pytest.mark.parametrize("bands", [3, 2, 40])
def test_gain_and_offset_change_no_part(bands):
    image = coloured((50, 61), bands)
    found = vectors([image, image * 1e-200, 1e9 + image, image * 1e300], copies=[Copy(zoom=0.7)])
    assert np.isfinite(found).all()
    assert_allclose(found, found[[0] * 4], atol=2e-3)


def test_transposing_changes_no_turn_invariant_part():
    image = texture((64, 96), blur=(0.5, 2))
    assert_allclose(*vectors([image, image.T], *TURN_INVARIANT), atol=1e-3)
    assert abs(np.subtract(*vectors([image, image.T], "neighbourhoods"))).max() > 1


def test_only_the_colour_parts_of_a_grey_image_are_nan():
    for found in vectors([texture(), np.dstack([texture()] * 3), np.zeros((8, 8))]):
        assert_array_equal(np.isnan(found[0]), columns_of(DEFAULT_RECIPE).is_colour)


@pytest.mark.parametrize(
    ("copy", "change"),
    [
        (Copy(mirrored=True), np.fliplr),
        (Copy(angle=90), np.rot90),
        (Copy(mirrored=True, angle=180), np.flipud),
        (Copy(crop=0.5, down=0, across=1), lambda image: image[:24, 32:]),
    ],
)
def test_a_copy_is_described_as_the_changed_image_is(copy, change):
    image = coloured((48, 64))
    assert_allclose(
        vectors([image], copies=[copy])[0, 1], vectors([change(image)])[0, 0], atol=5e-3
    )


@pytest.mark.parametrize("zoom", [0.75, 1.5])
def test_a_zoomed_copy_matches_pillows_bicubic(zoom):
    image = texture((128, 160)).astype(np.float32)
    size = round(160 * zoom), round(128 * zoom)
    resized = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
    copy = vectors([image], "ratios", copies=[Copy(zoom=zoom)])[0, 1]
    finer = slice(55)  # the coarsest level shows that Pillow treats edges otherwise
    assert_allclose(copy[finer], vectors([resized], "ratios")[0, 0, finer], atol=0.01)


def test_a_large_image_is_the_mean_of_its_tiles_that_hold_texture():
    image, mask = coloured((90, 64)), np.arange(90)[:, None].repeat(64, 1) < 60
    tiles = [image[row : row + 30, col : col + 32] for row in (0, 30) for col in (0, 32)]
    whole, copy = vectors([image], tile=32, mask=mask, copies=[Copy()])[0]
    assert_allclose(whole, vectors(tiles)[:, 0].mean(axis=0), atol=1e-5)
    assert abs(vectors(tiles)[:, 0] - copy).max(axis=1).min() < 5e-3


def test_what_the_clean_up_removed_is_counted():
    image = texture((100, 100))
    image[[50, 70], [50, 70]], image[:, :20] = 1e5, 0
    expected = np.sqrt([0, 500 * 2e-4, 0.2, 0.2, 0])
    assert_allclose(vectors([image], "removed", copies=[Copy(zoom=2)])[0], [expected] * 2, 1e-6)
    assert not vectors([image], "removed", clean_up=()).any()


@pytest.mark.parametrize(
    ("recipe", "copy", "words"),
    [
        (Recipe(("shape",), (), 0), Copy(), "unknown part 'shape'"),
        (Recipe(("tails",), ("dust",), 0), Copy(), "unknown clean-up 'dust'"),
        (Recipe((), (), 0), Copy(), "at least one part"),
        (Recipe(("tails",), (), 3), Copy(), "tile is 3"),
        (DEFAULT_RECIPE, Copy(zoom=1e6), "a zoom from"),
        (DEFAULT_RECIPE, Copy(crop=np.nan), "a crop"),
    ],
)
def test_a_wrong_recipe_is_refused(recipe, copy, words):
    with pytest.raises(ValueError, match=words):
        describe(as_batch([texture()]), recipe, [copy])
